"""The default method as a scikit-learn classifier."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import softmax
from sklearn.metrics import recall_score
from sklearn.utils import check_random_state
from threadpoolctl import threadpool_limits

from textda.errors import TextdaError, unknown_name
from textda.estimator import DomainClassifier, Matrix, check_count
from textda.learners.auto.co_training import Adaptation, PriorMatcher, co_train
from textda.learners.auto.domain_weights import fit_weighted_domains
from textda.learners.auto.final_model import FinalModel, length_factor
from textda.learners.auto.quantifiers import QUANTIFIERS, SHARPNESS, Evidence, Quantifier
from textda.learners.auto.rows import one_hot, weighted
from textda.learners.auto.source_model import SourceModel
from textda.learners.auto.training import TrainingViews, Vectors
from textda.numerics.class_prior import stated_mix

SAMPLE_SIZE = 3_000  # the time is cubic in it
SAMPLE_SIZE_WITH_VECTORS = 4_000  # beside encoding, that time matters less
TIE = 0.05  # in log odds


class AutoAdapter(DomainClassifier):
    """Co-training by leave-one-out scores, with an estimate of the target's class prior and calibrated confidence.

    Parameters
    ----------
    class_mix : mapping of class to share, or None
        The target's class prior, or some of its shares. Those that are left out are estimated.
    n_rounds : int
        The number of rounds of pseudo-labelling.
    sample_size : int or None
        The rounds use at most this many target rows, and calibration half as many labelled ones. `X` is learned from
        every labelled row, and `vectors` from up to one and a half times this many. None is 4,000 with `vectors`, and
        3,000 without.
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
        sample_size: int | None = None,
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
        default_size = SAMPLE_SIZE if vectors is None else SAMPLE_SIZE_WITH_VECTORS
        sample_size = default_size if self.sample_size is None else self.sample_size
        check_count("sample_size", sample_size, least=2)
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
        # NumPy and SciPy each bring a pool of BLAS threads. Used in turn, the two spin against each other.
        with threadpool_limits(1, user_api="blas"):
            training = TrainingViews(X, vectors, codes, domains, counts, sample_size, rng)
            self._fit_views(training, codes, domains, name_vectors, stated)
        return self

    def predict_proba(self, X: Matrix, vectors: Vectors | None = None) -> np.ndarray:
        """Return the probability of each of `classes_`, for each row. `vectors` is needed if `fit` had it."""
        return self.unchecked_proba(self._new_input(X), vectors)

    def unchecked_proba(self, X: Matrix, vectors: Vectors | None) -> np.ndarray:
        """Do as `predict_proba` for rows that are known to be valid. Checking one row takes longer than scoring it."""
        if self.term_weights_ is not None:
            X = weighted(X if sparse.isspmatrix_csr(X) else sparse.csr_matrix(X), self.term_weights_)
        word_scores, factor = (X @ self.coef_.T).astype(np.float64), length_factor(X, self.short_length_)[:, None]
        logits, unsure = word_scores + self.intercept_, np.arange(X.shape[0])
        if self.cascade_ is not None:
            scale, biases, threshold = self.cascade_
            alone = scale * word_scores + biases
            is_sure = softmax(factor * alone, axis=1).max(axis=1) > threshold
            logits[is_sure], unsure = alone[is_sure], np.flatnonzero(~is_sure)
        if self.vector_coef_ is not None and len(unsure):
            if vectors is None:
                raise TextdaError("This model was fitted with vectors, and needs them to predict.")
            centred = vectors(unsure).astype(np.float64) - self.vector_centre_
            lengths = np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-12)
            logits[unsure] += np.einsum("ij,kj->ik", centred / lengths, self.vector_coef_)  # BLAS rounds by batch
        return softmax(factor * logits, axis=1)

    def sampled_rows(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the numbers of the sampled labelled rows and target rows. A model from a file no longer has them."""
        return self._sample.labelled, self._sample.target

    def _fit_views(
        self,
        training: TrainingViews,
        codes: np.ndarray,
        domains: np.ndarray,
        name_vectors: np.ndarray | None,
        stated: np.ndarray,
    ) -> None:
        rows, sizes = training.rows, np.bincount(codes[codes >= 0])
        labels = one_hot(codes[rows.target], len(sizes))
        quantifier = self.quantifier if callable(self.quantifier) else QUANTIFIERS[self.quantifier]

        def adapt(model: SourceModel, labels: np.ndarray) -> tuple[Adaptation, PriorMatcher]:
            first, variances = model.target_scores, (model.offset_variance, model.unshifted_variance)
            evidence = Evidence(first, first, model.held_out, codes[rows.labelled], sizes, *variances)
            matcher = PriorMatcher(quantifier, evidence, stated, labels)
            return co_train(model, labels, matcher, self.n_rounds), matcher

        def adapted_scores(model: SourceModel) -> np.ndarray:
            adapted, _ = adapt(model, np.zeros_like(labels))
            return model.fixed_scores + sum(adapted.held_out) + adapted.biases / SHARPNESS

        source, self.source_weights_ = fit_weighted_domains(training, codes, domains, name_vectors, adapted_scores)
        final = FinalModel(training, source, *adapt(source, labels))

        self.coef_, self.intercept_, self.vector_coef_ = final.weights()
        self.term_weights_, self.vector_centre_ = training.term_weights, training.vector_centre
        self.cascade_, self.short_length_ = final.cascade() if self.cascade else None, final.short_length
        self.class_mix_, self.overlap_ = final.class_mix, final.overlap
        self.expected_accuracy_ = final.expected_accuracy
        scored = domains[rows.labelled] >= 0
        # Where the features say nothing, only a trace of a row's own label would break the tie.
        is_best = source.held_out[scored] > source.held_out[scored].max(axis=1, keepdims=True) - TIE
        truth, guesses = codes[rows.labelled][scored], is_best.argmax(axis=1)
        self.source_score_ = float(recall_score(truth, guesses, labels=np.unique(truth), average="macro"))
        self._sample = rows
