"""The files of `textda audit`: a labelled output, and the sheets that are drawn from it and filled in."""

import difflib
import hashlib
import re
import warnings
from collections.abc import Collection, Sequence
from functools import cached_property

from textda.cli.console import say
from textda.data.cells import cell_name, cell_text
from textda.data.labels import label_key
from textda.data.readers import Rows, read_rows
from textda.data.readers.columns import find_column, require_columns
from textda.data.readers.label_cells import combinations, read_labels
from textda.data.readers.rows import JoinedColumns, counted
from textda.data.writers.output import table_writer
from textda.diagnostics.audit import Audit
from textda.errors import TextdaError, unknown_name

_SHEET_COLUMNS = ("label", "row", "audit_id")
_AUDIT_ID = re.compile(r"run([0-9a-f]{8})-([0-9]{1,12})-([0-9a-f]{4})")  # the run, the place drawn, and check digits


class _WholeTable:
    """A file that is read whole, and that must have the columns `needed`. `mend` says what to do if it has not."""

    def __init__(self, name: str, needed: Sequence[str], mend: str, encoding: str | None) -> None:
        notes: list[str] = []
        self.name, self.batches = name, list(read_rows(name, needed, notes, encoding=encoding))
        self._joined = JoinedColumns(self.batches)
        self.columns = list(self._joined)
        for note in notes:
            say(note)
        for column in needed:
            if not find_column(column, self.columns):
                raise TextdaError(f"{name} has no column {column!r}. {mend}")

    def values(self, name: str) -> list:
        """Return each row's value in a column that the file has, named in any letter case."""
        return self._joined[find_column(name, self.columns) or name]


class LabelledOutput(_WholeTable):
    """The rows under audit. `given` says whether a confidence of 1 marks a given label; None leaves it to `Audit`."""

    def __init__(self, name: str, seed: int, given: bool | None, encoding: str | None) -> None:
        mend = "Audit a file that `textda adapt` or `textda predict` wrote."
        super().__init__(name, ["predicted_label", "confidence"], mend, encoding)
        self.predicted = list(map(cell_name, self.values("predicted_label")))
        if "" in self.predicted:
            row = self.predicted.index("") + 1
            raise TextdaError(
                f"{name}: data row {row} has no predicted_label. Remove the row, or label the file again."
            )
        self.confidences = [self._confidence(value, row) for row, value in enumerate(self.values("confidence"), 1)]
        ones = None if given is None else [given and value == 1 for value in self.confidences]
        self.audit = Audit(self.predicted, self.confidences, seed, given=ones)

    def _confidence(self, value: object, row: int) -> float:
        text = cell_text(value).strip()
        try:  # a spreadsheet may have saved it with a decimal comma, or as a percentage
            number = float(text.removesuffix("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
        except ValueError:
            number = -1
        if not 0 <= round(number, 6) <= 1:
            raise TextdaError(f"{self.name}: data row {row} has the confidence {text[:40]!r}. It must be from 0 to 1.")
        return number

    @cached_property
    def run(self) -> str:
        """A fingerprint of the predictions in their order, which is the same in every file format."""
        keys = {label: label_key(label) for label in set(self.predicted)}
        rows = zip(self.predicted, self.confidences, strict=True)
        return _digest("".join(f"{keys[label]}\t{value:.6f}\n" for label, value in rows))[:8]

    def audit_id(self, place: int, row: int) -> str:
        """Tie a line of a sheet to this run, to its place in the order of drawing, and to its row."""
        return f"run{self.run}-{place:04}-{_digest(f'{self.run} {place} {row}')[:4]}"


def write_sheet(path: str, output: LabelledOutput, rows: list[int], text_columns: Sequence[str]) -> list[str]:
    """Write `rows` with an empty label and nothing that the model said. Return the names of the columns shown."""
    require_columns(text_columns, output.batches, output.name, "--text-column")
    hidden = [*_SHEET_COLUMNS, "predicted_label", "confidence", "input_predicted_label", "input_confidence"]
    if wrong := [name for name in text_columns if find_column(name, hidden)]:
        raise TextdaError(f"The sheet cannot show the column {wrong[0]!r}. Name the texts with --text-column.")
    if not text_columns and find_column("text", output.columns):
        text_columns = ["text"]
    own = output.columns[: output.columns.index(find_column("predicted_label", output.columns) or "")]
    shown = list(text_columns) or [name for name in own if not find_column(name, hidden)]
    columns: dict[str, list] = {"row": [row + 1 for row in rows]}
    for name in shown:
        values = output.values(name)
        columns[name] = [cell_text(values[row]) for row in rows]
    ids = [output.audit_id(place, row) for place, row in enumerate(rows, 1)]
    with table_writer(path) as write:
        write(Rows(columns), {"label": [""] * len(rows), "audit_id": ids})
    return shown


def read_sheets(
    names: Sequence[str], output: LabelledOutput, new_classes: Sequence[str], encoding: str | None
) -> tuple[dict[int, str], set[int]]:
    """Return the true label of each checked row by its position, and the positions of all rows on the sheets."""
    answers: dict[int, str] = {}
    drawn: set[int] = set()
    for name in names:
        mend = "Only a sheet from `textda audit --draw` is a random sample. Keep all its columns."
        lines = _lines(_WholeTable(name, _SHEET_COLUMNS, mend, encoding), output)
        drawn.update(row for _, row, _ in lines)
        filled = {place for place, _, label in lines if label}
        if not filled:
            raise TextdaError(f"{name} has no labels yet. Write each text's class in its column `label`, and save it.")
        if skipped := max(filled) - len(filled):
            warnings.warn(
                f"{name}: {counted(skipped, 'row')} had no label, though later ones did. If they were skipped for "
                "being hard, the figures are too good. Sort the sheet by audit_id, and fill in the gaps.",
                stacklevel=2,
            )
        for _, row, label in lines:
            if label and label_key(answers.setdefault(row, label)) != label_key(label):
                raise TextdaError(f"{name}: row {row + 1} is labelled both {answers[row]!r} and {label!r}. Keep one.")
    _check_labels(answers, set(output.predicted), new_classes)
    return answers, drawn


def _lines(sheet: _WholeTable, output: LabelledOutput) -> list[tuple[int, int, str | None]]:
    """Return each line's place in the order of drawing, its row's position in the output, and its label."""
    lines = []
    numbers, ids = (map(cell_name, sheet.values(column)) for column in ("row", "audit_id"))
    for line, (number, audit_id, label) in enumerate(
        zip(numbers, ids, read_labels(sheet.values("label")), strict=True)
    ):
        if not (number or audit_id or label):
            continue
        found = _AUDIT_ID.fullmatch(audit_id)
        digits = re.fullmatch(r"([0-9]{1,12})(?:\.0)?", number)
        row = int(digits[1]) - 1 if digits else -1
        if found and found[1] != output.run:
            learned = 0 <= row < len(output.predicted) and output.audit.given[row]
            raise TextdaError(
                f"The model behind {output.name} learned from rows of {sheet.name}, which would flatter it. "
                "Draw a new sheet."
                if learned
                else f"{sheet.name} was drawn from another run, or the rows of {output.name} have since been sorted or "
                "changed. Give the file that it was drawn from, as it was then, or draw a new sheet."
            )
        if not found or audit_id != output.audit_id(int(found[2]), row):
            raise TextdaError(
                f"{sheet.name}: the row and audit_id of data row {line + 1} were not drawn together. Remove rows that "
                "were added, undo edits to those two columns, and sort only whole rows."
            )
        lines.append((int(found[2]), row, label))
    return lines


def _check_labels(answers: dict[int, str], predicted: Collection[str], new_classes: Sequence[str]) -> None:
    """Refuse a label that looks like a slip, since it would count as a mistake of the model's."""
    known = {label_key(name): name for name in [*new_classes, *sorted(predicted)]}
    unknown = {label: row for row, label in answers.items() if label_key(label) not in known}
    several = combinations(dict.fromkeys(known, 2) | dict.fromkeys(unknown, 1))
    none_known = len(unknown) == len(set(answers.values()))
    for label, row in unknown.items():
        key = label_key(label)
        abbreviates = any(name.startswith(key) for name in known)
        if (
            none_known
            or abbreviates
            or label in several
            or not any(map(str.isalnum, key))
            or difflib.get_close_matches(key, known, cutoff=0.7)
        ):
            raise TextdaError(
                f"The sheet's label for row {row + 1}: {unknown_name('class', label, known.values())} Write one "
                "class's name. If this is a class that the model never predicted, name it with --new-class."
            )
    if unknown:
        say(f"Counted as classes that the model never predicted: {', '.join(map(repr, sorted(unknown)))}.")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "backslashreplace")).hexdigest()
