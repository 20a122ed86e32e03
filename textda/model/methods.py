"""The table of methods. A name is `LEARNER` or `EMBEDDING+...+LEARNER`, and may end in `+harmonic`."""

import pkgutil
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from textda.errors import TextdaError, unknown_name

if TYPE_CHECKING:
    from textda.features.text import TextFeatures
    from textda.model.chain import Chain


class Entry(NamedTuple):
    location: str  # below the package; imported on first use
    description: str = ""
    regression: bool = False

    def load(self) -> Any:
        return pkgutil.resolve_name(f"textda.{self.location}")

    def names(self, kind: type) -> bool:
        """Whether `kind` is this entry's class, without importing that."""
        return f"{kind.__module__}:{kind.__qualname__}" == f"textda.{self.location}"


EMBEDDINGS = {
    "mmde": Entry("embedding.mmde.estimator:MMDE", "maximum mean discrepancy embedding"),
    "mvu": Entry("embedding.mmde.estimator:MVU", "maximum variance unfolding"),
    "lsa": Entry("embedding.lsa:LSA", "latent semantic analysis"),
    "tca": Entry("embedding.tca:TCA", "transfer component analysis"),
    "coral": Entry("embedding.coral:CORAL", "correlation alignment"),
    "msda": Entry("embedding.msda:MSDA", "marginalised stacked denoising autoencoder"),
    "nonneg": Entry("embedding.nonnegative:NonNegative", "positive and negative parts, for naive Bayes"),
    "shared": Entry("embedding.shared:SharedFeatures", "only the features that both domains use"),
}
LEARNERS = {
    "auto": Entry("learners.auto.estimator:AutoAdapter", "the default: self-training that estimates the class mix"),
    "svm": Entry("learners.linear:SVM", "linear SVM on the source alone"),
    "tsvm": Entry("learners.tsvm:TSVM", "self-training SVM that assumes the source's class mix"),
    "logreg": Entry("learners.linear:LogReg", "logistic regression on the source alone"),
    "nb": Entry("learners.linear:NaiveBayes", "multinomial naive Bayes on the source alone"),
    "srica": Entry("learners.srica.estimator:SRICA", "stacked RICA layers and a domain-aligning autoencoder"),
    "rls": Entry("learners.regressors:RLS", "regularised least squares", regression=True),
    "svr": Entry("learners.regressors:SVR", "support vector regression", regression=True),
    "laprls": Entry("learners.regressors:LapRLS", "Laplacian-regularised least squares", regression=True),
}
HARMONIC = Entry("learners.harmonic:HarmonicFunction", "labels new documents from the fitted target documents")


def make_method(method: Any, settings: Mapping[str, Any] | None = None, random_state: Any = 0) -> "Chain":
    """An unfitted method for matrices, from a name or from any estimator with `fit` and `predict`.

    A setting such as `n_components` goes to every step that has it, and `mmde.n_components` to that step alone.
    """
    from textda.model.chain import Chain

    steps = _named_steps(method, random_state) if isinstance(method, str) else [("estimator", _own_step(method))]
    for key, value in (settings or {}).items():
        _apply(steps, key, value)
    harmonic = steps.pop()[1] if steps[-1][0] == "harmonic" else None
    return Chain([step for _, step in steps[:-1]], steps[-1][1], harmonic)


def text_features(method: Any, encoder: str | None = None) -> "TextFeatures":
    """`auto` reads words, punctuation, pairs and roots. The others read stems, as the papers' experiments do."""
    from textda.features.text import TextFeatures

    is_auto = isinstance(method, str) and _parts(method) == ["auto"]
    return TextFeatures(stem=not is_auto, encoder=None if encoder is None else str(encoder))


def _parts(method: str) -> list[str]:
    return [part.strip().lower() for part in method.split("+")]


def _named_steps(method: str, random_state: Any) -> list[tuple[str, Any]]:
    names = _parts(method)
    ending = [names.pop()] if len(names) > 1 and names[-1] == "harmonic" else []
    *embeddings, learner = names
    if learner in EMBEDDINGS:
        raise TextdaError(f"{learner} is an embedding, and needs a learner after it, as in {'+'.join(names)}+svm.")
    if learner not in LEARNERS:
        raise unknown_name("learner" if embeddings else "method", learner, [*LEARNERS, "mmde+svm", "mmde+tsvm"])
    for name in embeddings:
        if name not in EMBEDDINGS:
            raise unknown_name("embedding", name, EMBEDDINGS)
    entries = EMBEDDINGS | LEARNERS | {"harmonic": HARMONIC}
    steps = [(name, entries[name].load()()) for name in names + ending]
    for _, step in steps:
        if "random_state" in step.get_params():
            step.set_params(random_state=random_state)
    return steps


def _own_step(estimator: Any) -> Any:
    from sklearn.utils.validation import has_fit_parameter

    from textda.learners.source_only import SourceOnly

    if isinstance(estimator, type) or not (hasattr(estimator, "fit") and hasattr(estimator, "predict")):
        raise TextdaError(f"A method is a name, or an estimator object with fit and predict, not {estimator!r}.")
    return estimator if has_fit_parameter(estimator, "sample_domain") else SourceOnly(estimator)


def _apply(steps: list[tuple[str, Any]], key: str, value: Any) -> None:
    owner, _, parameter = key.rpartition(".")
    takers = [step for name, step in steps if owner in ("", name) and parameter in step.get_params()]
    if not takers:
        known = [f"{name}.{each}" if owner else each for name, step in steps for each in step.get_params()]
        raise unknown_name("setting", key, dict.fromkeys(known))
    for step in takers:
        step.set_params(**{parameter: value})
