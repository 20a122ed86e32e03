"""Choose among the settings of a sweep without target labels, by reverse validation.

A setting that labels the target well can be run backwards: learning from the target with those pseudo-labels, it
should give the source its true labels again. This form, which scores the whole source and so costs one more fit, is
also known as circular validation.
"""

import time
from dataclasses import replace
from typing import Any

import numpy as np

from textda.data.corpora.examples import Examples
from textda.experiment.fitting import fit_method
from textda.experiment.method import Method
from textda.experiment.scoring import Cell, Metric, scored


def reverse_scores(
    method: Method, source: Examples, target_inputs: Any, pseudo_labels: np.ndarray, random_state: int
) -> dict[str, float]:
    """Fit `method` from the pseudo-labelled target to the unlabelled source, and score it on the source."""
    started = time.perf_counter()
    if not source.is_regression and len(set(pseudo_labels)) == 1:
        predictions = np.repeat(pseudo_labels[:1], len(source))
    else:
        pseudo_source = Examples(target_inputs, pseudo_labels, np.arange(len(pseudo_labels)))
        predictions = fit_method(method, pseudo_source, source.inputs, random_state).predictions
    return scored(source.labels, predictions).scores | {"seconds": time.perf_counter() - started}


def chosen_cell(settings: dict[str, Cell], metric: Metric) -> Cell:
    """Of one run's cells by label, take the first with the best reverse score. Its time is that of the whole search."""
    reverse = {label: metric.sign * cell.reverse[metric.name] for label, cell in settings.items() if cell.reverse}
    if not reverse:
        return Cell(failure="No setting of the sweep could be validated.")
    label = max(reverse, key=reverse.__getitem__)
    seconds = sum(cell.seconds + cell.reverse.get("seconds", 0) for cell in settings.values())
    return replace(settings[label], choice=label, seconds=seconds, notes=[])
