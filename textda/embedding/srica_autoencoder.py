"""SRICA's second stage: an autoencoder whose code aligns the domains and predicts the source's labels."""

import numpy as np
from scipy.special import expit, log_softmax

from textda.embedding.rica import descend


class Autoencoder:
    def __init__(
        self,
        X: np.ndarray,
        is_source: np.ndarray,
        labels: np.ndarray,
        n_codes: int,
        kl_weight: float,
        label_weight: float,
        weight_decay: float,
    ) -> None:
        self.X, self.is_source, self.Y = X, is_source, np.eye(labels.max() + 1)[labels]
        self.kl_weight, self.label_weight, self.weight_decay = kl_weight, label_weight, weight_decay
        width, n_classes = X.shape[1], self.Y.shape[1]
        self.shapes = [(width, n_codes), (n_codes,), (n_codes, width), (width,), (n_codes, n_classes), (n_classes,)]
        self.ends = np.cumsum([np.prod(shape) for shape in self.shapes])

    def unpack(self, flat: np.ndarray) -> list[np.ndarray]:
        return [part.reshape(shape) for part, shape in zip(np.split(flat, self.ends[:-1]), self.shapes, strict=True)]

    def solve(self, steps: int, rng: np.random.RandomState) -> list[np.ndarray]:
        return self.unpack(descend(self.objective, 0.1 * rng.standard_normal(self.ends[-1]), steps))

    def objective(self, flat: np.ndarray) -> tuple[float, np.ndarray]:
        W, b, D, c, V, a = self.unpack(flat)
        X, source = self.X, self.is_source
        Z = expit(X @ W + b)
        error = Z @ D + c - X
        log_p = log_softmax(Z[source] @ V + a, axis=1)
        value = (error**2).sum() / len(X) - self.label_weight * (self.Y * log_p).sum() / len(log_p)
        value += self.weight_decay * sum((M**2).sum() for M in (W, D, V))
        error *= 2 / len(X)
        wrong = self.label_weight * (np.exp(log_p) - self.Y) / len(log_p)
        dZ = error @ D.T
        dZ[source] += wrong @ V.T
        if not source.all():
            s, t = Z[source].mean(axis=0), Z[~source].mean(axis=0)
            p, q = s / s.sum(), t / t.sum()
            value += self.kl_weight * (p - q) @ np.log(p / q)
            for rows, own, other, total in ((source, p, q, s.sum()), (~source, q, p, t.sum())):
                slope = np.log(own / other) - other / own
                dZ[rows] += self.kl_weight * (slope - slope @ own) / total / rows.sum()
        dZ *= Z * (1 - Z)
        decay = 2 * self.weight_decay
        parts = (
            X.T @ dZ + decay * W,
            dZ.sum(0),
            Z.T @ error + decay * D,
            error.sum(0),
            Z[source].T @ wrong + decay * V,
            wrong.sum(0),
        )
        return float(value), np.concatenate([part.ravel() for part in parts])
