"""What `adapt` and `predict` tell the user about their results."""

from collections.abc import Iterable, Sequence

from textda.cli.console import say
from textda.data.readers.rows import counted
from textda.diagnostics.score import Score
from textda.report.sentences import unknown_labels, unreadable_warning


class Tally:
    """Counts, and a score against the input's label column, gathered batch by batch."""

    def __init__(self, classes: Iterable[object]) -> None:
        self.score = Score(classes)
        self.documents = self.empty = self.unreadable = 0

    def add(
        self,
        texts: Sequence[str],
        truth: Sequence[str | None] | None,
        predicted: Sequence[object],
        given: Sequence[str | None] | None = None,
    ) -> None:
        """Count a batch. `truth` holds its own labels, if it has any, and `given` those that were learned from."""
        self.documents += len(texts)
        self.empty += sum(not text or text.isspace() for text in texts)
        self.score.add(truth or (), predicted, given)

    def tell(self, out: str) -> None:
        """Print the score, and where the output is."""
        if (score := self.score).total:
            say(
                f"Score against the label column: accuracy {score.accuracy:.3f}, macro-F1 {score.macro_f1:.3f}, "
                f"on {counted(score.total, 'document')}."
            )
            if score.unknown:
                say(unknown_labels(score))
        if self.empty:
            say(f"The labels of {counted(self.empty, 'document')} with an empty text are only guesses.")
        if self.unreadable:
            say(f"Warning: {unreadable_warning(self.unreadable)}")
        say(f"Wrote {counted(self.documents, 'labelled document')} to {'standard output' if out == '-' else out}.")
