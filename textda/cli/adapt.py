"""`textda adapt`: learn from labelled documents of one domain, and label those of another."""

import math
import re
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import textda
from textda import progress
from textda.cli.console import say
from textda.cli.options import Details, Device, Encoding, LabelColumn, NoHeader, Out, TextColumns, one_or_all
from textda.errors import TextdaError

if TYPE_CHECKING:
    from textda.data.documents import Documents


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
    bundle: Annotated[bool, typer.Option("--bundle", help="Put the encoder into the saved model.")] = False,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Write a page with a verdict, and what to do next.")
    ] = None,
    suggest: Annotated[
        str | None, typer.Option(metavar="SHEET", help="Write the documents that are most worth labelling.")
    ] = None,
    suggest_count: Annotated[int, typer.Option(min=1, max=1_000, metavar="N", help="How many to suggest.")] = 50,
    details: Details = False,
    method: Annotated[str, typer.Option(metavar="NAME", help="A method that `textda list` shows.")] = "auto",
    encoder: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="A sentence encoder's name or folder, or none for words alone. May be repeated. [default: auto]",
        ),
    ] = None,
    device: Device = "auto",
    class_mix: Annotated[
        str | None, typer.Option(metavar="a=0.8,b=0.2", help="Those shares of the target that you know.")
    ] = None,
    labelled: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="A few target documents with their labels, to learn from. May be repeated."),
    ] = None,
    pool: Annotated[bool, typer.Option("--pool", help="Treat several sources as one, and do not weigh them.")] = False,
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
    from textda.data.labels import attach_labels, known_class, typed_classes
    from textda.data.readers.columns import require_columns
    from textda.data.writers.output import check_table_format, table_writer

    sources, targets = (files, target) if target else (files[:-1], files[-1:])
    if not sources:
        raise TextdaError(
            "Name a labelled source and then a target, as in: textda adapt news.csv blogs.csv --out out.csv"
        )
    _check_paths([*sources, *targets, *(labelled or ())], out, save, report, suggest)
    if bundle and not save:
        raise TextdaError("--bundle puts the encoder into the model's file. Name that with --save.")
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

    from textda.cli.columns import count_unreadable, prediction_columns
    from textda.cli.tally import Tally
    from textda.diagnostics.verdict import judge
    from textda.features.encoders.devices import check_device
    from textda.model.methods import make_method
    from textda.report import sentences

    make_method(method)
    check_device(device)
    source = read(sources, (text_column, label_column), require_labels=True)
    sizes = Counter(filter(None, source.labels or ()))
    classes = sorted(sizes)
    say(f"Source: {len(source):,} documents ({sentences.listed({label: f'{sizes[label]:,}' for label in classes})}).")
    if len(classes) > sentences.MOST_LISTED and 2 * len(classes) > len(source):
        say("Warning: Most labels have a single document. Is --label-column the right column?")
    target_columns = (target_text_column or text_column, target_label_column or label_column)
    documents = read(targets, target_columns, require_labels=False)
    check_table_format(out, documents.rows)
    few = read(labelled, target_columns, require_labels=True) if labelled else None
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
    new_classes = Counter(label for label in given or () if label and label not in sizes)
    if new_classes:
        say(f"New classes from --labelled: {sentences.listed({name: f'{n:,}' for name, n in new_classes.items()})}.")
    typed = typed_classes([*classes, *new_classes], source.label_types)
    shares = shares and {typed[known_class(name, typed, "--class-mix")]: shares[name] for name in shares}
    labels, given = (
        list(map(typed.get, filter(None, source.labels or ()))),
        given and [each and typed[each] for each in given],
    )

    model = textda.AdaptiveTextClassifier(method, one_or_all(encoder) or "auto", shares, seed, device=device)
    domains = None if pool or len(sources) == 1 else source.origins
    teach_only = [row >= len(documents) for row in range(len(texts))]
    with progress.showing(), table_writer(out) as write:
        with progress.step("Adapting"):
            probabilities = model.fit_predict_proba(source.texts, labels, texts, given, domains, teach_only)
        predictions = prediction_columns(model, documents.texts, probabilities[: len(documents)], details, given)
        start = 0
        for rows in documents.rows:
            write(rows, {name: values[start : start + len(rows)] for name, values in predictions.items()})
            start += len(rows)
        if save:
            model.save(save, bundle)

    tally = Tally(model.classes_)
    tally.add(documents.texts, documents.labels, predictions["predicted_label"], given)
    tally.unreadable = count_unreadable(model, documents.texts, predictions)
    verdict = judge(model, source.texts, labels, texts, tally.score, bool(sentences.count_given(texts, given)))
    output = "labelled.csv" if out == "-" else out
    say("\n".join(sentences.adaptation_summary(verdict, texts, given, output)))
    if documents.labels and (repeats := sum(map(set(filter(None, source.texts)).__contains__, documents.texts))):
        say(f"Warning: The source has {repeats:,} of the target's texts too, which flatters any score.")
    tally.tell(out)
    if save:
        say(f"Saved the model as {save}.")
    if suggest:
        _write_suggestions(suggest, suggest_count, model, texts, given, probabilities)
    if report:
        from textda.report.adaptation import examine

        names = [", ".join(Path(name).name or name for name in side) for side in (sources, targets)]
        answers = documents.labels and documents.labels + [None] * (len(texts) - len(documents))
        with progress.showing(), progress.step("Writing the report"):
            findings = examine(model, source.texts, labels, texts, given, probabilities, answers)
            findings.write(report, "From {} to {}".format(*names), output)
        say("\n".join([*findings.summary(), f"Wrote the report to {report}."]))


def _write_suggestions(
    path: str, count: int, model: Any, texts: list[str], given: list[Any] | None, probabilities: Any
) -> None:
    from textda.data.readers.rows import counted
    from textda.data.writers.output import table_writer
    from textda.diagnostics.suggestions import suggest
    from textda.report.adaptation.sheets import labelling_sheet

    known = given or [None] * len(texts)
    rows = suggest(model, texts, probabilities, known, count)
    if not len(rows):
        say("Every document has a label, so there are none to suggest.")
        return
    with table_writer(path) as write:
        write(labelling_sheet(model.classes_, texts, known, probabilities, rows), {})
    say(f"Wrote {counted(len(rows), 'document')} to {path}. Fill in `label` from the top, and give it as --labelled.")


def _check_paths(inputs: list[str], out: str, save: Path | None, report: Path | None, suggest: str | None) -> None:
    """Refuse missing inputs and unusable outputs before any work is done."""
    from textda.data.readers import locate_all
    from textda.data.writers.output import check_outputs, check_table_format

    locate_all(inputs)
    if str(save) == "-":
        raise TextdaError("--save needs a file of its own, such as news.model.")
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise TextdaError("--report needs an HTML file of its own, such as report.html.")
    check_outputs([out, *filter(None, [save, report, suggest])], inputs)
    check_table_format(out)
    if suggest:
        check_table_format(suggest)
        if suggest != "-" and Path(suggest).exists():
            raise TextdaError(f"{suggest} exists, and may hold someone's labels. Give --suggest a new name.")


def _parse_class_mix(text: str) -> dict[str, float]:
    """Read shares written as `a=0.8,b=0.2`, `a=80%,b=20%` or counts. A label may itself hold commas."""
    from textda.data.labels import label_key

    pair = re.compile(r"(.+?)=\s*(-?[0-9]*\.?[0-9]+)\s*(%?)\s*(?:[,;]\s*|$)")
    pairs = pair.findall(text)
    shares = {name.strip(): float(number) / (100 if percent else 1) for name, number, percent in pairs}
    if not pairs or pair.sub("", text) or min(shares.values()) < 0 or sum(shares.values()) == math.inf:
        raise TextdaError(
            f"Cannot read --class-mix {text!r}. Write each class and its share, as in sport=0.8,food=0.2."
        )
    if len(set(map(label_key, shares))) < len(pairs):
        raise TextdaError(f"--class-mix {text!r} names a class twice.")
    return shares
