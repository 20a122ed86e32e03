"""Real texts for timing, from the corpora in `TEXTDA_DATA`."""

import csv
import gzip
import json
import os
import re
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


def write_task(folder: Path, rows: Rows, size: int, two_classes: bool = True) -> tuple[Path, Path]:
    """A source and a target file of `size` rows in all. Rows repeat only if there are too few."""
    chosen = np.resize(np.random.default_rng(size).permutation(len(rows)), size)
    paths = folder / f"source-{size}-{two_classes}.csv", folder / f"target-{size}-{two_classes}.csv"
    for path, half in zip(paths, np.array_split(chosen, 2), strict=True):
        labelled = [rows[row] for row in half]
        write_rows(
            path, [(text, str(label.startswith(TECHNICAL)) if two_classes else label) for text, label in labelled]
        )
    return paths


def write_rows(path: Path, rows: list, header: tuple[str, ...] = ("text", "label")) -> Path:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path
