"""The methods of an experiment, each of which is one column of its table."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from pathlib import Path
from typing import Any

from sklearn.base import is_regressor

from textda.errors import TextdaError
from textda.experiment.options import estimator_name, portable, portable_method
from textda.experiment.pipeline import MethodEntry
from textda.model.feature_choice import wanted_features
from textda.model.methods import BUILTINS, LEARNERS, MethodSpec, make_method, make_steps, parse_method

AUTO_ENCODER, NO_ENCODER = "auto", "none"


class Role(Enum):
    """What a column stands for, which decides whether it may be called the best."""

    RIVAL = auto()  # a method whose settings were fixed beforehand
    SETTING = auto()  # one point of a sweep's grid
    CHOICE = auto()  # in each run, the point of a sweep that reverse validation prefers
    IN_DOMAIN = auto()  # the reference that learns from the target's labels


@dataclass(frozen=True)
class Method:
    """A method with its settings.

    Attributes
    ----------
    label : str
        Its name in tables, which is unique in an experiment.
    estimator : MethodSpec or estimator object
    features, encoder : str or None
        As `AdaptiveTextClassifier` takes them.
    sweep : str
        The label that the settings of one sweep, and its choice, share.
    swept : tuple of str
        The names of the settings that its sweep varies.
    validated : bool
        Whether it is also scored by reverse validation, for its sweep's choice.
    """

    label: str
    estimator: Any
    settings: dict[str, Any] = field(default_factory=dict)
    features: str | None = None
    encoder: str | None = None
    role: Role = Role.RIVAL
    sweep: str = ""
    swept: tuple[str, ...] = ()
    validated: bool = False

    @property
    def spec(self) -> MethodSpec | None:
        """The parsed name, or None for an estimator object."""
        return self.estimator if isinstance(self.estimator, MethodSpec) else None

    @property
    def name(self) -> str:
        return portable_method(self.spec.name) if self.spec else estimator_name(self.estimator)

    @property
    def competes(self) -> bool:
        """Whether it may be called the best: no target label had a part in its fit or in picking it."""
        return self.role in (Role.RIVAL, Role.CHOICE)

    def shared_solve(self) -> tuple[str, str] | None:
        """Name the built-in step that can reuse a solve, such as MMDE, and describe what that solve depends on."""
        steps = make_steps(self.spec, self.settings) if self.spec else []
        for position, (name, step) in enumerate(steps):
            if name in BUILTINS and "memory" in step.get_params():
                programme = {key: value for key, value in step.get_params().items() if key != "n_components"}
                return name, repr((self.features, self.encoder, steps[:position], name, programme))
        return None


def expand(entry: MethodEntry, folder: Path, encoder: str, features: Sequence[str] = ()) -> list[Method]:
    """List the methods that one entry of a pipeline stands for: one for each feature set and point of its sweep.

    Its files are looked for in `folder`. The run's `encoder` and `features` apply unless the entry has its own.
    """
    estimator = parse_method(entry.name, folder) if isinstance(entry.name, str) else entry.name
    encoder = entry.encoder or encoder
    steps = re.split(r"[+:]", estimator.name) if isinstance(estimator, MethodSpec) else []
    method = Method(
        "", estimator, entry.step_settings(steps), encoder=None if encoder.lower() == NO_ENCODER else encoder
    )
    label = _with_settings(method.name, method.settings)
    label = entry.label or (f"{label} encoder={portable(entry.encoder)}" if entry.encoder else label)
    feature_sets = list(dict.fromkeys(entry.features or features))
    if not feature_sets or make_method(estimator, method.settings).reads_text:
        return _swept(replace(method, label=label), entry)
    is_marked = len(feature_sets) > 1 or (entry.features and not entry.label)
    variants = [
        replace(method, label=f"{label} [{each}]" if is_marked else label, features=each) for each in feature_sets
    ]
    return [each for variant in variants for each in _swept(variant, entry)]


def in_domain_reference(is_regression: bool, encoder: str) -> Method:
    """Describe the learner that is cross-validated on the target's labels. It has an encoder only if one is named."""
    name = "svr" if is_regression else "svm"
    named = None if encoder.lower() in (AUTO_ENCODER, NO_ENCODER) else encoder
    return Method(f"{name} on target labels", parse_method(name), encoder=named, role=Role.IN_DOMAIN)


def check_method(method: Method, is_text: bool, is_regression: bool) -> None:
    """Refuse a method that has unknown settings, or that cannot work on this kind of corpus."""
    chain = make_method(method.estimator, method.settings)
    if is_text:
        wanted_features(chain, method.encoder, method.features)
    elif chain.reads_text:
        raise TextdaError(f"{method.name} reads text, and this corpus has ready-made features. Leave it out.")
    elif method.features or method.encoder not in (AUTO_ENCODER, None):
        raise TextdaError("An encoder or a feature set reads text, and this corpus has ready-made features.")
    if method.spec and not method.spec.plugins and is_regressor(chain) != is_regression:
        fitting = [name for name, each in LEARNERS.items() if each.regression == is_regression]
        raise TextdaError(
            f"{method.name} does not predict {'numbers' if is_regression else 'classes'}. "
            f"For this corpus, choose a learner from: {', '.join(fitting)}."
        )


def _swept(method: Method, entry: MethodEntry) -> list[Method]:
    if not entry.sweep:
        return [method]
    grid = [dict(zip(entry.sweep, values, strict=True)) for values in itertools.product(*entry.sweep.values())]
    shared = replace(method, role=Role.SETTING, sweep=method.label, swept=tuple(entry.sweep), validated=entry.choose)
    methods = [
        replace(shared, label=_with_settings(method.label, point), settings=method.settings | point) for point in grid
    ]
    choice = replace(methods[0], label=f"{method.label} chosen", role=Role.CHOICE)
    return methods + [choice] * entry.choose


def _with_settings(label: str, settings: dict[str, Any]) -> str:
    return " ".join([label, *(f"{key}={value}" for key, value in settings.items())])
