"""Sheets for a person to label, in the form that `adapt --labelled` reads."""

import csv
import io
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from textda.data.cells import cell_texts, escape_formulas
from textda.data.readers import Rows


def labelling_sheet(
    classes: np.ndarray, texts: Sequence[str], given: Sequence[Any], probabilities: np.ndarray, rows: Iterable[int]
) -> Rows:
    """Return the documents `rows` with empty labels, and then those with a label, so that one file holds them all."""
    chosen = [*map(int, rows), *(row for row, label in enumerate(given) if label is not None)]
    # By the last two columns the reader knows textda's own output, and undoes the escape of formulas.
    return Rows(
        {
            "document": [row + 1 for row in chosen],
            "label": [given[row] for row in chosen],
            "text": [texts[row] for row in chosen],
            "predicted_label": classes[probabilities[chosen].argmax(axis=1)].tolist(),
            "confidence": probabilities[chosen].max(axis=1).astype(float).round(4).tolist(),
        }
    )


def as_csv(sheet: Rows) -> bytes:
    """Return the sheet as a CSV file, with the byte order mark that Excel needs to read UTF-8."""
    text = io.StringIO()
    lines = (escape_formulas(cell_texts(list(cells))) for cells in zip(*sheet.columns.values(), strict=True))
    csv.writer(text).writerows([sheet.columns, *lines])
    return text.getvalue().encode("utf-8-sig", "backslashreplace")
