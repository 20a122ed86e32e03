"""The figures of an audit."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from textda.data.labels import label_key
from textda.diagnostics.audit.acceptance import Acceptance

TAIL = 0.02  # the share of draws cut from each end: under 2.5%, since the model is only approximate


class Interval(NamedTuple):
    """An estimate of a proportion, and the ends of its 95% interval."""

    estimate: float
    low: float
    high: float

    @classmethod
    def of_draws(cls, draws: np.ndarray, *, may_be_zero: bool, may_be_one: bool) -> "Interval":
        """Summarise a posterior. As in exact binomial intervals, 0 or 1 is kept until a checked row rules it out."""
        beyond = int(TAIL * len(draws))
        low, high = np.sort(draws)[[beyond, -1 - beyond]]
        estimate = float(np.clip(np.mean(draws), draws.min(), draws.max()))  # equal draws give exactly their value
        low, high = 0 if may_be_zero else min(low, estimate), 1 if may_be_one else max(high, estimate)
        return cls(estimate, float(low), float(high))


class ClassMix(dict[Hashable, Interval]):
    """Each class's share. A class that was neither predicted nor found is not listed, but can still be looked up."""

    unseen = Interval(0.0, 0.0, 1.0)

    def __missing__(self, label: Hashable) -> Interval:
        return next((share for name, share in self.items() if label_key(name) == label_key(label)), self.unseen)


@dataclass(frozen=True)
class AuditResult:
    """What the checked rows say about all the rows of the audit.

    Attributes
    ----------
    checked : int
        The number of checked rows.
    accuracy : Interval
        The share of the model's labels that are right. Rows whose label was given do not count.
    class_mix : dict of label to Interval
        Each class's true share of all the rows.
    precision, recall : dict of label to Interval
        Rows whose label was given do not count. A class that the model never predicted has no precision.
    """

    checked: int
    accuracy: Interval
    class_mix: ClassMix
    precision: dict[Hashable, Interval]
    recall: dict[Hashable, Interval]
    _acceptance: Acceptance = field(repr=False, compare=False)

    def accepted(self, precision: float) -> np.ndarray:
        """Return a bool for each row: whether its predicted label can be accepted without review.

        Of the accepted rows that nobody checked, at least the share `precision` is right, with 95% confidence. A
        checked row is accepted if it was found right, and so is a row whose label was given.
        """
        return self._acceptance.rows(precision)
