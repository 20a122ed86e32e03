"""Build a method's steps with their settings and seeds, and check that they fit together."""

from collections.abc import Collection, Mapping
from inspect import Parameter
from typing import Any

from sklearn.base import clone
from sklearn.utils import get_tags

from textda.errors import TextdaError, unknown_name
from textda.learners.harmonic import HarmonicFunction
from textda.model.chain import Chain
from textda.model.plugins import Plugin
from textda.model.skada_steps import SkadaStep, is_skada
from textda.model.steps import has_tags, is_builtin, reads_text


def build_steps(
    recipes: list[tuple[str, Any]], settings: Mapping[str, Any], random_state: Any
) -> list[tuple[str, Any]]:
    """Turn each named plug-in or estimator into a new estimator with its share of the settings."""
    shares = _deal(settings, recipes)
    return [(name, _build(recipe, share, random_state)) for (name, recipe), share in zip(recipes, shares, strict=True)]


def assemble(steps: list[tuple[str, Any]]) -> Chain:
    """Join named steps into one estimator, if each can stand where it does."""
    harmonic = steps[-1][1] if isinstance(steps[-1][1], HarmonicFunction) else None
    *embeddings, (last_name, learner) = steps if harmonic is None else steps[:-1]
    for name, step in embeddings:
        if not (hasattr(step, "fit") and hasattr(step, "transform")):
            raise TextdaError(f"{name} cannot stand before another step: that needs fit and transform.")
    if not (hasattr(learner, "fit") and hasattr(learner, "predict")):
        mend = " Put a learner after it, such as +svm." if hasattr(learner, "transform") else ""
        raise TextdaError(f"{last_name} is no estimator: it needs fit and predict, as in scikit-learn.{mend}")
    for name, step in steps[1:]:
        if reads_text(step) and has_tags(step) and not get_tags(step).input_tags.two_d_array:
            raise TextdaError(f"{name} takes raw texts, so it must be the method's first step.")
    if harmonic is not None and reads_text(steps[0][1]):
        raise TextdaError(f"harmonic needs features, but {steps[0][0]} takes raw texts. Leave +harmonic out.")
    return Chain([step for _, step in embeddings], learner, harmonic)


def _deal(settings: Mapping[str, Any], recipes: list[tuple[str, Any]]) -> list[dict[str, Any]]:
    """Give each setting to the steps that have it. A plug-in with `**kwargs` takes those that no other step has."""
    if not settings:
        return [{} for _ in recipes]
    accepted = [_parameters(recipe) for _, recipe in recipes]
    shares: list[dict[str, Any]] = [{} for _ in recipes]
    for key, value in settings.items():
        owner, _, parameter = key.rpartition(".")
        addressed = [at for at, (name, _) in enumerate(recipes) if owner.lower() in ("", name.lower())]
        takers = [at for at in addressed if parameter in accepted[at]] or [
            at for at in addressed if "**" in accepted[at]
        ]
        if not takers:
            pairs = zip(recipes, accepted, strict=True)
            known = [f"{name}.{each}" if owner else each for (name, _), names in pairs for each in names]
            raise unknown_name("setting", key, dict.fromkeys(known))
        for at in takers:
            shares[at][parameter] = value
    return shares


def _parameters(recipe: Any) -> Collection[str]:
    if isinstance(recipe, Plugin):
        return ["**" if each.kind is Parameter.VAR_KEYWORD else name for name, each in recipe.parameters().items()]
    return recipe.get_params() if hasattr(recipe, "get_params") else ()


def _build(recipe: Any, settings: dict[str, Any], random_state: Any) -> Any:
    if isinstance(recipe, Plugin):
        step = recipe.build(settings)
    elif isinstance(recipe, type) or not hasattr(recipe, "fit"):
        raise TextdaError(f"A method is a name, or an estimator object with fit and predict, not {recipe!r}.")
    else:
        step = clone(recipe, safe=False)
        if settings:
            step.set_params(**settings)
    if not is_builtin(step) and hasattr(step, "get_params"):
        seeds = [key for key, seed in step.get_params().items() if key.endswith("random_state") and seed is None]
        if seeds:
            step.set_params(**dict.fromkeys(seeds, random_state))
    return SkadaStep(step) if is_skada(step) else step
