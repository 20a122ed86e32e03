import numpy as np
import pytest
from made_up import topic_matrix
from scipy.spatial.distance import pdist
from sklearn.feature_selection import mutual_info_classif
from sklearn.linear_model import Ridge

from textda import make_method
from textda.embedding.scl import SCL

X, Y, DOMAIN = topic_matrix(60, classes=3)
SOURCE, PRESENT = DOMAIN > 0, X.toarray() > 0
COUNTS = np.minimum(PRESENT[SOURCE].sum(axis=0), PRESENT[~SOURCE].sum(axis=0))


def test_pivots_are_the_common_features_with_most_mutual_information():
    pivots = SCL(n_pivots=20, min_count=6).fit(X, Y, DOMAIN).pivots_
    information = mutual_info_classif(PRESENT[SOURCE], Y[SOURCE], discrete_features=True)
    assert (COUNTS[pivots] >= 6).all()
    np.testing.assert_allclose(information[pivots], np.sort(information[COUNTS >= 6])[::-1][:20])


@pytest.mark.parametrize("y", [None, Y + 0.5], ids=["no labels", "numbers"])
def test_without_classes_the_pivots_are_the_commonest(y):
    assert COUNTS[SCL(n_pivots=20).fit(X, y, DOMAIN).pivots_].tolist() == sorted(COUNTS, reverse=True)[:20]


def test_the_projection_is_the_svd_of_scikit_learns_pivot_predictors():
    model = SCL(n_components=3, n_pivots=20, alpha=2).fit(X, Y, DOMAIN)
    others = np.delete(X.toarray(), model.pivots_, axis=1)
    weights = Ridge(alpha=2).fit(others, PRESENT[:, model.pivots_].astype(float)).coef_
    expected = others @ np.linalg.svd(weights, full_matrices=False)[2][:3].T
    expected /= np.sqrt(2 * expected.var(axis=0).sum())
    np.testing.assert_allclose(pdist(model.transform(X).toarray()[:, -3:]), pdist(expected), atol=1e-8)


def test_it_links_each_domains_own_words_through_the_pivots():
    chains = make_method("scl+svm", {"n_pivots": 40, "n_components": 3}), make_method("svm")
    ours, svm = (chain.fit(X, Y, DOMAIN).score(X[~SOURCE], Y[~SOURCE]) for chain in chains)
    assert ours > svm + 0.1
