"""Score predicted labels against the labels that an input already has."""

from collections import Counter
from collections.abc import Iterable, Sequence

from sklearn.metrics import f1_score

from textda.data.labels import label_key

MOST_UNKNOWN = 100  # further unknown labels count as one class, so that a column of IDs cannot fill the memory
OTHER = "(others)"


class Score:
    """A confusion matrix that grows batch by batch. A row whose label is none of `classes` counts as wrong.

    Attributes
    ----------
    classes : list of str
    pairs : Counter of (true label, predicted label)
    """

    def __init__(self, classes: Iterable[object]) -> None:
        self.classes = list(map(str, classes))
        self.pairs: Counter[tuple[str, str]] = Counter()
        self._spellings = {label_key(name): name for name in self.classes}

    def add(self, truth: Iterable[object], predicted: Iterable[object], given: Sequence[object] | None = None) -> None:
        """Count the rows that have a true label, except those with a `given` one, which the model has learned."""
        if given:
            truth = (true if label is None else None for true, label in zip(truth, given, strict=False))
        known = set(self.classes)
        for (true, guess), times in Counter(zip(truth, predicted, strict=False)).items():
            if true is not None:
                self.pairs[str(true) if str(true) in known else self._spelling(true), str(guess)] += times

    @property
    def total(self) -> int:
        return self.pairs.total()

    @property
    def sizes(self) -> Counter[str]:
        """The number of rows with each true label."""
        sizes: Counter[str] = Counter()
        for (true, _), times in self.pairs.items():
            sizes[true] += times
        return sizes

    @property
    def unknown(self) -> Counter[str]:
        """The number of rows with each label that is none of the classes."""
        return Counter({label: size for label, size in self.sizes.items() if label not in self.classes})

    @property
    def accuracy(self) -> float:
        return sum(self.pairs[label, label] for label in self.classes) / self.total

    @property
    def majority(self) -> float:
        """The accuracy of always naming the commonest true label."""
        return max(self.sizes.values()) / self.total

    @property
    def recalls(self) -> dict[str, float]:
        """The share of each true label's rows that got that label, the largest class first."""
        return {label: self.pairs[label, label] / size for label, size in self.sizes.most_common()}

    @property
    def macro_f1(self) -> float:
        """The mean F1 over the labels that are true or predicted for some row."""
        true, guess = zip(*self.pairs, strict=True)
        return float(f1_score(true, guess, sample_weight=list(self.pairs.values()), average="macro"))

    def _spelling(self, label: object) -> str:
        key = label_key(label)
        if len(self._spellings) < len(self.classes) + MOST_UNKNOWN:
            return self._spellings.setdefault(key, str(label))
        return self._spellings.get(key, OTHER)
