"""The MMDE paper's Figure 1: two separated Gaussians, projected to one dimension by MVU and by MMDE."""

import itertools
import warnings
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from textda import progress
from textda.embedding.mmde.estimator import MMDE, MVU

POINTS = 40  # a side
MEANS = ((0.0, 0.0), (5.0, 4.0))
DEVIATIONS = ((1.0, 0.5), (0.6, 0.9))
STEPS = {"lowrank": None, "scs": 10_000}  # each step of SCS decomposes the kernel


@dataclass(frozen=True)
class Projection:
    """`values` has each point's place on the line, and `model` the solver's account of itself."""

    method: str
    solver: str
    model: MMDE
    values: np.ndarray


@dataclass(frozen=True)
class Example:
    seed: int
    points: np.ndarray
    is_source: np.ndarray
    projections: list[Projection]


def run_example(seed: int = 0) -> Example:
    generator = np.random.default_rng(seed)
    points = np.vstack([generator.normal(*gaussian, (POINTS, 2)) for gaussian in zip(MEANS, DEVIATIONS, strict=True)])
    is_source, projections = np.arange(len(points)) < POINTS, []
    with (
        progress.step("Solving", 2 * len(STEPS)) as advance,
        threadpool_limits(1, user_api="blas"),
        warnings.catch_warnings(action="ignore", category=UserWarning),  # the table shows what they say
    ):
        for method, solver in itertools.product((MVU, MMDE), STEPS):
            model = method(n_components=1, solver=solver, max_iter=STEPS[solver], random_state=seed)
            values = model.fit_transform(points, sample_domain=np.where(is_source, 1, -1))[:, 0]
            projections.append(Projection(method.__name__, solver, model, values))
            advance(1)
    return Example(seed, points, is_source, projections)
