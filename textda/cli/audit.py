"""`textda audit`: draw a sample of a labelled output for a person to check, and report what the checks show."""

import math
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from textda.cli.console import say, show
from textda.cli.options import Encoding, TextColumns
from textda.errors import TextdaError

if TYPE_CHECKING:
    from textda.cli.audit_files import LabelledOutput
    from textda.diagnostics.audit import AuditResult, Interval

DEFAULT_PRECISION = 0.95


def audit(
    labelled: Annotated[str, typer.Argument(metavar="OUTPUT", help="A file with predicted_label and confidence.")],
    draw: Annotated[
        str | None, typer.Option(metavar="SHEET", help="Write a sample for a person to label, as .xlsx or .csv.")
    ] = None,
    size: Annotated[int, typer.Option(min=1, metavar="N", help="The number of rows to draw.")] = 100,
    checked: Annotated[
        list[str] | None, typer.Option(metavar="SHEET", help="A filled sheet, to report on. May be repeated.")
    ] = None,
    precision: Annotated[
        float, typer.Option(metavar="SHARE", help="The share of the accepted rows that must be right.")
    ] = DEFAULT_PRECISION,
    out: Annotated[
        str | None, typer.Option("--out", "-o", metavar="FILE", help="Write the rows, each marked accept or review.")
    ] = None,
    new_class: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A label on the sheet that is no typo. May be repeated.")
    ] = None,
    given: Annotated[
        bool | None,
        typer.Option(
            "--given/--no-given",
            help="Whether a confidence of 1 marks a label that a person gave. [default: in textda's own outputs]",
        ),
    ] = None,
    text_column: TextColumns = None,
    encoding: Encoding = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="The random seed.")] = 0,
) -> None:
    """Measure the labels on a sample that a person checks, and mark the rows that can be accepted."""
    from textda.cli.audit_files import LabelledOutput, read_sheets
    from textda.data.readers.rows import counted

    _check_paths(labelled, draw, checked or [], out)
    output = LabelledOutput(labelled, seed, given, encoding)
    if learned := int(output.audit.given.sum()):
        say(
            f"Took the labels of {counted(learned, 'row')} with a confidence of 1 as given by a person: they are "
            "accepted, and neither drawn nor scored. If they are the model's own, add --no-given."
        )
    answers, drawn = read_sheets(checked or [], output, new_class or [], encoding)
    if checked:
        result = output.audit.estimate(answers)
        accepted = result.accepted(precision).tolist()
        (say if "-" in (out, draw) else show)(_report(output, result, precision, sum(accepted), answers))
        if out:
            _write_decisions(out, output, accepted, answers)
    if draw:
        _draw(draw, output, size, drawn, text_column or [])


def _check_paths(labelled: str, draw: str | None, checked: list[str], out: str | None) -> None:
    from textda.data.readers import locate_all
    from textda.data.writers.output import check_outputs, check_table_format

    if not checked and (out or not draw):
        raise TextdaError(
            "First write a sample to check with --draw sheet.xlsx. Fill in its labels, then give it as "
            "--checked sheet.xlsx, with --out if you want each row marked."
        )
    locate_all([labelled, *checked])
    outputs = [path for path in (draw, out) if path]
    check_outputs(outputs, [labelled, *checked])
    for path in outputs:
        check_table_format(path)
    if draw and draw != "-" and Path(draw).exists():
        raise TextdaError(f"{draw} exists, and may hold someone's labels. Read it with --checked, or name a new sheet.")


def _draw(path: str, output: "LabelledOutput", size: int, drawn: set[int], text_columns: list[str]) -> None:
    from textda.cli.audit_files import write_sheet
    from textda.data.readers.rows import counted

    rows = [row for row in output.audit.sample(size + len(drawn)) if row not in drawn][:size]
    if not rows:
        raise TextdaError("Every row is on a sheet already, so there is none left to draw.")
    shown = write_sheet(path, output, rows, text_columns)
    say(f"Wrote {counted(len(rows), 'random row')} to {path}, showing {', '.join(shown) or 'only their numbers'}.")
    say(f"The model predicted these classes: {', '.join(sorted(set(output.predicted)))}.")
    say("Write each row's true class in the column `label`, from the top down. Then give the sheet as --checked.")


def _report(
    output: "LabelledOutput", result: "AuditResult", precision: float, accepted: int, answers: dict[int, str]
) -> str:
    from textda.data.readers.rows import counted
    from textda.report.rendering.table import Table, TableDocument
    from textda.report.rendering.terminal import terminal_document

    rows = [
        [str(label), _range(share), _range(result.precision.get(label)), _range(result.recall.get(label))]
        for label, share in sorted(result.class_mix.items(), key=lambda item: -item[1].estimate)
    ]
    table = Table.of(f"Accuracy: {_range(result.accuracy)}", ["Class", "Share", "Precision", "Recall"], *rows)
    total, known = len(output.predicted), len(answers) + int(output.audit.given.sum())
    notes = [
        "Brackets hold 95% intervals.",
        f"At a precision of {precision:g}: accept {counted(accepted, 'row')} ({accepted / total:.0%}), "
        f"and review {total - accepted:,}.",
    ]
    if accepted <= known < total:
        notes.append("To accept more, ask for a lower --precision, or check more rows: add --draw more.xlsx.")
    title = f"Audit of {output.name}: {result.checked:,} of {total:,} rows checked"
    return terminal_document(TableDocument(title, [table], notes, ""), shutil.get_terminal_size().columns)


def _range(interval: "Interval | None") -> str:
    """Write whole percents, with the ends rounded outwards."""
    if interval is None:
        return "-"
    low, high = math.floor(round(100 * interval.low, 6)), math.ceil(round(100 * interval.high, 6))
    return f"{interval.estimate:.0%} ({low}-{high})"


def _write_decisions(path: str, output: "LabelledOutput", accepted: list[bool], answers: dict[int, str]) -> None:
    from textda.data.labels import usual_spellings
    from textda.data.writers.output import table_writer

    spelling, start = usual_spellings(output.predicted, answers.values()), 0
    with table_writer(path) as write:
        for rows in output.batches:
            span, start = range(start, start + len(rows)), start + len(rows)
            decisions = ["accept" if accepted[row] else "review" for row in span]
            labels = [spelling[answers[row]] if row in answers else None for row in span]
            write(rows, {"decision": decisions, "checked_label": labels})
    say(f"Wrote the rows, each marked accept or review, to {'standard output' if path == '-' else path}.")
