"""Maximum mean discrepancy embedding: the estimator, its graph, its semidefinite programme and two solvers."""

from textda.embedding.mmde.estimator import MMDE, MVU

__all__ = ["MMDE", "MVU"]
