"""The methods of an experiment: one column of the table each."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sklearn.base import is_regressor

from textda.errors import TextdaError
from textda.experiment.options import portable
from textda.experiment.pipeline import MethodEntry
from textda.experiment.user_estimator import UserEstimator
from textda.model.methods import LEARNERS, make_method

CEILING = "ceiling"
TEXT_METHODS = ["svm", "tsvm", "mmde+svm", "mmde+tsvm", "auto"]
FEATURE_METHODS = ["svm", "tsvm", "mmde+svm", "mmde+tsvm"]
REGRESSION_METHODS = ["svr", "rls", "mmde+svr", "mmde+rls"]


@dataclass(frozen=True)
class Method:
    """A method with its settings.

    Attributes
    ----------
    series, swept : str
        In a sweep: the label that its members share, and the setting that they vary.
    """

    name: str
    label: str
    settings: dict[str, Any] = field(default_factory=dict)
    user: UserEstimator | None = None
    series: str = ""
    swept: str = ""

    def arguments(self, random_state: int) -> tuple[Any, dict[str, Any] | None]:
        """The method and the settings to hand to `make_method` or `AdaptiveTextClassifier`."""
        return (self.user.build(self.settings, random_state), None) if self.user else (self.name, self.settings)

    @property
    def shares_a_solve(self) -> bool:
        """Whether this sweeps the dimension of a lone MMDE or MVU, which one solve serves."""
        *embeddings, learner = self.name.split("+")
        size = self.settings.get(self.swept)
        if self.user or embeddings not in (["mmde"], ["mvu"]) or not isinstance(size, int) or size < 1:
            return False
        return self.swept == f"{embeddings[0]}.n_components" or (self.swept == "n_components" and learner != "srica")


def expand(entry: MethodEntry, folder: Path, is_regression: bool) -> list[Method]:
    """The methods that one entry stands for, checked before any work starts."""
    user = UserEstimator.find(entry.name, folder) if ":" in entry.name else None
    name = portable(entry.name) if user else "".join(entry.name.lower().split())
    settings = entry.settings if user else entry.step_settings
    label = entry.label or " ".join([name, *(f"{key}={value}" for key, value in settings.items())])
    methods = [
        Method(name, f"{label} {key}={value}", settings | {key: value}, user, label, key)
        for key, values in entry.sweep.items()
        for value in values
    ] or [Method(name, label, settings, user)]
    chains = [make_method(*method.arguments(0)) for method in methods]
    if not user and is_regressor(chains[0].learner) != is_regression:
        fitting = [other for other, each in LEARNERS.items() if each.regression == is_regression]
        raise TextdaError(
            f"{name} does not predict {'numbers' if is_regression else 'classes'}. "
            f"For this corpus, choose a learner from: {', '.join(fitting)}."
        )
    return methods


def groups(methods: list[Method]) -> list[list[Method]]:
    """Methods that one fit serves stay together."""
    grouped: dict[object, list[Method]] = {}
    for method in methods:
        others = {key: value for key, value in method.settings.items() if key != method.swept}
        key = (method.name, method.swept, repr(others)) if method.shares_a_solve else method.label
        grouped.setdefault(key, []).append(method)
    return list(grouped.values())
