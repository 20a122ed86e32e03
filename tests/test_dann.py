import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.optimize import approx_fprime
from scipy.special import expit, softmax
from sklearn.datasets import make_blobs
from sklearn.metrics import log_loss
from sklearn.utils.estimator_checks import parametrize_with_checks

from textda.learners.dann import DANN, Network, gradients


@parametrize_with_checks([DANN(n_hidden=8, n_steps=60, learning_rate=0.1)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@given(st.integers(0, 1000), st.floats(0, 2), st.sampled_from(Network._fields))
def test_gradients_are_those_of_the_saddle_point_objective(seed, reversal, name):
    rng, labels = np.random.default_rng(seed), np.arange(4) % 3
    X, network = rng.normal(size=(7, 5)), Network(*(rng.normal(size=shape) for shape in [(5, 2), 2, (2, 3), 3, 2, 1]))
    part = getattr(network, name)

    def loss(flat):
        net = network._replace(**{name: flat.reshape(part.shape)})
        codes = np.tanh(X @ net.hidden + net.hidden_bias)
        of_labels = log_loss(labels, softmax(codes[:4] @ net.label + net.label_bias, axis=1))
        of_domains = log_loss(np.arange(7) < 4, expit(codes @ net.domain + net.domain_bias))
        return of_domains if name.startswith("domain") else of_labels - reversal * of_domains

    ours = getattr(gradients(network, sparse.csr_matrix(X), np.eye(3)[labels], reversal), name)
    assert ours.ravel() == pytest.approx(approx_fprime(part.ravel(), loss, 1e-7), abs=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_the_adversary_undoes_a_shift(seed):
    # Columns 0 and 1 both tell the classes apart, but column 1 has an offset in the target.
    y, domain = np.arange(400) % 2, np.repeat([1, -1], 200)
    X = np.random.default_rng(seed).normal(size=(400, 6))
    X[:, :2] += np.outer(2 * y - 1, [2, 2])
    X[domain < 0, 1] += 6
    models = DANN(random_state=seed), DANN(domain_weight=0, random_state=seed)
    adversarial, plain = (model.fit(X, y, domain).score(X[200:], y[200:]) for model in models)
    assert adversarial > 0.88 and adversarial > plain + 0.1


def test_many_classes_survive_weight_decay():
    X, y = make_blobs(600, 30, centers=40, cluster_std=3, random_state=0)
    assert DANN().fit(X, y, np.repeat([1, -1], 300)).score(X[300:], y[300:]) > 0.9
