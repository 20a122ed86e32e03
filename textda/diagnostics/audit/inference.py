"""Fill in the unchecked rows' labels many times over, and read each figure off every filling.

This is Bayesian inference for a finite population: checked rows count as they are, so checking all leaves no doubt.
"""

from collections.abc import Hashable

import numpy as np

from textda.diagnostics.audit.acceptance import Acceptance, rank_cells
from textda.diagnostics.audit.correctness import BANDS, confidence_bands, draw_chances
from textda.diagnostics.audit.mistakes import draw_true_classes
from textda.diagnostics.audit.result import AuditResult, ClassMix, Interval

DRAWS = 1000


def infer(
    predicted: np.ndarray,
    confidences: np.ndarray,
    given: np.ndarray,
    truth: np.ndarray,
    labels: list[Hashable],
    rng: np.random.Generator,
) -> AuditResult:
    """Compute an audit's result. `predicted` and `truth` are positions in `labels`, and -1 marks an unchecked row."""
    n_classes, given_sizes = len(labels), np.bincount(predicted[given], minlength=len(labels))
    predicted, confidences, truth = predicted[~given], confidences[~given], truth[~given]
    is_checked, is_right = truth >= 0, truth == predicted
    cells, cell = np.unique(BANDS * predicted + confidence_bands(confidences), return_inverse=True)
    checked, right, unchecked = (
        np.bincount(cell[rows], minlength=len(cells)) for rows in (is_checked, is_right, ~is_checked)
    )
    chances = draw_chances(cells // BANDS, cells % BANDS, checked, right, DRAWS, rng)
    drawn_right = rng.binomial(unchecked, chances)

    places, least_precision = rank_cells(chances, unchecked, drawn_right)
    first_set = np.full(len(given), -1.0)
    first_set[~given] = np.select([is_right, is_checked], [-1, np.inf], places[cell])

    seen = np.zeros((n_classes, n_classes), dtype=int)
    np.add.at(seen, (predicted[is_checked], truth[is_checked]), 1)
    guessed = np.bincount(predicted, minlength=n_classes)
    unseen_hits = (drawn_right @ (cells[:, None] // BANDS == np.arange(n_classes)).astype(float)).astype(int)
    mistakes = seen - np.diag(seen.diagonal())
    dealt = draw_true_classes(mistakes, guessed - seen.sum(axis=1) - unseen_hits, rng)
    hits = seen.diagonal() + unseen_hits
    figures = _figures(labels, seen, guessed, given_sizes, hits, sizes=hits + mistakes.sum(axis=0) + dealt)
    return AuditResult(int(seen.sum()), *figures, Acceptance(first_set, least_precision))


def _figures(
    labels: list[Hashable],
    seen: np.ndarray,
    guessed: np.ndarray,
    given: np.ndarray,
    hits: np.ndarray,
    sizes: np.ndarray,
) -> tuple[Interval, ClassMix, dict[Hashable, Interval], dict[Hashable, Interval]]:
    """Return the accuracy, the class mix, and each class's precision and recall.

    Parameters
    ----------
    seen : ndarray of shape (n_classes, n_classes)
        The checked rows, by predicted and true class.
    guessed, given : ndarray of shape (n_classes,)
        How many rows got each label from the model, and how many from a person.
    hits, sizes : ndarray of shape (draws, n_classes)
        How many of the model's rows rightly have each label, and how many truly belong to each class.
    """
    total, unchecked = int(guessed.sum() + given.sum()), guessed - seen.sum(axis=1)

    def interval(draws: np.ndarray, successes: int, trials: int, settled: bool = not unchecked.any()) -> Interval:
        return Interval.of_draws(
            draws, may_be_zero=not settled and successes == 0, may_be_one=not settled and successes == trials
        )

    mix, precision, recall = ClassMix(), {}, {}
    # The share that a sample of this size would miss altogether only 5% of the time.
    mix.unseen = Interval(0.0, 0.0, float(min(1 - 0.05 ** (1 / seen.sum()), unchecked.sum() / total)))
    known = seen.sum(axis=0) + given
    for at, label in enumerate(labels):
        mix[label] = interval((sizes[:, at] + given[at]) / total, known[at], known.sum())
        if guessed[at]:
            precision[label] = interval(hits[:, at] / guessed[at], seen[at, at], seen[at].sum(), not unchecked[at])
        if (exists := sizes[:, at] > 0).any():
            draws = hits[exists, at] / sizes[exists, at]
            recall[label] = interval(draws, seen[at, at], seen[:, at].sum(), not (unchecked.any() and guessed[at]))
    return interval(hits.sum(axis=1) / guessed.sum(), seen.trace(), seen.sum()), mix, precision, recall
