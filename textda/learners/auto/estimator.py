"""The default method as a scikit-learn classifier."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state
from threadpoolctl import threadpool_limits

from textda.errors import TextdaError, unknown_name
from textda.estimator import DomainClassifier, Matrix, check_count
from textda.learners.auto.co_training import co_train
from textda.learners.auto.domain_weights import fit_weighted_domains
from textda.learners.auto.outcome import Outcome
from textda.learners.auto.predictor import Vectors
from textda.learners.auto.prior import ClassPrior
from textda.learners.auto.quantifiers import QUANTIFIERS, SHARPNESS, Quantifier
from textda.learners.auto.source_score import balanced_accuracy
from textda.learners.auto.stack import Stack
from textda.learners.auto.training import Training
from textda.learners.auto.views import View, ViewBuilder, view_builders
from textda.numerics.class_prior import stated_mix

SAMPLE_SIZE = 3_000  # the time is cubic in it
SAMPLE_SIZE_WITH_VECTORS = 4_000  # beside encoding, that time matters less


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
    views : sequence of str or callable, or None
        The views to learn from: names of modules in `textda.learners.auto.views`, or functions like theirs. None is
        all of those modules.

    Attributes
    ----------
    class_mix_ : ndarray of shape (n_classes,)
    source_weights_ : ndarray of shape (n_sources,)
        The weight of a row of each source, in the order of their `sample_domain`.
    source_score_ : float or None
        The balanced accuracy of the leave-one-out predictions of the source, without classes that are too small to
        score. None for a source of under 20 rows.
    expected_accuracy_ : float
        The accuracy that the model expects on the target, or on the source if there is none.
    expected_accuracy_range_ : tuple of float
        The lowest and the highest accuracy to expect. On benchmarks, they hold on nine tasks in ten.
    overlap_ : float
        How much the target has in common with the labelled rows, from 0 to 1, in the view where that is most.
    predictor_ : Predictor
        The arrays that predict.
    coef_, intercept_, term_weights_ : ndarray of shape (n_classes, n_features), (n_classes,), (n_features,)
        Its linear model of `X`. For sparse data that applies to rows which are multiplied by `term_weights_` and scaled
        to unit length. For dense data `term_weights_` is None.
    """

    text_inputs = ("vectors", "name_vectors", "counts")
    weighs_sources = completes_mix = True
    __metadata_request__fit = dict.fromkeys(("from_target", *text_inputs), False)

    def __init__(
        self,
        class_mix: Mapping[Any, float] | None = None,
        n_rounds: int = 5,
        sample_size: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
        quantifier: str | Quantifier = "offset_em",
        cascade: bool = True,
        views: Sequence[str | ViewBuilder] | None = None,
    ) -> None:
        self.class_mix = class_mix
        self.n_rounds = n_rounds
        self.sample_size = sample_size
        self.random_state = random_state
        self.quantifier = quantifier
        self.cascade = cascade
        self.views = views

    @property
    def coef_(self) -> np.ndarray:
        return self.predictor_.parts[0].coef.T

    @property
    def intercept_(self) -> np.ndarray:
        return self.predictor_.intercept

    @property
    def term_weights_(self) -> np.ndarray | None:
        return self.predictor_.parts[0].term_weights

    def fit(
        self,
        X: Matrix,
        y: ArrayLike | None = None,
        sample_domain: ArrayLike | None = None,
        from_target: np.ndarray | None = None,
        vectors: Vectors | Sequence[Vectors] | None = None,
        name_vectors: np.ndarray | Sequence[np.ndarray | None] | None = None,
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
        vectors : callable, sequence of callables, or None
            Each maps row numbers to further features of those rows, such as an encoder's vectors.
        name_vectors : ndarray of shape (n_classes, n_dimensions), a sequence with one for each of `vectors`, or None
            These are the classes' names in those features.
        counts : ndarray of shape (n_rows,), or None
            This says how many rows of the target each one stands for in the class mix. One of count 0 only teaches.
        """
        encoders = _as_sequence(vectors)
        names: Sequence[Any] = _as_sequence(name_vectors) or [None] * len(encoders)
        builders = view_builders(self.views)
        check_count("n_rounds", self.n_rounds, least=0)
        default_size = SAMPLE_SIZE_WITH_VECTORS if encoders else SAMPLE_SIZE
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
            training = Training(X, list(zip(encoders, names, strict=True)), codes, domains, counts, sample_size, rng)
            views = [view for build in builders for view in build(training)]
            if not views:
                raise TextdaError(f"None of the views {self.views} can read these features. Leave `views` at None.")
            self._fit_views(training, views, stated)
        return self

    def predict_proba(self, X: Matrix, vectors: Vectors | Sequence[Vectors] | None = None) -> np.ndarray:
        """Return the probability of each of `classes_`, for each row. `vectors` is needed if `fit` had it."""
        X = self._new_input(X)
        return self.predictor_.probabilities(X, _as_sequence(vectors))

    def sampled_rows(self) -> np.ndarray:
        """Return the numbers of the rows that had held-out scores. A model from a file no longer has them."""
        return self._sampled_rows

    def _fit_views(self, training: Training, views: list[View], stated: np.ndarray) -> None:
        rows = training.rows
        quantifier = self.quantifier if callable(self.quantifier) else QUANTIFIERS[self.quantifier]

        def without_labels(stack: Stack) -> tuple[np.ndarray, np.ndarray]:
            prior = ClassPrior(training, stack, quantifier, stated, np.zeros_like(training.given))
            held_out = co_train(stack, prior, rows.is_drawn, self.n_rounds).held_out
            return stack.intercept + sum(held_out) + prior.biases / SHARPNESS, prior.shares

        stack, self.source_weights_, opinion = fit_weighted_domains(views, training, without_labels)
        prior = ClassPrior(training, stack, quantifier, stated, training.given, opinion)
        outcome = Outcome(training, views, stack, prior, co_train(stack, prior, rows.is_drawn, self.n_rounds))

        self.predictor_ = outcome.predictor(self.cascade)
        self.class_mix_, self.overlap_ = outcome.class_mix, outcome.overlap
        self.expected_accuracy_, self.expected_accuracy_range_ = outcome.expectation[0], outcome.expectation[1:]
        in_source = training.domains[rows.labelled] >= 0
        codes = training.codes[rows.labelled[in_source]]
        self.source_score_ = balanced_accuracy(stack.held_out[in_source], codes, training.source_sizes)
        self._sampled_rows = np.union1d(rows.labelled, rows.target)


def _as_sequence(one_or_more: Any) -> Sequence[Any]:
    return [] if one_or_more is None else one_or_more if isinstance(one_or_more, Sequence) else [one_or_more]
