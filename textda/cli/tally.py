"""What `adapt` and `predict` tell the user about their results."""

from collections import Counter
from collections.abc import Iterable, Sequence

from textda.cli.console import say
from textda.data.labels import label_key
from textda.data.readers.rows import counted


class Tally:
    """Counts, and a score against the input's label column, gathered batch by batch."""

    def __init__(self, classes: Iterable[object]) -> None:
        self.classes = set(map(label_key, classes))
        self.documents = self.empty = self.foreign = 0
        self.pairs: Counter[tuple[str, str]] = Counter()  # (true, predicted)

    def add(self, texts: Sequence[str], truth: Sequence[str | None] | None, predicted: Sequence[object]) -> None:
        """Count a batch. `truth` holds its own labels, if it has any."""
        self.documents += len(texts)
        self.empty += sum(not text or text.isspace() for text in texts)
        for (true, guess), times in Counter(zip(truth or (), predicted, strict=False)).items():
            if true is not None and label_key(true) in self.classes:
                self.pairs[label_key(true), label_key(guess)] += times
            elif true is not None:
                self.foreign += times

    def tell(self, out: str) -> None:
        """Print the score, the rows that it leaves out, and where the output is."""
        if self.pairs:
            from sklearn.metrics import accuracy_score, f1_score

            true, guess = zip(*self.pairs, strict=True)
            weights = list(self.pairs.values())
            accuracy = accuracy_score(true, guess, sample_weight=weights)
            macro_f1 = f1_score(true, guess, sample_weight=weights, average="macro")
            say(
                f"Score against the label column: accuracy {accuracy:.3f}, macro-F1 {macro_f1:.3f}, "
                f"on {counted(self.pairs.total(), 'document')}."
            )
        if self.foreign:
            say(f"Not scored: {counted(self.foreign, 'document')} whose label is none of the model's classes.")
        if self.empty:
            say(f"The labels of {counted(self.empty, 'document')} with an empty text are only guesses.")
        say(f"Wrote {counted(self.documents, 'labelled document')} to {'standard output' if out == '-' else out}.")
