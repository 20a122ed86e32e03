"""`textda predict`: label documents with a saved model."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer

import textda
from textda import progress
from textda.cli.console import say
from textda.cli.options import Details, Device, Encoding, LabelColumn, NoHeader, Out, TextColumns, one_or_all
from textda.errors import TextdaError


def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A model from `textda adapt --save`.")],
    inputs: Annotated[list[str], typer.Argument(metavar="INPUT...", help="The documents; - is standard input.")],
    out: Out,
    details: Details = False,
    encoder: Annotated[
        list[str] | None,
        typer.Option(metavar="FOLDER", help="Where the model's encoder is, if not where it was. One for each."),
    ] = None,
    device: Device = "auto",
    text_column: TextColumns = None,
    label_column: LabelColumn = None,
    no_header: NoHeader = False,
    encoding: Encoding = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Work in parallel on the Dask cluster at this address.")
    ] = None,
) -> None:
    """Label any number of documents with a saved model, and say if they have drifted from its target."""
    from textda.cli.labelling import label_here, label_on_cluster
    from textda.cli.tally import Tally
    from textda.cluster import connect
    from textda.data.documents import stream_documents
    from textda.data.readers import locate_all
    from textda.data.readers.columns import require_columns
    from textda.data.writers.output import check_output, check_table_format, table_writer
    from textda.model.drift import TextSample
    from textda.report.sentences import drift_warning

    if not model.is_file():
        raise TextdaError(f"There is no model file {str(model)!r}. Make one with `textda adapt --save`.")
    locate_all(inputs)
    check_output(out, [model, *inputs])
    check_table_format(out)
    options: dict[str, Any] = {"encoder": one_or_all(encoder), "device": device}
    classifier = textda.load(model, options["encoder"], "cpu" if scheduler else device)  # only workers need the GPU
    if encoder and not classifier.encoder_:
        say("This model reads words alone, so --encoder has no effect.")
    if details and classifier.novelty_ is None:
        say("This model has no measure of novelty, so --details leaves it out. Run adapt again to get one.")
    notes: list[str] = []
    tally, sample = Tally(classifier.classes_), TextSample(read=classifier.features_.visible)
    batches = stream_documents(
        inputs, text_column or (), label_column, encoding=encoding, header=not no_header, notes=notes
    )
    with table_writer(out) as write, ExitStack() as stack:
        if scheduler is None:
            labelled = label_here(classifier, batches, details)
        else:
            labelled = label_on_cluster(stack.enter_context(connect(scheduler)), model, options, batches, details)
        with progress.showing(), progress.step("Labelling") as advance:
            for batch, (predictions, unreadable) in labelled:
                if label_column and not tally.documents:
                    require_columns([label_column], batch.rows, inputs[0], "--label-column")
                write(batch.rows[0], predictions)
                tally.add(batch.texts, batch.labels, predictions["predicted_label"])
                tally.unreadable += unreadable
                sample.add(batch.texts)
                advance(len(batch))
    for note in notes:
        say(note)
    tally.tell(out)
    if classifier.drift_ is not None and (drift := classifier.drift_.compare(sample)).drifted:
        say(drift_warning(drift))
