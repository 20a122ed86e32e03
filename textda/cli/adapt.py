"""`textda adapt`: learn from labelled documents of one domain, and label those of another."""

import math
import re
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import textda
from textda import progress
from textda.cli.console import say
from textda.cli.options import Encoding, LabelColumn, NoHeader, Out, TextColumns
from textda.errors import TextdaError

if TYPE_CHECKING:
    from textda.data.documents import Documents

MOST_LISTED, LONGEST_LABEL = 30, 40


def adapt(
    files: Annotated[
        list[str],
        typer.Argument(metavar="SOURCE... TARGET", help="The labelled inputs, and last the input to be labelled."),
    ],
    out: Out,
    target: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="An input to be labelled. May be repeated; all arguments are then sources."),
    ] = None,
    save: Annotated[Path | None, typer.Option(metavar="MODEL", help="Save the model, for `textda predict`.")] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Write a page on the domains, and on what to check first.")
    ] = None,
    method: Annotated[str, typer.Option(metavar="NAME", help="A method that `textda list` shows.")] = "auto",
    encoder: Annotated[str | None, typer.Option(metavar="NAME", help="Also use this sentence encoder.")] = None,
    class_mix: Annotated[
        str | None, typer.Option(metavar="a=0.8,b=0.2", help="The classes' shares of the target, if you know them.")
    ] = None,
    labelled: Annotated[
        str | None, typer.Option(metavar="FILE", help="A few target documents with their labels, to learn from.")
    ] = None,
    text_column: TextColumns = None,
    label_column: LabelColumn = None,
    target_text_column: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="The target's column of texts, if not the source's.")
    ] = None,
    target_label_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The target's column of labels, if not the source's.")
    ] = None,
    no_header: NoHeader = False,
    encoding: Encoding = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="The random seed.")] = 0,
) -> None:
    """Learn from labelled documents, and label those of another domain."""
    from textda.data.documents import read_documents
    from textda.data.labels import attach_labels, known_class
    from textda.data.readers.columns import require_columns
    from textda.data.writers.output import check_table_format, table_writer

    sources, targets = (files, target) if target else (files[:-1], files[-1:])
    if not sources:
        raise TextdaError(
            "Name a labelled source and then a target, as in: textda adapt news.csv blogs.csv --out out.csv"
        )
    _check_paths([*sources, *targets, *filter(None, [labelled])], out, save, report)
    shares = None if class_mix is None else _parse_class_mix(class_mix)

    def read(inputs: list[str], columns: tuple[list[str] | None, str | None], require_labels: bool) -> "Documents":
        with progress.showing(), progress.step("Reading"):
            documents = read_documents(
                inputs,
                columns[0] or (),
                columns[1],
                require_labels,
                encoding=encoding,
                header=not no_header,
                or_usual=True,
            )
        for note in documents.notes:
            say(note)
        if not any(map(str.strip, documents.texts)):
            raise TextdaError(f"Every text in {', '.join(inputs)} is empty. Is --text-column the right column?")
        return documents

    from textda.cli.labelling import prediction_columns
    from textda.model.methods import make_method

    make_method(method)
    source = read(sources, (text_column, label_column), require_labels=True)
    sizes = Counter(filter(None, source.labels or ()))
    classes = sorted(sizes)
    say(f"Source: {len(source):,} documents ({_listed({label: f'{sizes[label]:,}' for label in classes})}).")
    if len(classes) > MOST_LISTED and 2 * len(classes) > len(source):
        say("Warning: Most labels have a single document. Is --label-column the right column?")
    shares = shares and {known_class(name, classes, "--class-mix"): share for name, share in shares.items()}
    target_columns = (target_text_column or text_column, target_label_column or label_column)
    documents = read(targets, target_columns, require_labels=False)
    check_table_format(out, documents.rows)
    few = read([labelled], target_columns, require_labels=True) if labelled else None
    # The inputs may differ in their columns, but a name that fits none of them is a slip.
    batches = [*source.rows, *documents.rows, *(few.rows if few else [])]
    require_columns(text_column or (), batches, "The inputs", "--text-column")
    require_columns(filter(None, [label_column]), batches, "The inputs", "--label-column")
    target_batches = batches[len(source.rows) :]
    require_columns(target_text_column or (), target_batches, "The target", "--target-text-column")
    require_columns(filter(None, [target_label_column]), target_batches, "The target", "--target-label-column")
    texts, given = (
        attach_labels(documents.texts, few.texts, few.labels or (), classes) if few else (documents.texts, None)
    )

    model = textda.AdaptiveTextClassifier(method=method, encoder=encoder, class_mix=shares, random_state=seed)
    with progress.showing(), table_writer(out) as write:
        with progress.step("Adapting"):
            probabilities = model.fit_predict_proba(source.texts, source.labels or (), texts, given)
        predictions = prediction_columns(model.classes_, probabilities[: len(documents)])
        for row, label in enumerate((given or [])[: len(documents)]):
            if label is not None:
                predictions["predicted_label"][row], predictions["confidence"][row] = label, 1.0
        start = 0
        for rows in documents.rows:
            write(rows, {name: values[start : start + len(rows)] for name, values in predictions.items()})
            start += len(rows)
        if save:
            model.save(save)
    if documents.labels and (repeats := sum(map(set(filter(None, source.texts)).__contains__, documents.texts))):
        say(f"Warning: The source has {repeats:,} of the target's texts too, which flatters any score.")
    _summarise(model, documents, predictions["predicted_label"], given, out, stated_mix=shares is not None)
    if save:
        say(f"Saved the model as {save}.")
    if report:
        from textda.report.adaptation import examine

        names = [", ".join(Path(name).name or name for name in side) for side in (sources, targets)]
        with progress.showing(), progress.step("Writing the report"):
            findings = examine(model, source.texts, source.labels or (), texts, given, probabilities)
            findings.write(report, "From {} to {}".format(*names))
        say("\n".join([*findings.summary(), f"Wrote the report to {report}."]))


def _check_paths(inputs: list[str], out: str, save: Path | None, report: Path | None) -> None:
    """Refuse missing inputs and unusable outputs before any work is done."""
    from textda.data.readers import locate_all
    from textda.data.writers.output import check_outputs, check_table_format

    locate_all(inputs)
    if str(save) == "-":
        raise TextdaError("--save needs a file of its own, such as news.model.")
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise TextdaError("--report needs an HTML file of its own, such as report.html.")
    check_outputs([out, *filter(None, [save, report])], inputs)
    check_table_format(out)


def _parse_class_mix(text: str) -> dict[str, float]:
    """Read shares written as `a=0.8,b=0.2`, `a=80%,b=20%` or counts. A label may itself hold commas."""
    from textda.data.labels import label_key

    pair = re.compile(r"(.+?)=\s*(-?[0-9]*\.?[0-9]+)\s*(%?)\s*(?:[,;]\s*|$)")
    pairs = pair.findall(text)
    shares = {name.strip(): float(number) / (100 if percent else 1) for name, number, percent in pairs}
    if not pairs or pair.sub("", text) or min(shares.values()) < 0 or not 0 < sum(shares.values()) < math.inf:
        raise TextdaError(
            f"Cannot read --class-mix {text!r}. Write each class and its share, as in sport=0.8,food=0.2."
        )
    if len(set(map(label_key, shares))) < len(pairs):
        raise TextdaError(f"--class-mix {text!r} names a class twice.")
    return shares


def _listed(figures: dict[str, str]) -> str:
    """List the first classes, each with its figure."""
    from textda.report.rendering.text import shortened

    items = [f"{shortened(label, LONGEST_LABEL)} {figure}" for label, figure in figures.items()]
    rest = len(items) - MOST_LISTED
    return ", ".join(items[:MOST_LISTED]) + (f", and {rest:,} more" if rest > 0 else "")


def _summarise(
    model: "textda.AdaptiveTextClassifier",
    documents: "Documents",
    predicted: list[str],
    given: list[str | None] | None,
    out: str,
    stated_mix: bool,
) -> None:
    from textda.cli.tally import Tally

    tally = Tally(model.classes_)
    truth = documents.labels
    if given:
        say(f"Learned from {sum(map(bool, given)):,} labelled target documents, which no score counts.")
        truth = truth and [None if known else label for label, known in zip(truth, given, strict=False)]
    tally.add(documents.texts, truth, predicted)
    mix = _listed({label: f"{share:.1%}" for label, share in model.class_mix_.items()})
    say(f"{'Given' if stated_mix else 'Estimated'} class mix of the target: {mix}.")
    tally.tell(out)
