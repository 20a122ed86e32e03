"""Methods built from names, from a user's own steps and from skada's."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
import sklearn
from made_up import topic_matrix, topic_texts
from sklearn.base import BaseEstimator, ClassifierMixin, is_classifier, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.metrics import r2_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from tiny_encoder import write_encoder

from textda import AdaptiveTextClassifier, TextdaError, load, make_method
from textda.embedding.lsa import LSA
from textda.model import skada_steps
from textda.model.methods import parse_method

SOURCE, LABELS = topic_texts({"ham": 40, "spam": 40}, "a")
TARGET, TRUTH = topic_texts({"ham": 30, "spam": 30}, "b", seed=1)
X, Y, DOMAIN = topic_matrix(20)
NAMES = np.array(["ham", "spam"])
MINE = """
import numpy as np
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression

class Emb(BaseEstimator):
    def __init__(self, width=50):
        self.width = width
    def fit(self, X, y=None, sample_domain=None):
        self.seen_ = y, sample_domain
        return self
    def transform(self, X):
        return X[:, : self.width]

class Bare:
    def fit(self, X, y):
        self.model = LogisticRegression().fit(X, y)
    def predict(self, X):
        return self.model.predict(X)

class Invents(Bare):
    def predict(self, X):
        return ["eggs"] * X.shape[0]
"""


@pytest.fixture
def mine(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(MINE)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "mine.py"


class Reader(ClassifierMixin, BaseEstimator):
    def fit(self, texts, labels):
        self.seen_, self.classes_ = (texts, labels), np.array(["spam", "ham"])
        return self

    def predict(self, texts):
        return self.classes_[self.predict_proba(texts).argmax(axis=1)]

    def predict_proba(self, texts):
        return np.array([[0.9, 0.1] if text.count("1s") > text.count("0s") else [0.1, 0.9] for text in texts])

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        return tags


class AsksByName(Reader):
    def fit(self, texts, labels, target_texts):
        self.target_ = target_texts
        return super().fit(texts, labels)


class AsksByDomain(Reader):
    def fit(self, texts, labels, sample_domain):
        self.target_ = np.array(texts)[sample_domain < 0].tolist()
        return super().fit(np.array(texts)[sample_domain >= 0].tolist(), labels[sample_domain >= 0])


def test_a_method_is_a_classifier_or_a_regressor():
    classifier, regressor = make_method("lsa+svm"), make_method("lsa+rls")
    assert is_classifier(classifier) and is_regressor(regressor) and not hasattr(regressor, "predict_proba")
    with pytest.raises(NotFittedError):
        classifier.predict(X)
    assert classifier.fit(X, Y, DOMAIN).score(X, Y) == np.mean(classifier.predict(X) == Y)
    assert regressor.fit(X, Y / 2, DOMAIN).score(X, Y / 2) == r2_score(Y / 2, regressor.predict(X))


def test_a_users_estimator_gets_real_labels():
    labels = [1 if label == "ham" else 2 for label in LABELS]
    boosted = AdaptiveTextClassifier(LogisticRegression(class_weight={1: 20})).fit_predict(SOURCE, labels, TARGET)
    assert np.mean(boosted == 1) > 0.9
    mixed = [{"ham": "-", "spam": 7}[label] for label in LABELS]
    assert AdaptiveTextClassifier(LinearSVC()).fit_predict(SOURCE, mixed, SOURCE).tolist() == mixed
    with pytest.raises(TextdaError, match="all strings"):
        AdaptiveTextClassifier(LinearSVC()).fit(SOURCE, [1, "1"] * 40, TARGET)


@pytest.mark.parametrize("estimator", [Reader(), AsksByName(), AsksByDomain()])
def test_an_estimator_of_strings_gets_texts(estimator):
    model = AdaptiveTextClassifier(estimator)
    predicted, fitted = model.fit_predict(SOURCE, LABELS, TARGET), model.chain_.learner_
    assert sorted(zip(*fitted.seen_, strict=True)) == sorted(zip(SOURCE, LABELS, strict=True))
    assert type(estimator) is Reader or sorted(fitted.target_) == sorted(TARGET)
    assert predicted.tolist() == model.predict(TARGET).tolist() == fitted.predict(TARGET).tolist()
    assert model.feature_set_ == "text"
    with pytest.raises(TextdaError, match="takes raw texts"):
        make_method(estimator).fit(X, Y)


@pytest.mark.parametrize(
    "method", [make_pipeline(TfidfVectorizer(), LinearSVC()), "sklearn.feature_extraction.text:TfidfVectorizer+svm"]
)
def test_a_vectoriser_may_come_first(method):
    expected = make_pipeline(TfidfVectorizer(), LinearSVC()).fit(SOURCE, LABELS).predict(TARGET)
    assert AdaptiveTextClassifier(method).fit_predict(SOURCE, LABELS, TARGET).tolist() == expected.tolist()


def test_a_users_embedding_gets_its_settings_and_only_the_sources_labels(mine):
    chain = make_method("mine.py:Emb + SVM", {"Emb.width": 30, "C": 2}).fit(X, NAMES[Y], DOMAIN)
    expected = LinearSVC(C=2).fit(X[DOMAIN > 0, :30], NAMES[Y][DOMAIN > 0]).predict(X[:, :30])
    np.testing.assert_array_equal(chain.predict(X), expected)
    labels, domain = chain.embeddings_[0].seen_
    assert (labels[domain > 0] == NAMES[Y][DOMAIN > 0]).all() and len(set(labels[domain < 0])) == 1


@pytest.mark.filterwarnings("ignore:Features", "ignore:invalid value")
def test_a_plain_transformer_learns_from_the_source_alone():
    chain = make_method("sklearn.feature_selection:SelectKBest+svm", {"k": 5}).fit(X, Y, DOMAIN)
    assert (chain.transform(X) != SelectKBest(k=5).fit(X[DOMAIN > 0], Y[DOMAIN > 0]).transform(X)).nnz == 0


def test_a_parsed_name_carries_its_files(mine):
    spec = parse_method("LSA+mine.py:Bare")
    mine.write_text(MINE + "# edited")
    assert spec.name == "lsa+mine.py:Bare" and parse_method(spec.name).fingerprint != spec.fingerprint
    mine.unlink()
    predicted = AdaptiveTextClassifier(pickle.loads(pickle.dumps(spec))).fit_predict(SOURCE, LABELS, TARGET)
    assert predicted.tolist() == AdaptiveTextClassifier("lsa+logreg").fit_predict(SOURCE, LABELS, TARGET).tolist()


def test_open_seeds_are_set_on_a_copy():
    own = SGDClassifier()
    assert make_method(own, {"alpha": 0.5}, 7).learner.get_params().items() >= {("random_state", 7), ("alpha", 0.5)}
    assert own.random_state is None and make_method(SGDClassifier(random_state=1)).learner.random_state == 1


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("mine.py:Emb", "learner after it"),
        ("mine.py:Bare+svm", "needs fit and transform"),
        ("mine.py:Emm+svm", "Did you mean 'Emb'"),
        ("yours.py:Emb+svm", "no file"),
        ("no_such_module:Emb", "Cannot import"),
        ("mine.py:Invents", "'eggs', which is not one of the source's classes"),
        ("lsa+textda:Tfidf+svm", "must be the method's first step"),
        ("lsa+skada:KMMReweightAdapter+tsvm", "takes no sample_weight"),
        ("probe", "encoder"),
    ],
)
def test_a_bad_method_names_its_cause(mine, name, message):
    with pytest.raises(TextdaError, match=message):
        AdaptiveTextClassifier(name, encoder=None).fit(SOURCE, LABELS, TARGET)


@pytest.mark.parametrize(
    "name",
    ["KMMReweight", "OTMapping", "OTLabelProp", "SubspaceAlignment", "MultiLinearMongeAlignment"]
    + [f"{name}Adapter+logreg" for name in ("KMMReweight", "EntropicOTMapping", "OTLabelProp")],
)
def test_skadas_steps_predict_as_in_skada(name):
    Z, labels = LSA(5).fit_transform(X), NAMES[Y]
    chain = make_method(f"lsa+skada:{name}", {"lsa.n_components": 5}).fit(X, labels, DOMAIN)
    with skada_steps.skada_settings():
        import skada

        theirs = getattr(skada, name.partition("+")[0])()
        if "+" in name:
            theirs = skada.make_da_pipeline(theirs, LogisticRegression().set_fit_request(sample_weight=True))
        theirs.fit(Z, np.where(DOMAIN < 0, -1, Y), sample_domain=DOMAIN)
        np.testing.assert_array_equal(chain.predict(X), NAMES[theirs.predict(Z)])
        if name.startswith("KMM") or "+" in name:
            np.testing.assert_allclose(chain.predict_proba(X), theirs.predict_proba(Z), atol=1e-6)
    assert not sklearn.get_config()["enable_metadata_routing"]


def test_skada_regresses_and_subsamples():
    Z, values = LSA(5).fit_transform(X), Y * 2.0
    chain = make_method("skada:JDOTRegressor").fit(Z, values, DOMAIN)
    with skada_steps.skada_settings():
        import skada

        theirs = skada.JDOTRegressor()
        theirs.fit(Z, np.where(DOMAIN < 0, np.nan, values), sample_domain=DOMAIN)
    assert is_regressor(chain)
    np.testing.assert_allclose(chain.predict(Z), theirs.predict(Z))
    halved = make_method("skada:Subsampler+sklearn.neighbors:KNeighborsClassifier", {"train_size": 0.5})
    assert 10 < halved.fit(Z, NAMES[Y], DOMAIN).learner_.n_samples_fit_ < 30
    assert halved.score(Z[DOMAIN > 0], NAMES[Y][DOMAIN > 0]) > 0.9


def test_skada_is_refused_rows_too_large_to_make_dense(monkeypatch):
    monkeypatch.setattr(skada_steps, "MOST_DENSE_VALUES", 100)
    with pytest.raises(TextdaError, match=r"lsa\+skada"):
        make_method("skada:KMMReweight").fit(X, Y, DOMAIN)


def test_importing_skada_for_a_step_leaves_the_settings_alone():
    script = "import sklearn, textda; textda.make_method('skada:CORAL'); print(sklearn.get_config())"
    assert "'enable_metadata_routing': False" in subprocess.check_output([sys.executable, "-c", script], text=True)


@pytest.mark.parametrize(
    ("method", "features", "used"),
    [
        ("svm", None, "stems+encoder"),
        ("probe", None, "encoder"),
        ("svm", "encoder", "encoder"),
        ("svm", "words", "words"),
        ("lsa+svm", "words+encoder", "words+encoder"),
    ],
)
def test_features_are_chosen_for_each_method(method, features, used, tmp_path):
    groups = {"dog": 0, "cat": 0, "goat": 0, "drill": 1, "saw": 1, "chisel": 1}
    write_encoder(tmp_path / "encoder", groups)
    model = AdaptiveTextClassifier(method, encoder=str(tmp_path / "encoder"), features=features)
    model.fit(["dog", "cat", "drill", "saw"], ["animal", "animal", "tool", "tool"], ["dog", "saw"]).save(tmp_path / "m")
    loaded = load(tmp_path / "m")
    assert loaded.feature_set_ == used
    assert (loaded.predict(["goat", "chisel"]).tolist() == ["animal", "tool"]) == ("encoder" in used)
    np.testing.assert_allclose(loaded.predict_proba([" "])[0], list(loaded.class_mix_.values()))


@pytest.mark.parametrize(
    ("method", "mix", "origin"),
    [("svm", None, "estimated"), ("lsa+tsvm", None, "assumed"), ("tsvm", {"ham": 1, "spam": 3}, "stated")],
)
def test_a_mix_says_where_it_came_from(method, mix, origin):
    assert AdaptiveTextClassifier(method, class_mix=mix).fit(SOURCE, LABELS, TARGET).class_mix_origin_ == origin
