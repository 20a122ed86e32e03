"""The class prior of the target, and the biases that give it to a model's scores. No other code moves a class."""

from typing import NamedTuple

import numpy as np
from scipy.special import smirnov, softmax, xlogy

from textda.learners.auto.calibration import spread
from textda.learners.auto.quantifiers import SHARPNESS, SOURCE_PRIOR_WEIGHT, Evidence, Quantifier, trust
from textda.learners.auto.stack import Stack
from textda.learners.auto.training import Training
from textda.numerics.class_prior import (
    LEAST_SHARE,
    completed_mix,
    offsets_for_counts,
    offsets_for_labels,
    offsets_for_mix,
)

SLACK_ROWS = 0.25  # the biases may miss a class's share by this many rows
ROUGH = 1e-3  # and by this much where they only serve to judge the confidence
EXCLUDED = -1e4  # the bias of a class whose stated share is 0
SIGNIFICANCE = 0.01  # at which a new class's examples must be more alike than any rows


class SourceOpinion(NamedTuple):
    """What the sources say of the target without its labels, and the weight that those labels leave them."""

    scores: np.ndarray
    shares: np.ndarray
    variances: tuple[float, float]
    weight: float


def label_trust(n_labels: float) -> float:
    """Return how far this many of the target's labels may act, from 0 to 1. Ten get half."""
    return trust(2 * n_labels)


class ClassPrior:
    """Turns the stated shares, the quantifier and the target's labels into class biases.

    A target row's logits are SHARPNESS times its calibrated scores, plus the biases.

    Parameters
    ----------
    training : Training
    stack : Stack
    quantifier : callable
    stated : ndarray of shape (n_classes,)
        The target's shares, with NaN for each that is to be estimated.
    given : ndarray of shape (n_target, n_classes)
        One-hot on the target rows whose label may be used, and zero on the others.
    opinion : SourceOpinion or None
        This is given if the stack has learned from the target's labels.

    Attributes
    ----------
    shares : ndarray of shape (n_classes,)
        The present estimate.
    biases : ndarray of shape (n_classes,)
    evidence : Evidence
    """

    def __init__(
        self,
        training: Training,
        stack: Stack,
        quantifier: Quantifier,
        stated: np.ndarray,
        given: np.ndarray,
        opinion: SourceOpinion | None = None,
    ) -> None:
        self._quantifier, self.stated, self.given, self._drawn = quantifier, stated, given, training.rows.is_drawn
        self._matched: np.ndarray | None = None
        self._opinion, self._offsets, self._ceiling = opinion, np.zeros(len(stated)), np.ones(len(stated))
        sizes = training.source_sizes if len(given) else np.bincount(training.codes[training.codes >= 0])
        self._is_new, self._new_shares = sizes == 0, np.zeros(len(stated))
        if opinion:
            self._set_offsets(stack.target_scores, opinion)
            sizes = sizes + sizes.sum() * self._new_shares
        first, codes = stack.target_scores[self._drawn] + self._offsets, training.codes[training.rows.labelled]
        self.evidence = Evidence(first, first, stack.held_out, codes, sizes, *(opinion or stack).variances)
        self.shares = completed_mix(stated, self.evidence.source_prior)
        self._log_unadapted = np.log(self.shares + LEAST_SHARE)
        self.biases = self._log_unadapted

    @property
    def exclusions(self) -> np.ndarray:
        """What to add to the final logits, so that a class whose stated share is 0 is never predicted."""
        return np.where(self.stated == 0, EXCLUDED, 0)

    def update(self, scores: np.ndarray) -> None:
        """Estimate the shares from the target's held-out scores, and find the biases that give those shares."""
        if not self._drawn.any():
            return
        scores = scores + self._offsets
        logits, is_open = SHARPNESS * scores[self._drawn], np.isnan(self.stated).any()
        if is_open:
            self.shares = self._completed(self._quantify(self.evidence.target_scores, scores[self._drawn]))
        # Between well-separated classes, the last fraction of a row would push the boundary to a cluster's edge.
        slack, reliance = SLACK_ROWS / len(logits), trust(len(logits))
        start = np.log(self.shares + LEAST_SHARE) if self._matched is None else self._matched
        self._matched = offsets_for_mix(logits, self.shares, start, slack=slack)
        biases = reliance * self._matched + (1 - reliance) * self._log_unadapted
        if self._opinion and is_open:
            self.shares = self._completed(self._with_labels(SHARPNESS * scores + biases, self._opinion))
            biases = offsets_for_mix(logits, self.shares, biases, slack=slack)
        self.biases = biases + SHARPNESS * self._offsets

    def hold_to_stated(self, scores: np.ndarray, weights: np.ndarray) -> None:
        """Move the biases so that the labels themselves, and not only their probabilities, have the stated shares."""
        if (self.stated > 0).any():
            offsets = offsets_for_counts(SHARPNESS * scores + self.biases, self.shares, weights)
            self.biases = self.biases + trust(self._drawn.sum()) * offsets

    def pseudo_labels(self, scores: np.ndarray, is_last: bool) -> np.ndarray:
        """Return the target's soft labels. Before the last round, an estimated share would only confirm itself."""
        is_free, logs = np.isnan(self.stated) & ~self._is_new & (not is_last), np.zeros(len(self.stated))
        if is_free.any():
            shares = (self.shares + SOURCE_PRIOR_WEIGHT * self.evidence.source_prior)[is_free]
            logs[is_free] = np.log(shares / shares.mean())
        logs *= self.evidence.source_sizes > 1  # a class of one example is not calibrated: only its prior holds it back
        return np.where(
            self.given.any(axis=1, keepdims=True), self.given, softmax(SHARPNESS * scores + self.biases - logs, axis=1)
        )

    def offsets(self) -> np.ndarray:
        """Return what turns the stack's scores of the target into log posteriors: the domain's offset and prior."""
        return self.biases / SHARPNESS + (1 - 1 / SHARPNESS) * np.log(self.shares + LEAST_SHARE)

    def offsets_according_to(self, opinion: np.ndarray) -> np.ndarray:
        """Return what `offsets` would be if the shares were estimated from other scores of the drawn rows."""
        opinion, first = opinion + self._offsets, self.evidence.target_scores
        shares = self._completed(self._quantify(opinion, opinion))
        own, other = (offsets_for_mix(first, each, self.offsets(), slack=ROUGH) for each in (self.shares, shares))
        return self.offsets() + other - own

    def _completed(self, estimate: np.ndarray) -> np.ndarray:
        """Fill the open shares from an estimate, with no new class above its ceiling."""
        shares = completed_mix(self.stated, estimate)
        is_held = np.isnan(self.stated) & (shares > self._ceiling)
        return completed_mix(np.where(is_held, self._ceiling, self.stated), estimate)

    def _set_offsets(self, scores: np.ndarray, opinion: SourceOpinion) -> None:
        """Stop the target's domain from counting as a sign of the classes that have labels there.

        The labelled rows are often all of one class. So each of the sources' classes gets back the mean score that
        they gave it, at the scores' new scale. A new class has none, and gets the share that its examples support.
        """
        is_new, shares = self._is_new, self._new_shares
        own, theirs = scores[self._drawn], opinion.scores[self._drawn]
        scale = opinion.weight * min(spread(own[:, ~is_new]) / spread(theirs[:, ~is_new]), 1)
        self._offsets = np.where(is_new, 0, scale * theirs.mean(axis=0) - own.mean(axis=0))
        leads = scores - (scores + self._offsets)[:, ~is_new].max(axis=1, keepdims=True)
        for code in np.flatnonzero(is_new):
            examples, lead = leads[self.given[:, code] > 0, code], leads[self._drawn, code]
            shares[code] = self._ceiling[code] = min(_supported_share(examples, lead), label_trust(len(examples)))
            if not shares[code]:  # examples that look like any rows may be of most of the target, if they are many
                shares[code] = trust(len(examples) / 2) ** 2 * len(examples) / self.given.sum()
                self._ceiling[code] = trust(len(examples)) ** 2
            self._offsets[code] = -np.quantile(lead, 1 - shares[code])

    def _with_labels(self, logits: np.ndarray, opinion: SourceOpinion) -> np.ndarray:
        """Return the shares that the target's labels point to, as far as they could be a random sample.

        If the model sees another mix in the labelled rows than in the target, beyond twice what chance gives, then a
        person chose them by their class. They still teach, but the shares are those that the sources found alone.
        """
        known, probabilities = self.given.any(axis=1), softmax(logits, axis=1)
        seen, usual = probabilities[known].mean(axis=0), probabilities[self._drawn].mean(axis=0) + LEAST_SHARE
        deviance, by_chance = 2 * known.sum() * xlogy(seen, seen / usual).sum(), 2 * (len(seen) - 1)
        randomness = (by_chance / max(deviance, by_chance)) ** 2
        # One or two labels may be slips. Five count half.
        offsets = offsets_for_labels(logits[known], randomness * label_trust(2 * known.sum()) * self.given[known])
        shares = softmax(logits[self._drawn] + offsets, axis=1).mean(axis=0)
        unlabelled = completed_mix(np.where(self._is_new, shares, np.nan), opinion.shares)
        return shares + (1 - randomness) * opinion.weight * (unlabelled - shares)

    def _quantify(self, first: np.ndarray, adapted: np.ndarray) -> np.ndarray:
        """Run the quantifier on the sources' classes that are not stated to be absent, and the rows that they claim.

        It knows nothing of a new class, which keeps the share that its examples support.
        """
        present, evidence, estimate = (self.stated != 0) & ~self._is_new, self.evidence, self._new_shares.copy()
        rows, claimed = present[evidence.source_codes], ~self._is_new[evidence.target_scores.argmax(axis=1)]
        if not (present.any() and claimed.any()):
            return evidence.source_prior
        estimate[present] = max(1 - estimate.sum(), LEAST_SHARE) * self._quantifier(
            evidence._replace(
                target_scores=first[claimed][:, present],
                adapted_scores=adapted[claimed][:, present],
                source_scores=evidence.source_scores[rows][:, present],
                source_codes=(np.cumsum(present) - 1)[evidence.source_codes[rows]],
                source_sizes=evidence.source_sizes[present],
            )
        )
        return estimate


def _supported_share(examples: np.ndarray, target: np.ndarray) -> float:
    """Estimate a class's share from the held-out scores of its examples and those of the unlabelled target.

    It is the share above the threshold that parts the two best (Youden's index), but at most twice the share above the
    median example. It is 0 unless a Kolmogorov-Smirnov test finds that the examples score higher than any rows.
    """
    if len(examples) < 2:
        return 0.0
    claimed = np.mean(target >= np.sort(examples)[::-1, None], axis=1)
    index = np.arange(1, len(examples) + 1) / len(examples) - claimed
    if smirnov(len(examples), max(index.max(), 0)) > SIGNIFICANCE:
        return 0.0
    return float(max(min(claimed[index.argmax()], 2 * np.median(claimed)), 1 / len(target)))
