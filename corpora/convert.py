"""Turn a corpus's download into the files that its TOML file names.

    python convert.py CORPUS DOWNLOAD OUT

DOWNLOAD is the folder that you downloaded or unpacked, and is searched at any depth. Give OUT to `textda evaluate`
as `--data OUT`, or make it the corpus's folder in TEXTDA_DATA.
"""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from textda.data.readers import Rows
from textda.data.writers.output import table_writer

Tables = Iterator[tuple[str, list[dict]]]  # a file's name, and its rows
WIFI_MONTHS, WIFI_FLOOR, NOT_HEARD = ("01", "06", "12", "18"), 3, 100


def amazon(download: Path) -> Tables:
    rows = [
        {"text": text.strip(), "label": file.stem, "domain": file.parent.name.partition("_")[0]}
        for file in find(download, "*tive.review")
        for text in re.findall("<review_text>(.*?)</review_text>", file.read_text("utf-8", "replace"), re.DOTALL)
    ]
    yield "amazon_sentiment.jsonl.gz", rows


def corel(download: Path) -> Tables:
    """Each file holds one value a line, image after image."""
    rows = []
    for subcategory in range(11, 19):
        images = {
            kind: np.loadtxt(find(download, f"{subcategory}_{kind}{width}.txt")[0]).reshape(-1, width)
            for kind, width in (("color", 36), ("texture", 51))
        }
        names = [f"{kind}{number + 1}" for kind, values in images.items() for number in range(values.shape[1])]
        about = {"subcategory": subcategory, "label": 1 if subcategory < 15 else 2}
        rows += [about | dict(zip(names, row, strict=True)) for row in np.hstack(list(images.values())).tolist()]
    yield "corel.csv", rows


def news_blogs(download: Path) -> Tables:
    """The lines are tab-separated, with the mean rating first and the sentence last."""
    rows = []
    for domain in ("news", "blog"):
        for line in find(download, domain)[0].read_text("utf-8", "replace").strip().split("\n"):
            score, *_, text = line.split("\t")
            if float(score):
                rows.append({"text": text, "label": "formal" if float(score) > 0 else "informal", "domain": domain})
    yield "news_blog_formality.jsonl.gz", rows


def newsgroups(download: Path) -> Tables:
    """scikit-learn fetches the posts into `download`."""
    from sklearn.datasets import fetch_20newsgroups

    posts = fetch_20newsgroups(data_home=download, subset="all", shuffle=False)
    groups = [posts.target_names[group] for group in posts.target]
    yield (
        "20newsgroups.jsonl.gz",
        [{"text": text, "label": group} for text, group in zip(posts.data, groups, strict=True)],
    )


def wifi(download: Path) -> Tables:
    """Row by row, a crd file holds x, y and the floor of the scans in its rss file."""
    months = {}
    for file in find(download, "[0-9][0-9]/*rss.csv"):
        places = np.loadtxt(file.with_name(file.name.replace("rss", "crd")), delimiter=",", ndmin=2)
        scans = np.hstack([places[:, :2], np.loadtxt(file, delimiter=",", ndmin=2)])
        months.setdefault(file.parent.name, []).append(scans[places[:, 2] == WIFI_FLOOR])
    heard = np.any([(scans[:, 2:] != NOT_HEARD).any(axis=0) for month in months.values() for scans in month], axis=0)
    names = ["x", "y", *(f"ap{number + 1:03}" for number in np.flatnonzero(heard))]
    for month in WIFI_MONTHS:
        if month not in months:
            raise FileNotFoundError(f"There is no folder {month} of scans in {download}.")
        scans = np.vstack(months[month])[:, [True, True, *heard]]
        yield f"month{month}.csv.gz", [dict(zip(names, row, strict=True)) for row in scans.tolist()]


def find(download: Path, pattern: str) -> list[Path]:
    files = sorted(path for path in download.rglob(pattern) if path.is_file() and not path.name.startswith("."))
    if not files:
        raise FileNotFoundError(f"There is no file {pattern} in {download}.")
    return files


def main() -> None:
    converters = {each.__name__: each for each in (amazon, corel, news_blogs, newsgroups, wifi)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", choices=converters)
    parser.add_argument("download", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    try:
        for name, rows in converters[arguments.corpus](arguments.download):
            with table_writer(arguments.out / name) as write:
                write(Rows({column: [row[column] for row in rows] for column in rows[0]}), {})
            print(f"Wrote {len(rows):,} rows to {arguments.out / name}.")
    except (OSError, ValueError, IndexError) as error:
        raise SystemExit(f"Error: {error} Is this the download that {arguments.corpus}.toml describes?") from None


if __name__ == "__main__":
    main()
