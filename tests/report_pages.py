"""Awkward names, and a reader for the reports' pages."""

import base64
import csv
import io
import re
from html.parser import HTMLParser

import numpy as np
from experiment_files import FILLERS, write_csv

AWKWARD = ["<script>alert(1)</script>", "_50% | $x_1$ [bold]", "=新闻\x1b[31m"]
SHOWN = [*AWKWARD[:2], "=新闻\\x1b[31m"]


class Parsed(HTMLParser):
    """The tags of a page, its pieces of text in and outside plots, and its tables' rows."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.texts, self.plotted, self.rows, self.open = set(), [], [], [], ""
        self.source = path.read_text(encoding="utf-8")
        self.feed(self.source)
        self.text = " ".join(self.texts)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.open = tag
        if tag == "tr":
            self.rows.append([])
        if tag in ("td", "th"):
            self.rows[-1].append("")

    def handle_endtag(self, tag):
        self.open = ""

    def handle_data(self, text):
        (self.plotted if self.open == "text" else self.texts).append(text)
        if self.open in ("td", "th", "strong"):
            self.rows[-1][-1] += text

    @property
    def download(self):
        content = base64.b64decode(re.search(r"base64,([^\"]*)", self.source)[1]).decode("utf-8-sig")
        return list(csv.reader(io.StringIO(content, newline="")))


def class_files(folder, classes, per_class=12, prefix="", names=("source.csv", "target.csv")):
    """Each class has words of its own, and each domain one word that the other lacks."""
    rng = np.random.default_rng(0)
    for name, own_word in zip(names, ("oldword", "newword"), strict=True):
        rows = [
            [prefix + " ".join([own_word, *(f"c{n}w{w}" for w in rng.choice(4, 3)), *rng.choice(FILLERS, 4)]), label]
            for n, label in enumerate(classes)
            for _ in range(per_class)
        ]
        write_csv(folder / name, ["text", "label"], rows)
    return names
