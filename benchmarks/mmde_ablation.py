"""`mmde_st` with its MMDE taken out or replaced. `textda evaluate benchmarks/mmde_ablation.toml` compares them."""

import numpy as np
from sklearn.decomposition import TruncatedSVD

from textda.estimator import Matrix
from textda.learners.linear import LogReg
from textda.learners.mmde_self_training import LATENT_C, MMDESelfTraining

LSA_DIMENSIONS = 64  # about the rank of MMDE's kernel on a few thousand texts


class SourcePrior(MMDESelfTraining):
    """No latent space: the rounds have no second opinion, and assume the source's class prior."""

    def _latent_probabilities(self, X: Matrix, codes: np.ndarray, is_source: np.ndarray) -> np.ndarray:
        return np.tile(np.bincount(codes[is_source]) / is_source.sum(), (np.sum(~is_source), 1))


class InputSpace(MMDESelfTraining):
    """No latent space: the logistic regression reads the input features."""

    def _latent_probabilities(self, X: Matrix, codes: np.ndarray, is_source: np.ndarray) -> np.ndarray:
        return LogReg(C=LATENT_C).fit(X[is_source], codes[is_source]).predict_proba(X[~is_source])


class Unaligned(MMDESelfTraining):
    """MVU in place of MMDE: the same programme without the distance between the domains' means."""

    def _embed(self, X: Matrix, is_source: np.ndarray) -> np.ndarray:
        return super()._embed(X, np.ones_like(is_source))


class CentredLSA(MMDESelfTraining):
    """Latent semantic analysis in place of MMDE, with the means aligned by centring each domain."""

    def _embed(self, X: Matrix, is_source: np.ndarray) -> np.ndarray:
        latent = TruncatedSVD(LSA_DIMENSIONS, random_state=self.random_state).fit_transform(X)
        for rows in (is_source, ~is_source):
            latent[rows] -= latent[rows].mean(axis=0)
        return latent
