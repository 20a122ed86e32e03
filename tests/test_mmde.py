import signal
import sys
import threading
import tracemalloc

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up import topic_matrix, two_gaussians
from scipy import linalg, sparse
from sklearn.exceptions import ConvergenceWarning

from textda import TextdaError
from textda.embedding.mmde import MMDE, MVU, certificate, estimator, lagrangian, scs_solver
from textda.embedding.mmde import lowrank_solver as lowrank
from textda.embedding.mmde.graph import laplacian, neighbour_edges, squared_lengths
from textda.embedding.mmde.sdp import Problem
from textda.numerics import compiled

pytestmark = pytest.mark.filterwarnings("ignore:The domains barely touch")


def objective(K, domain, weight=1.0):
    e = np.where(domain >= 0, 1 / np.sum(domain >= 0), -1 / np.sum(domain < 0))
    return e @ K @ e - weight / len(e) * K.trace()


def exact_optimum(X, domain, edges, weight=1.0):
    """The programme as the docs state it, on all rows."""
    X, (i, j) = sparse.csr_matrix(X).toarray(), edges.T
    K = cp.Variable((len(X), len(X)), PSD=True)
    kept = K[i, i] + K[j, j] - 2 * K[i, j] == ((X[i] - X[j]) ** 2).sum(axis=1)
    programme = cp.Problem(cp.Minimize(len(X) * objective(K, domain, weight)), [kept, cp.sum(K) == 0])
    return programme.solve(solver=cp.SCS, eps=1e-6, max_iters=10_000) / len(X)


def text_problem(per_class):
    X, _, domain = topic_matrix(per_class)
    edges, n = neighbour_edges(X, 5, domain > 0), len(domain)
    return Problem(edges, squared_lengths(X, edges), 2 * domain / n, np.full(n, 1 / n), 1.0, rigid=False)


@pytest.mark.parametrize("solver", ["lowrank", "scs"])
@pytest.mark.parametrize("weight", [0.1, 1.0])
def test_both_solvers_reach_the_optimum_on_text(solver, weight):
    X, _, domain = topic_matrix(15)
    model = MMDE(n_neighbors=5, variance_weight=weight, solver=solver).fit(X, sample_domain=domain)
    assert model.converged_ and model.residual_ <= 1e-3 and model.duality_gap_ <= 0.01
    assert model.objective_ == pytest.approx(exact_optimum(X, domain, model.edges_, weight), rel=2e-3)
    assert model.objective_ == pytest.approx(objective(model.factor_ @ model.factor_.T, domain, weight))
    np.testing.assert_allclose(
        squared_lengths(model.factor_, model.edges_), squared_lengths(X, model.edges_), atol=0.01
    )


@pytest.mark.parametrize(("dimensions", "k"), [(3, 3), (5, 4)])
def test_the_solvers_agree_on_flexible_graphs_in_few_dimensions(dimensions, k):
    X, domain = two_gaussians(15, dimensions, 2, seed=1)
    ours, scs = (MMDE(n_neighbors=k, solver=solver).fit(X, sample_domain=domain) for solver in ("lowrank", "scs"))
    assert ours.converged_ and ours.objective_ == pytest.approx(scs.objective_, rel=2e-3)


@pytest.mark.parametrize("seed", range(3))
def test_the_only_solution_of_a_rigid_graph_is_the_points_themselves(seed):
    X, domain = two_gaussians(10, 2, 1 + seed, seed)
    model, centred = MMDE(n_neighbors=12).fit(X, sample_domain=domain), X - X.mean(axis=0)
    assert model.converged_ and model.residual_ <= 1e-5
    assert model.objective_ == pytest.approx(objective(centred @ centred.T, domain), abs=0.02)


def test_an_unfinished_solve_of_a_rigid_graph_names_that_cause():
    X, domain = two_gaussians(40, 2, 2, seed=0)
    with pytest.warns(ConvergenceWarning, match="rigid: lower n_neighbors"):
        assert not MMDE(n_neighbors=12, max_iter=50).fit(X, sample_domain=domain).converged_


def test_mvu_straightens_a_chain():
    angles = np.cumsum(np.linspace(0.1, 0.2, 20))
    X = np.column_stack([np.cos(angles), np.sin(angles)])
    along = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(X, axis=0), axis=1))])
    assert MVU(n_neighbors=1).fit(X).objective_ == pytest.approx(-along.var(), rel=1e-3)


def test_duplicates_count_as_often_as_they_occur():
    X, _, domain = topic_matrix(8)
    rows = np.r_[np.arange(32), np.zeros(12, int), 20, 20]
    domain = np.r_[domain, np.tile([1, -1], 7)]
    model = MMDE(n_neighbors=4).fit(X[rows], sample_domain=domain)
    np.testing.assert_allclose(model.factor_[32:], model.factor_[rows[32:]], atol=1e-12)
    assert model.objective_ == pytest.approx(exact_optimum(X[rows], domain, model.edges_), rel=5e-3)


def test_empty_rows_stay_out_of_the_graph():
    X, _, domain = topic_matrix(15)
    padded = sparse.vstack([X, sparse.csr_matrix((3, X.shape[1]))], "csr")
    model = MMDE().fit(padded, sample_domain=np.r_[domain, 1, -1, -1])
    assert model.edges_.max() < X.shape[0] and not model.transform(padded[-1]).any()
    assert model.objective_ == MMDE().fit(X, sample_domain=domain).objective_


@given(st.integers(2, 12), st.integers(0, 100), st.sampled_from([1e-6, 1.0, 1e6]))
def test_a_complete_graph_keeps_the_points_at_any_scale(n, seed, scale):
    X = scale * np.random.default_rng(seed).normal(size=(n, 20))
    model, centred = MMDE(n_components=30, n_neighbors=n), X - X.mean(axis=0)
    Z = model.fit_transform(X, sample_domain=np.arange(n) % 2 - 1)
    np.testing.assert_allclose(model.factor_ @ model.factor_.T, centred @ centred.T, atol=0.02 * scale**2)
    assert Z.shape == (n, 30) and (Z**2).sum(axis=1).mean() == pytest.approx(1)


def test_the_order_of_rows_and_the_threads_do_not_matter(monkeypatch):
    X, _, domain = topic_matrix(20)
    monkeypatch.setattr(lagrangian, "ROWS_PER_JOB", 4)
    order = np.random.default_rng(0).permutation(len(domain))
    monkeypatch.setattr(compiled, "thread_count", lambda: 1)
    first = MMDE().fit_transform(X, sample_domain=domain)
    monkeypatch.setattr(compiled, "thread_count", lambda: 2)
    np.testing.assert_allclose(MMDE().fit_transform(X[order], sample_domain=domain[order]), first[order], atol=1e-6)


def test_transform_keeps_fitted_rows_and_interpolates_new_ones():
    X = np.array([[0.0], [1.0], [3.0]])
    model = MVU(n_components=1, n_neighbors=2)
    Z = model.fit_transform(X)
    np.testing.assert_array_equal(model.transform(sparse.csr_matrix(X)), Z)
    np.testing.assert_allclose(model.transform([[0.25]])[0], 0.9 * Z[0] + 0.1 * Z[1])


def test_too_small_a_rank_is_grown(monkeypatch):
    X, _, domain = topic_matrix(40)
    expected = MMDE().fit(X, sample_domain=domain).objective_
    monkeypatch.setattr(lowrank, "starting_rank", lambda problem: 12)
    model = MMDE().fit(X, sample_domain=domain)
    assert model.converged_ and model.rank_ > 12 and model.objective_ == pytest.approx(expected, rel=3e-3)


def least_shift(problem, y):
    """The least t that makes S + t * Laplacian(1) semidefinite, from all the eigenvalues."""
    n = problem.size
    S = np.outer(problem.contrast, problem.contrast) - (np.eye(n) - 1 / n) / n + laplacian(problem.edges, y, n)
    unit = laplacian(problem.edges, np.ones(len(y)), n).toarray()
    return -linalg.eigvalsh(S[1:, 1:], unit[1:, 1:])[0]


@pytest.mark.parametrize(("dense_rows", "excess"), [(1_000, 1.01), (0, certificate.SHIFT_GROWTH)])
@given(seed=st.integers(0, 1000), at_one_edge=st.booleans())
def test_the_bound_is_valid_and_close_to_that_of_a_dense_eigenvalue(dense_rows, excess, seed, at_one_edge):
    problem, rng = text_problem(10), np.random.default_rng(seed)
    y = rng.normal(size=len(problem.edges)) / problem.size
    if at_one_edge:  # the only violation is local, which an iterative search could overlook
        y = np.where(y == y.min(), -20, 1) / problem.size
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(certificate, "DENSE_ROWS", dense_rows)
        bound, _ = certificate.lower_bound(problem, y, rng.normal(size=(problem.size, 8)) / 4)
    shift = (-bound - y @ problem.lengths) / problem.lengths.sum()
    assert 0.9999 <= shift / least_shift(problem, y) <= excess


def test_refining_mends_a_local_violation_far_more_cheaply_than_a_shift():
    problem = text_problem(40)
    y = np.r_[-10.0, np.ones(len(problem.edges) - 1)]
    refined = lowrank.refined_multipliers(problem, y, np.random.RandomState(0))

    def cost(multipliers):
        shift = max(0, problem.size * least_shift(problem, multipliers / problem.size))
        return (multipliers + shift - y) @ problem.lengths

    assert cost(refined) < cost(y) / 5


def test_jobs_side_by_side_and_the_sparse_certificate_reach_the_same_optimum(monkeypatch):
    X, _, domain = topic_matrix(15)
    monkeypatch.setattr(lagrangian, "ROWS_PER_JOB", 4)
    monkeypatch.setattr(certificate, "DENSE_ROWS", 0)
    model = MMDE(n_neighbors=5).fit(X, sample_domain=domain)
    assert model.converged_
    assert model.objective_ == pytest.approx(exact_optimum(X, domain, model.edges_), rel=2e-3)


def test_sweeps_settle_where_the_finite_difference_gradient_of_the_lagrangian_vanishes():
    problem, rng = text_problem(4), np.random.default_rng(0)
    start, (multipliers, stiffness) = rng.normal(size=(problem.size, 3)), rng.uniform(0.5, 2, (2, len(problem.edges)))

    def errors(Y):
        return squared_lengths(Y, problem.edges) - problem.lengths

    def value(Y):
        return problem.size * np.subtract(*problem.terms(Y)) + multipliers @ errors(Y) + stiffness @ errors(Y) ** 2

    def gradient(Y):
        return (
            np.array([value(Y + step) - value(Y - step) for step in 1e-6 * np.eye(Y.size).reshape(-1, *Y.shape)]) / 2e-6
        )

    solver = lagrangian.Lagrangian(problem, start.copy(), multipliers)
    solver.run(2_000, penalty=2.0, momentum=0.9, dual_step=0.0, stiffness=stiffness)
    assert abs(gradient(solver.factor)).max() < 1e-5 < 1 < abs(gradient(start)).max()
    np.testing.assert_allclose(solver.errors, errors(solver.factor), atol=1e-9)


@pytest.mark.parametrize("weight", [1e-4, 1e30])
def test_one_term_that_dwarfs_the_other_takes_few_sweeps(weight):
    X, _, domain = topic_matrix(200)
    assert MMDE(variance_weight=weight, max_iter=600).fit(X, sample_domain=domain).converged_


def test_an_edge_that_bridges_two_distant_clusters_takes_few_sweeps():
    X, domain = two_gaussians(400, 20, 40, seed=0)
    model = MVU(max_iter=1_500).fit(X, sample_domain=domain)
    assert model.cross_edges_ == 1 and model.converged_


@given(st.integers(0, 1000), st.integers(4, 60), st.sampled_from([0.01, 0.1, 1.0, 10.0]), st.sampled_from([1, 2, 30]))
def test_small_problems_are_certified_whatever_the_weight_and_the_target(seed, n, weight, n_target):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 30)) * np.exp(rng.normal(size=(n, 1)) / 2)
    domain = np.where(np.arange(n) < min(n_target, n // 2), -1, 1)
    assert MMDE(n_neighbors=5, variance_weight=weight).fit(X, sample_domain=domain).converged_


def test_a_large_solve_is_certified_and_builds_no_square_matrix():
    X, _, domain = topic_matrix(1_500)
    MMDE().fit(X[:100])  # compiles the kernels
    tracemalloc.start()
    model = MMDE().fit(X, sample_domain=domain)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * len(domain) ** 2 and model.converged_


def test_memory_shares_a_solve_between_dimensions_and_no_further(tmp_path, monkeypatch):
    X, _, domain = topic_matrix(10)
    solves, solve = [], estimator.solve_low_rank
    expected = MMDE(n_components=3).fit_transform(X, sample_domain=domain)
    monkeypatch.setattr(estimator, "solve_low_rank", lambda *given: solves.append(1) or solve(*given))
    MMDE(memory=str(tmp_path)).fit(X, sample_domain=domain)
    cached = MMDE(n_components=3, memory=str(tmp_path)).fit_transform(X, sample_domain=domain)
    np.testing.assert_array_equal(cached, expected)
    assert len(solves) == 1
    MVU(memory=str(tmp_path)).fit(X, sample_domain=domain)
    MMDE(variance_weight=0.5, memory=str(tmp_path)).fit(X, sample_domain=domain)
    assert len(solves) == 3


@pytest.mark.skipif(sys.platform == "win32", reason="there SCS listens to the console, not to signals")
def test_ctrl_c_interrupts_scs(monkeypatch):
    X, _, domain = topic_matrix(20)
    monkeypatch.setattr(scs_solver, "PRECISIONS", (0.0,))  # out of reach, so the solve lasts until it is stopped
    stopped = threading.Event()

    def press_ctrl_c():
        while not stopped.wait(0.02):
            signal.raise_signal(signal.SIGINT)

    handler = signal.signal(signal.SIGINT, lambda *_: None)  # only a signal that SCS catches can stop the fit
    keyboard = threading.Thread(target=press_ctrl_c)
    keyboard.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            MMDE(solver="scs").fit(X, sample_domain=domain)
    finally:
        stopped.set()
        keyboard.join()
        signal.signal(signal.SIGINT, handler)


def test_an_unfinished_solve_and_distant_domains_are_reported():
    X, _, domain = topic_matrix(20)
    with pytest.warns(ConvergenceWarning, match="set max_iter"):
        assert not MMDE(max_iter=5).fit(X, sample_domain=domain).converged_
    X, domain = two_gaussians(120, 30, 100, seed=0)
    with pytest.warns(UserWarning, match="barely touch: 1 of"):
        MMDE(n_neighbors=3).fit(X, sample_domain=domain)


@pytest.mark.parametrize(
    ("model", "X", "message"),
    [
        (MMDE(solver="scs"), sparse.eye(5_000, format="csr"), "at most 1,500 rows.*lowrank"),
        (MMDE(), sparse.eye(500_001, format="csr"), "at most 500,000 rows.*auto"),
        (MMDE(solver="lowrnk"), np.eye(3), "Did you mean 'lowrank'"),
        (MMDE(n_neighbors=0), np.eye(3), "n_neighbors must be"),
        (MMDE(), np.ones((5, 2)), "2 different rows"),
    ],
)
def test_refusals(model, X, message):
    with pytest.raises(TextdaError, match=message):
        model.fit(X)
