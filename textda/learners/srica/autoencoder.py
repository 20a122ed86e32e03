"""SRICA's second stage: an autoencoder whose code aligns the domains and predicts the source's labels."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit, log_softmax

from textda.learners.srica.rica import descend

GAIN = 4.0  # undoes the sigmoid's slope of 1/4, so that weight decay bears equally on encoder and decoder
UNITS = (1.0, 0.3, 1.0, 0.15, 4.0, 1.0)  # L-BFGS measures each of `Weights` in these, which evens out the curvature


class Weights(NamedTuple):
    """The parameters of the encoder, the decoder and the softmax classifier, or a gradient in each."""

    encoder: np.ndarray
    encoder_bias: np.ndarray
    decoder: np.ndarray
    decoder_bias: np.ndarray
    classifier: np.ndarray
    classifier_bias: np.ndarray

    def encode(self, X: np.ndarray) -> np.ndarray:
        return expit(X @ (GAIN * self.encoder) + self.encoder_bias)

    def log_proba(self, codes: np.ndarray) -> np.ndarray:
        return log_softmax((codes - 0.5) @ self.classifier + self.classifier_bias, axis=1)


class Alignment(NamedTuple):
    """Pairs of groups of rows whose mean codes should agree. Each row of a matrix averages one group."""

    source: sparse.csr_array
    target: sparse.csr_array
    weights: np.ndarray


def symmetric_kl(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """KL(p|q) + KL(q|p) for each pair of rows, once normalised to sum 1, and its gradient in each argument."""
    first, second = first + 1e-12, second + 1e-12  # a saturated code can round to 0
    first_sum, second_sum = first.sum(axis=1, keepdims=True), second.sum(axis=1, keepdims=True)
    p, q = first / first_sum, second / second_sum

    def slope(own: np.ndarray, other: np.ndarray) -> np.ndarray:
        partial = np.log(own / other) - other / own
        return partial - (partial * own).sum(axis=1, keepdims=True)

    return ((p - q) * np.log(p / q)).sum(axis=1), slope(p, q) / first_sum, slope(q, p) / second_sum


@dataclass
class Autoencoder:
    """The objective of TLDA (Zhuang et al. 2015) on rows `X`, as a function of one flat vector of weights."""

    X: np.ndarray
    is_source: np.ndarray
    one_hot: np.ndarray  # of the source rows' labels
    n_codes: int
    label_weight: float
    weight_decay: float

    def __post_init__(self) -> None:
        width, codes, classes = self.X.shape[1], self.n_codes, self.one_hot.shape[1]
        self.shapes = [(width, codes), (codes,), (codes, width), (width,), (codes, classes), (classes,)]
        sizes = [np.prod(shape) for shape in self.shapes]
        self.ends, self.units = np.cumsum(sizes), np.repeat(UNITS, sizes)

    def start(self, rng: np.random.RandomState) -> np.ndarray:
        """Small random weights, as one flat vector."""
        return 0.1 * rng.standard_normal(len(self.units))

    def unpack(self, flat: np.ndarray) -> Weights:
        parts = np.split(flat * self.units, self.ends[:-1])
        return Weights(*(part.reshape(shape) for part, shape in zip(parts, self.shapes, strict=True)))

    def improve(self, flat: np.ndarray, alignment: Alignment, steps: int) -> np.ndarray:
        """The weights after at most `steps` of L-BFGS from `flat`."""
        return descend(lambda point: self.objective(point, alignment), flat, steps)

    def objective(self, flat: np.ndarray, alignment: Alignment) -> tuple[float, np.ndarray]:
        """Reconstruction error + weighted KL terms + weighted cross-entropy + weight decay, and the gradient."""
        w, X, source = self.unpack(flat), self.X, self.is_source
        codes = w.encode(X)
        centred = codes - 0.5  # only moves the biases' optimum, and conditions the problem better
        error = centred @ w.decoder + w.decoder_bias - X
        log_proba = w.log_proba(codes[source])
        divergences, d_source, d_target = symmetric_kl(alignment.source @ codes, alignment.target @ codes)
        value = (
            np.vdot(error, error) / len(X)
            + alignment.weights @ divergences
            - self.label_weight * np.vdot(self.one_hot, log_proba) / len(log_proba)
            + self.weight_decay * sum(np.vdot(matrix, matrix) for matrix in (w.encoder, w.decoder, w.classifier))
        )

        d_output = 2 / len(X) * error
        d_scores = self.label_weight / len(log_proba) * (np.exp(log_proba) - self.one_hot)
        d_codes = d_output @ w.decoder.T
        d_codes[source] += d_scores @ w.classifier.T
        d_codes += alignment.source.T @ (alignment.weights[:, None] * d_source)
        d_codes += alignment.target.T @ (alignment.weights[:, None] * d_target)
        d_responses = d_codes * codes * (1 - codes)
        gradient = Weights(
            GAIN * (X.T @ d_responses) + 2 * self.weight_decay * w.encoder,
            d_responses.sum(axis=0),
            centred.T @ d_output + 2 * self.weight_decay * w.decoder,
            d_output.sum(axis=0),
            centred[source].T @ d_scores + 2 * self.weight_decay * w.classifier,
            d_scores.sum(axis=0),
        )
        return float(value), self.units * np.concatenate([part.ravel() for part in gradient])
