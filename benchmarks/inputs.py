"""Real texts for timing, from the corpora in `TEXTDA_DATA`."""

import csv
import gzip
import json
import os
import re
import tempfile
import zlib
from functools import cache
from pathlib import Path

import numpy as np

Rows = list[tuple[str, str]]  # text and newsgroup, or product
TECHNICAL = ("comp", "sci", "electronics")


def _read(name: str) -> list[dict]:
    with gzip.open(Path(os.environ["TEXTDA_DATA"], name, f"{name}.jsonl.gz"), "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


@cache
def posts() -> Rows:
    """20 Newsgroups without headers."""
    return [(row["text"].partition("\n\n")[2], row["label"]) for row in _read("20newsgroups")]


@cache
def paragraphs() -> Rows:
    """The distinct paragraphs, of five words or more, of those posts and of the Amazon reviews."""
    documents = posts() + [(row["text"], row["domain"]) for row in _read("amazon_sentiment")]
    parts = {part: label for text, label in documents for part in re.split(r"\n\s*\n", text) if len(part.split()) > 4}
    return list(parts.items())


@cache
def sentences() -> Rows:
    """The distinct sentences, of 5 to 40 words, of those paragraphs."""
    parts = ((part.split(), label) for text, label in paragraphs() for part in re.split(r"(?<=[.?!])\s", text))
    return list({" ".join(words): label for words, label in parts if 5 <= len(words) <= 40}.items())


def foreign_sentences() -> Rows:
    """The distinct sentences, of 5 to 40 words, of French and German book reviews, with their polarity."""
    reviews = [row for row in _read("book_reviews") if row["domain"] != "english"]
    parts = ((part.split(), row["label"]) for row in reviews for part in re.split(r"(?<=[.?!])\s", row["text"]))
    return list({" ".join(words): label for words, label in parts if 5 <= len(words) <= 40}.items())


def passages() -> Rows:
    """Those sentences, the paragraphs, and pairs of sentences that follow each other: over half a million texts."""
    pairs = [(f"{a} {b}", label) for (a, label), (b, _) in zip(sentences()[::2], sentences()[1::2], strict=False)]
    return list(dict(sentences() + paragraphs() + pairs).items())


def threads(n_classes: int) -> Rows:
    """Paragraphs of posts, where each newsgroup's threads are dealt into a twentieth of the classes."""
    rows = {}
    for row in _read("20newsgroups"):
        header, _, body = row["text"].partition("\n\n")
        subject = "".join(re.findall(r"^Subject:(?: *Re:)*(.*)", header, re.MULTILINE | re.IGNORECASE))
        label = f"{row['label']} {zlib.crc32(subject.strip().encode()) % (n_classes // 20)}"
        rows |= {part: label for part in re.split(r"\n\s*\n", body) if len(part.split()) > 4}
    return list(rows.items())


def write_task(folder: Path, rows: Rows, size: int, two_classes: bool = True) -> tuple[Path, Path]:
    """A source and a target file of `size` rows in all, drawn at random. The two classes are technical or not."""
    chosen = np.random.default_rng(size).choice(len(rows), size, replace=False)
    paths = [Path(tempfile.mkdtemp(dir=folder), name) for name in ("source.csv", "target.csv")]
    for path, half in zip(paths, np.array_split(chosen, 2), strict=True):
        labelled = [rows[row] for row in half]
        write_rows(
            path, [(text, str(label.startswith(TECHNICAL)) if two_classes else label) for text, label in labelled]
        )
    return paths[0], paths[1]


def write_rows(path: Path, rows: list, header: tuple[str, ...] = ("text", "label")) -> Path:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path
