"""Draw the rows to check, and take their true labels."""

from collections.abc import Hashable, Iterable, Mapping
from numbers import Integral

import numpy as np

from textda.data.labels import label_key
from textda.diagnostics.audit.inference import infer
from textda.diagnostics.audit.result import AuditResult
from textda.diagnostics.audit.sample_checks import given_rows, require_random
from textda.errors import TextdaError

MAX_CLASSES = 500


class Audit:
    """Measure a classifier's labels with a small random sample that a person checks.

    Parameters
    ----------
    predicted_labels : array-like of shape (n,)
        Labels that differ only in letter case or spacing are one class.
    confidences : array-like of shape (n,)
        Numbers from 0 to 1. Only their order is used, so they need not be calibrated.
    random_state : int
        It decides the sample, and the draws behind the intervals.
    given : array-like of bool of shape (n,), optional
        True for a row whose label a person gave and the model learned from. Such rows are never sampled or scored.
        By default they are the rows of confidence 1, if the confidences are rounded as textda's commands write them.

    Attributes
    ----------
    given : ndarray of bool of shape (n,)
        The rows that are taken as given.
    """

    def __init__(
        self,
        predicted_labels: Iterable[Hashable],
        confidences: Iterable[float],
        random_state: int | None = 0,
        *,
        given: Iterable[bool] | None = None,
    ) -> None:
        self._classes: dict[str, Hashable] = {}
        self._predicted = _numbered(list(predicted_labels), self._classes)
        self._confidences = _probabilities(confidences)
        self.given = given_rows(self._confidences) if given is None else np.array(list(given), dtype=bool)
        if not self._predicted.shape == self._confidences.shape == self.given.shape:
            raise TextdaError("An audit needs as many predicted labels as confidences, and as values of `given`.")
        if self.given.all():
            raise TextdaError("There is nothing to audit: no row has a label from the model.")
        self._seeds = np.random.SeedSequence(random_state).spawn(2)

    def sample(self, size: int = 100) -> list[int]:
        """Return the positions of `size` random rows, or of all if there are fewer.

        They are in random order, so any first part is a random sample too. A larger sample begins with a smaller one.
        """
        if not isinstance(size, Integral) or size < 1:
            raise TextdaError(f"The sample's size must be a whole number of at least 1, and not {size!r}.")
        return np.random.default_rng(self._seeds[0]).permutation(np.flatnonzero(~self.given))[:size].tolist()

    def estimate(self, true_labels: Mapping[int, Hashable]) -> AuditResult:
        """Estimate accuracy, class shares, precision and recall from `{position: true label}` for a random sample.

        A true label may be a class that the model does not know. A row whose label is None or blank is not checked.
        """
        answers = {row: label for row, label in true_labels.items() if label_key(label)}
        self._check_rows(answers)
        classes = dict(self._classes)
        truth = np.full(len(self.given), -1)
        truth[list(answers)] = _numbered(list(answers.values()), classes)
        require_random(self._confidences[~self.given], truth[~self.given] >= 0)
        rng = np.random.default_rng(self._seeds[1])
        return infer(self._predicted, self._confidences, self.given, truth, list(classes.values()), rng)

    def _check_rows(self, answers: Mapping[int, Hashable]) -> None:
        if not answers:
            raise TextdaError("No row has been checked. Give the true labels of the sampled rows.")
        for row in answers:
            if not isinstance(row, Integral) or not 0 <= row < len(self.given):
                raise TextdaError(f"{row!r} is no row's position. They run from 0 to {len(self.given) - 1}.")
        if learned := self.given[list(answers)].sum():
            raise TextdaError(
                f"The model learned from {learned:,} of the checked rows, so they would flatter it. "
                "Draw a new sample, and check that."
            )


def _numbered(labels: list[Hashable], classes: dict[str, Hashable]) -> np.ndarray:
    """Number the labels by their place in `classes`, which gains the first spelling of each new one."""
    keys = {label: label_key(label) for label in dict.fromkeys(labels)}
    for label, key in keys.items():
        if not key:
            raise TextdaError(f"The predicted label at position {labels.index(label)} is empty. Every row needs one.")
        classes.setdefault(key, label.item() if isinstance(label, np.generic) else label)
    if len(classes) > MAX_CLASSES:
        raise TextdaError(f"An audit takes at most {MAX_CLASSES} classes, and these labels have {len(classes):,}.")
    numbers = {key: number for number, key in enumerate(classes)}
    return np.array([numbers[keys[label]] for label in labels], dtype=int)


def _probabilities(confidences: Iterable[float]) -> np.ndarray:
    try:
        values = np.array(list(confidences), dtype=float)
    except (TypeError, ValueError) as error:
        raise TextdaError(f"Confidences must be numbers from 0 to 1: {error}.") from None
    if values.ndim != 1:
        raise TextdaError("Give one confidence for each row, such as `probabilities.max(axis=1)`.")
    if not len(values):
        raise TextdaError("There is nothing to audit: there are no rows.")
    if len(bad := np.flatnonzero(~((values >= 0) & (values.round(6) <= 1)))):
        raise TextdaError(f"Confidences must be from 0 to 1, but that at position {bad[0]} is {values[bad[0]]:g}.")
    return values
