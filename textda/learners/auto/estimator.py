"""The default method as a scikit-learn classifier."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import softmax
from sklearn.metrics import recall_score
from sklearn.preprocessing import normalize
from sklearn.utils import check_random_state

from textda.errors import TextdaError, unknown_name
from textda.estimator import DomainClassifier, Matrix, check_count
from textda.learners.auto.calibration import inverse_temperature, probability_of
from textda.learners.auto.cascade import fit_cascade
from textda.learners.auto.co_training import Adaptation, PriorMatcher, co_train
from textda.learners.auto.domain_weights import TARGET_LABEL_WEIGHT, relative_weights, source_trust, unconfounding
from textda.learners.auto.quantifiers import QUANTIFIERS, SHARPNESS, Evidence, Quantifier, trust
from textda.learners.auto.ridge import scores
from textda.learners.auto.rows import weighted
from textda.learners.auto.source_model import SourceModel
from textda.learners.auto.training import TrainingViews, Vectors
from textda.numerics.class_prior import LEAST_SHARE, completed_mix, offsets_for_counts, stated_mix

SHORT_SHARE = 0.05  # a row with fewer terms than all but this share of the fitted ones gets less confidence
LEAST_OVERLAP = 0.25  # below this overlap of the domains in every view, confidence falls to chance
EXCLUDED = -1e4  # the bias of a class whose stated share is 0


class AutoAdapter(DomainClassifier):
    """Co-training by leave-one-out scores, with an estimate of the target's class prior and calibrated confidence.

    Parameters
    ----------
    class_mix : mapping of class to share, or None
        The target's class prior, or some of its shares. Those that are left out are estimated.
    n_rounds : int
        The number of rounds of pseudo-labelling.
    sample_size : int
        The rounds use at most about this many rows of each domain. `X` is still learned from every labelled row.
    random_state : int, RandomState or None
    quantifier : {"offset_em", "em", "adjusted_count"} or callable
        How the class prior is estimated. See `textda.learners.auto.quantifiers`.
    cascade : bool
        Whether `X` may answer alone where it is sure, so that a row's vector need not be computed.

    Attributes
    ----------
    class_mix_ : ndarray of shape (n_classes,)
    source_weights_ : ndarray of shape (n_sources,)
        The weight of a row of each source, in the order of their `sample_domain`.
    source_score_ : float
        The balanced accuracy of the leave-one-out predictions of the source.
    expected_accuracy_ : float
        The accuracy that the model expects on the target, or on the source if there is none.
    overlap_ : float
        How much the target has in common with the labelled rows, from 0 to 1, in the view where that is most.
    term_weights_ : ndarray of shape (n_features,), or None
    coef_, intercept_ : ndarray of shape (n_classes, n_features), (n_classes,)
        For sparse data, these apply to rows that are multiplied by `term_weights_` and scaled to unit length.
    vector_centre_, vector_coef_ : ndarray of shape (n_dimensions,), (n_classes, n_dimensions), or None
        The coefficients apply to vectors from which the centre is taken, at unit length.
    cascade_ : tuple or None
        The scale and biases that turn `coef_` into a model of its own, and the confidence at which that answers.
    short_length_ : float
        The logits of a row with fewer terms than this shrink in proportion.
    """

    __metadata_request__fit = dict.fromkeys(("from_target", "vectors", "name_vectors", "counts"), False)

    def __init__(
        self,
        class_mix: Mapping[Any, float] | None = None,
        n_rounds: int = 5,
        sample_size: int = 3_000,
        random_state: int | np.random.RandomState | None = 0,
        quantifier: str | Quantifier = "offset_em",
        cascade: bool = True,
    ) -> None:
        self.class_mix = class_mix
        self.n_rounds = n_rounds
        self.sample_size = sample_size
        self.random_state = random_state
        self.quantifier = quantifier
        self.cascade = cascade

    def fit(
        self,
        X: Matrix,
        y: ArrayLike | None = None,
        sample_domain: ArrayLike | None = None,
        from_target: np.ndarray | None = None,
        vectors: Vectors | None = None,
        name_vectors: np.ndarray | None = None,
        counts: np.ndarray | None = None,
    ) -> Self:
        """Fit to the labelled rows, and adapt to the target's.

        Parameters
        ----------
        X : matrix of shape (n_rows, n_features)
        y : array of shape (n_rows,)
        sample_domain : array of shape (n_rows,), or None
            It is negative on rows without a label. Each other value is a source with a weight of its own.
        from_target : boolean array of shape (n_rows,), or None
            This marks the labelled rows that were drawn from the target.
        vectors : callable or None
            This maps row numbers to a second view of those rows, such as an encoder's vectors.
        name_vectors : ndarray of shape (n_classes, n_dimensions), or None
            These are the classes' names in that view.
        counts : ndarray of shape (n_rows,), or None
            This says how many identical rows each one stands for. It affects only the class mix.
        """
        check_count("n_rounds", self.n_rounds, least=0)
        check_count("sample_size", self.sample_size, least=2)
        if not callable(self.quantifier) and self.quantifier not in QUANTIFIERS:
            raise unknown_name("quantifier", str(self.quantifier), QUANTIFIERS)
        X, is_labelled = self._fit_input(X, sample_domain)
        codes, domains = np.full(X.shape[0], -1), np.full(X.shape[0], -1)
        codes[is_labelled] = self._encode_labels(y, is_labelled)
        in_source = is_labelled if from_target is None else is_labelled & ~from_target
        if sample_domain is None:
            domains[in_source] = 0
        else:
            domains[in_source] = np.unique(np.asarray(sample_domain)[in_source], return_inverse=True)[1]
        stated = np.full(len(self.classes_), np.nan)
        if self.class_mix is not None:
            stated = stated_mix(self.class_mix, self.classes_.tolist(), partial=True)

        counts, rng = np.ones(len(codes)) if counts is None else counts, check_random_state(self.random_state)
        training = TrainingViews(X, vectors, codes, domains, counts, self.sample_size, rng)
        name_coef = None if name_vectors is None else normalize(name_vectors - name_vectors.mean(axis=0)).T
        source = self._fit_source(training, codes, domains, name_coef)

        rows, labels = training.rows, _one_hot(codes[training.rows.target], len(stated))
        prior = np.bincount(codes[is_labelled]) / is_labelled.sum()
        evidence = Evidence(
            source.target_scores,
            source.target_scores,
            source.held_out,
            codes[rows.labelled],
            prior,
            source.offset_variance,
        )
        quantifier = self.quantifier if callable(self.quantifier) else QUANTIFIERS[self.quantifier]
        matcher = PriorMatcher(quantifier, evidence, stated, labels)
        adapted = co_train(
            source.posteriors, source.scales, source.view_scores, source.fixed_scores, labels, matcher, self.n_rounds
        )
        self._keep_model(X, training, source, adapted, name_coef, matcher)

        scored = domains[rows.labelled] >= 0
        truth, guesses = codes[rows.labelled][scored], source.held_out.argmax(axis=1)[scored]
        self.source_score_ = float(recall_score(truth, guesses, labels=np.unique(truth), average="macro"))
        self._sampled = rows, source.held_out, source.target_scores
        return self

    def predict_proba(self, X: Matrix, vectors: Vectors | None = None) -> np.ndarray:
        """Return the probability of each of `classes_`, for each row. `vectors` is needed if `fit` had it."""
        return self.unchecked_proba(self._new_input(X), vectors)

    def unchecked_proba(self, X: Matrix, vectors: Vectors | None) -> np.ndarray:
        """Do as `predict_proba` for rows that are known to be valid. Checking one row takes longer than scoring it."""
        if self.term_weights_ is not None:
            X = weighted(X if sparse.isspmatrix_csr(X) else sparse.csr_matrix(X), self.term_weights_)
        word_scores, evidence = (X @ self.coef_.T).astype(np.float64), self._evidence(X)[:, None]
        logits, unsure = word_scores + self.intercept_, np.arange(X.shape[0])
        if self.cascade_ is not None:
            scale, biases, threshold = self.cascade_
            alone = scale * word_scores + biases
            is_sure = softmax(evidence * alone, axis=1).max(axis=1) > threshold
            logits[is_sure], unsure = alone[is_sure], np.flatnonzero(~is_sure)
        if self.vector_coef_ is not None and len(unsure):
            if vectors is None:
                raise TextdaError("This model was fitted with vectors, and needs them to predict.")
            centred = vectors(unsure).astype(np.float64) - self.vector_centre_
            lengths = np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-12)
            logits[unsure] += np.einsum("ij,kj->ik", centred / lengths, self.vector_coef_)  # BLAS rounds by batch
        return softmax(evidence * logits, axis=1)

    def sampled_scores(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Return the sampled labelled rows and their held-out log-likelihoods, then the same for the target.

        These come from the labels alone, before adaptation. A model that was loaded from a file no longer has them.
        """
        rows, labelled, target = self._sampled
        return rows.labelled, labelled, rows.target, target

    def _fit_source(
        self, training: TrainingViews, codes: np.ndarray, domains: np.ndarray, name_coef: np.ndarray | None
    ) -> SourceModel:
        """Fit the pooled sources. If they are several or the target has labels, weigh the domains and fit again."""
        views, rows, n_classes = training.views, training.rows, len(self.classes_)

        def fit(source_weights: np.ndarray, target_weight: float) -> SourceModel:
            weights = np.r_[source_weights, target_weight][domains] * (codes >= 0)
            return SourceModel(views, rows, np.maximum(codes, 0), weights, n_classes, name_coef)

        self.source_weights_ = np.ones(domains.max() + 1)
        has_labels = ((domains < 0) & (codes >= 0)).any()
        pooled = fit(self.source_weights_, 1e-6)
        if not has_labels and (len(self.source_weights_) == 1 or not len(rows.target)):
            return pooled
        labels, reliance = _one_hot(codes[rows.target], n_classes), 1.0
        is_new = np.bincount(codes[domains >= 0], minlength=n_classes) == 0
        if (shared := labels[:, ~is_new].any(axis=1)).any():
            reliance = source_trust(pooled.target_scores[shared], labels[shared])
        guesses = reliance * softmax(pooled.target_scores, axis=1)
        pseudo_labels = np.where(labels.any(axis=1, keepdims=True), TARGET_LABEL_WEIGHT * labels, guesses)
        source_labels = _one_hot(codes[rows.labelled], n_classes)
        self.source_weights_ = reliance * relative_weights(
            views, pooled.scales, pseudo_labels, source_labels, domains[rows.labelled], len(self.source_weights_)
        )
        model = fit(self.source_weights_, TARGET_LABEL_WEIGHT)
        if has_labels:
            model.add_to_target(unconfounding(model.target_scores, reliance * pooled.target_scores, labels, is_new))
        return model

    def _keep_model(
        self,
        X: Matrix,
        training: TrainingViews,
        source: SourceModel,
        adapted: Adaptation,
        name_coef: np.ndarray | None,
        matcher: PriorMatcher,
    ) -> None:
        """Set the mix, the temperature and the cascade, and keep one linear model."""
        stated, source_prior = matcher.stated, matcher.evidence.source_prior
        self.term_weights_, self.vector_centre_ = training.term_weights, training.vector_centre
        first_view = training.views[0]
        lengths = first_view.target if len(training.rows.target) else first_view.labelled
        self.short_length_ = (
            float(np.quantile(lengths.getnnz(axis=1), SHORT_SHARE)) if sparse.issparse(lengths) else 0.0
        )
        biases, factor, prior = adapted.biases, 1 / SHARPNESS, matcher.prior
        self.class_mix_, self.overlap_ = prior, 1.0
        self.expected_accuracy_ = float(softmax(source.held_out + biases, axis=1).max(axis=1).mean())
        held_out = SHARPNESS * (source.fixed_scores + sum(adapted.held_out))
        if n_target := len(held_out):
            parts = [scores(view.target, coef) for view, coef in zip(training.views, adapted.coefs, strict=True)]
            logits = SHARPNESS * (source.fixed_scores + sum(parts))
            weights = training.multiplicities * self._evidence(first_view.target)
            if (stated > 0).any():
                biases = biases + trust(n_target) * offsets_for_counts(logits + biases, prior, weights)
            shares = np.average(softmax(held_out + biases, axis=1), axis=0, weights=weights)
            accuracy = _expected_accuracy(source.target_scores, logits, biases, prior)
            # Far from every labelled row, a model extrapolates, and its calibration says nothing.
            self.overlap_ = max(view.overlap() for view in training.views)
            known = min(self.overlap_ / LEAST_OVERLAP, 1) ** 2
            self.class_mix_ = completed_mix(stated, known * shares + (1 - known) * source_prior)
            self.expected_accuracy_ = known * accuracy + (1 - known) / np.sum(stated != 0)
            factor *= (SHARPNESS * inverse_temperature(logits + biases, self.expected_accuracy_)) ** trust(n_target)

        coef, *vector_coef = (factor * SHARPNESS * each for each in adapted.coefs)
        excluded = np.where(stated == 0, EXCLUDED, 0)
        self.intercept_ = factor * (SHARPNESS * source.biases + biases) + coef[-1] + excluded
        self.coef_, self.vector_coef_, self.cascade_ = coef[:-1].astype(np.float32).T, None, None
        if self.term_weights_ is None:
            self.coef_ = coef[:-1].T / training.norm
            self.intercept_ -= self.coef_ @ training.centre
        if vector_coef:
            names = 0 if name_coef is None else factor * SHARPNESS * source.name_scale * name_coef
            self.vector_coef_, self.intercept_ = (vector_coef[0][:-1] + names).T, self.intercept_ + vector_coef[0][-1]
        if vector_coef and self.cascade and n_target and self.term_weights_ is not None:
            fitted, unseen = (
                (factor * SHARPNESS * words - coef[-1], softmax(factor * (both + biases) + excluded, axis=1))
                for words, both in ((parts[0], logits), (adapted.held_out[0], held_out))
            )
            scale, alone, threshold = fit_cascade(fitted, unseen)
            self.cascade_ = scale, alone + excluded, threshold

    def _evidence(self, X: Matrix) -> np.ndarray:
        """Return a factor for each row's logits, which is below 1 for one far shorter than those of calibration."""
        if not self.short_length_:
            return np.ones(X.shape[0])
        return np.minimum((np.diff(X.indptr) + 1) / (self.short_length_ + 1), 1)


def _expected_accuracy(source_scores: np.ndarray, logits: np.ndarray, biases: np.ndarray, prior: np.ndarray) -> float:
    """Return the mean probability that the source's model gives the chosen labels, at the target's offset and prior.

    Self-trained scores cannot say this: they are confident whether or not they are right.
    """
    calibrated = biases / SHARPNESS + (1 - 1 / SHARPNESS) * np.log(prior + LEAST_SHARE)
    return float(probability_of(source_scores + calibrated, (logits + biases).argmax(axis=1)).mean())


def _one_hot(codes: np.ndarray, n_classes: int) -> np.ndarray:
    """Return a row of zeros for each code of -1."""
    return (codes[:, None] == np.arange(n_classes)).astype(np.float32)
