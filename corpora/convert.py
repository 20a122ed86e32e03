"""Turn a corpus's download into the files that its TOML file names.

    python convert.py CORPUS DOWNLOAD OUT

DOWNLOAD is the folder that you downloaded or unpacked, and is searched at any depth. Give OUT to `textda evaluate`
as `--data OUT`, or make it the corpus's folder in TEXTDA_DATA.
"""

import argparse
import csv
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from textda.data.readers import Rows
from textda.data.writers.output import table_writer

Tables = Iterator[tuple[str, list[dict]]]  # a file's name, and its rows
WIFI_MONTHS, WIFI_FLOOR, NOT_HEARD = ("01", "06", "12", "18"), 3, 100
# Each class, and the intents of CLINC150 and of HWU64 that make it up. The match is model-made.
INTENTS = {
    "alarm_set": ("alarm", "alarm_set"),
    "volume": ("change_volume", "audio_volume_up audio_volume_down audio_volume_mute"),
    "calendar_query": ("calendar reminder meeting_schedule", "calendar_query"),
    "calendar_update": ("calendar_update reminder_update schedule_meeting", "calendar_set calendar_remove"),
    "cooking": ("recipe ingredients_list ingredient_substitution cook_time", "cooking_recipe"),
    "date_time": ("date time", "datetime_query"),
    "time_zone": ("timezone", "datetime_convert"),
    "yes": ("yes", "general_affirm"),
    "no": ("no", "general_negate"),
    "cancel": ("cancel", "general_commandstop"),
    "joke": ("tell_joke", "general_joke"),
    "thanks": ("thank_you", "general_praise"),
    "repeat": ("repeat", "general_repeat"),
    "list_query": ("shopping_list todo_list", "lists_query"),
    "list_update": ("shopping_list_update todo_list_update", "lists_createoradd lists_remove"),
    "what_song": ("what_song", "music_query"),
    "play_music": ("play_music", "play_music"),
    "currency": ("exchange_rate", "qa_currency"),
    "definition": ("definition", "qa_definition"),
    "maths": ("calculator", "qa_maths"),
    "taxi": ("uber", "transport_taxi"),
    "traffic": ("traffic", "transport_traffic"),
    "weather": ("weather", "weather_query"),
}
CRISES = (
    "alberta_floods australia_bushfire boston_bombings colorado_floods colorado_wildfires glasgow_helicopter_crash "
    "philipinnes_floods typhoon_yolanda"
)
# The published rows of "Delta" are tweets to JetBlue.
AIRLINES = {
    "American": "american",
    "Delta": "jetblue",
    "Southwest": "southwest",
    "United": "united",
    "US Airways": "us_airways",
}
# A find-and-replace once pasted these labels over words in the published tweets.
PASTED_LABELS = {"Cancelled Flight": "cancel", "Late Flight": "late", "Flight Booking Problems": "booking"}
AIRLINE_ACCOUNTS = "americanair|jetblue|southwestair|united|usairways|virginamerica|delta"
PRODUCTS = {
    "书籍": "books",
    "衣服": "clothes",
    "计算机": "computers",
    "水果": "fruit",
    "酒店": "hotels",
    "手机": "phones",
    "洗发水": "shampoo",
    "平板": "tablets",
}


def airline_complaints(download: Path) -> Tables:
    rows = []
    for row in csv_rows(find(download, "Tweets.csv")[0]):
        if row["airline"] in AIRLINES and row["negativereason"] not in ("", "Can't Tell"):
            text = re.sub("|".join(PASTED_LABELS), lambda found: PASTED_LABELS[found[0]], row["text"])
            rows.append((text, row["negativereason"], AIRLINES[row["airline"]]))
    yield "airline_complaints.jsonl.gz", without_user_names(distinct(rows))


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


def crisis_relevance(download: Path) -> Tables:
    files = find(download, "*-ontopic_offtopic.csv")
    rows = [(row["tweet"], row["label"], crisis_of(file)) for file in files for row in csv_rows(file)]
    yield "crisis_relevance.jsonl.gz", without_user_names(distinct(rows))


def crisis_types(download: Path) -> Tables:
    rows = [
        (row["Tweet Text"], row["Information Type"], crisis_of(file))
        for file in find(download, "*-tweets_labeled.csv")
        if crisis_of(file) in CRISES.split()
        for row in csv_rows(file)
        if row["Information Type"] not in ("Not labeled", "Not applicable")
    ]
    yield "crisis_types.jsonl.gz", without_user_names(distinct(rows))


def intents(download: Path) -> Tables:
    """CLINC150 lists [text, intent] pairs for each split. HWU64 has texts and intents in two files, line for line."""
    clinc = [pair for split in json.loads(find(download, "data_full.json")[0].read_bytes()).values() for pair in split]
    hwu = []
    for file in find(download, "HWU64/*/seq.in"):
        if file.parent.name in ("train", "valid", "test"):
            hwu += zip(*(path.read_text("utf-8").splitlines() for path in (file, file.with_name("label"))), strict=True)
    rows = []
    for side, (domain, pairs) in enumerate({"clinc150": clinc, "hwu64": hwu}.items()):
        classes = {intent: label for label, sides in INTENTS.items() for intent in sides[side].split()}
        rows += [(text, classes[intent], domain) for text, intent in pairs if intent in classes]
    yield "intents.jsonl.gz", distinct(rows)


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


def zh_reviews(download: Path) -> Tables:
    rows = [
        (row["review"], "positive" if int(row["label"]) else "negative", PRODUCTS[row["cat"]])
        for row in csv_rows(find(download, "online_shopping_10_cats.csv")[0])
        if row["cat"] in PRODUCTS
    ]
    yield "zh_reviews.jsonl.gz", distinct(rows)


def crisis_of(file: Path) -> str:
    """The event in a name such as 2013_Alberta_Floods-ontopic_offtopic.csv, without its year."""
    return file.name.partition("-")[0].partition("_")[2].lower()


def csv_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        return list(csv.DictReader(file, skipinitialspace=True))


def distinct(rows: Iterable[tuple[str, str, str]]) -> list[dict]:
    """Keep each text once in its domain, and not at all if it is empty or its copies differ in their labels."""
    labels: dict[tuple[str, str], set[str]] = {}
    for text, label, domain in rows:
        labels.setdefault((text.strip(), domain), set()).add(label)
    return [
        {"text": text, "label": found.pop(), "domain": domain}
        for (text, domain), found in labels.items()
        if text and len(found) == 1
    ]


def without_user_names(rows: list[dict]) -> list[dict]:
    """Replace e-mail addresses and Twitter names, except those of the airlines."""
    name = re.compile(rf"[\w.+-]+@[\w-]+(?:\.[\w-]+)+|@(?!(?:{AIRLINE_ACCOUNTS})\b)\w+", re.IGNORECASE)
    return [row | {"text": name.sub("@user", row["text"])} for row in rows]


def find(download: Path, pattern: str) -> list[Path]:
    files = sorted(path for path in download.rglob(pattern) if path.is_file() and not path.name.startswith("."))
    if not files:
        raise FileNotFoundError(f"There is no file {pattern} in {download}.")
    return files


def main() -> None:
    texts = (airline_complaints, amazon, crisis_relevance, crisis_types, intents, news_blogs, newsgroups, zh_reviews)
    converters = {each.__name__: each for each in (*texts, corel, wifi)}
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
    except (OSError, ValueError, LookupError) as error:
        raise SystemExit(f"Error: {error} Is this the download that {arguments.corpus}.toml describes?") from None


if __name__ == "__main__":
    main()
