"""The cells of a finished experiment, and the questions that a report asks of them."""

import re
from dataclasses import dataclass
from statistics import fmean

from textda.experiment.cell import Cell
from textda.experiment.fitting import Fitted, fit_method
from textda.experiment.method import Method
from textda.experiment.plan import Plan
from textda.experiment.statistics import Difference, paired_difference
from textda.experiment.task import Task


@dataclass(frozen=True)
class Results:
    """Methods are named by their labels. The score is accuracy, or the mean error of a regression.

    Attributes
    ----------
    cells : dict
        (task label, method label, repeat) -> Cell.
    reused : int
        How many of them came from the cache.
    """

    plan: Plan
    cells: dict[tuple[str, str, int], Cell]
    reused: int
    run_notes: list[str]

    def repeats(self, task: Task, method: str) -> list[Cell]:
        return [self.cells[task.label, method, repeat] for repeat in range(task.protocol.repeats)]

    def scores(self, method: str, task: Task | None = None) -> list[float] | None:
        """A score per repeat of `task`, or else the mean of each task. None if any of those cells failed."""
        tasks = [task] if task else self.plan.tasks
        by_task = [[cell.score for cell in self.repeats(each, method) if cell.score is not None] for each in tasks]
        if any(len(scores) < each.protocol.repeats for scores, each in zip(by_task, tasks, strict=True)):
            return None
        return by_task[0] if len(tasks) == 1 else list(map(fmean, by_task))

    def mean(self, method: str, task: Task | None = None) -> float | None:
        scores = self.scores(method, task)
        return fmean(scores) if scores else None

    def difference(self, method: str, task: Task | None = None) -> Difference | None:
        """From the baseline: paired by repeat within one task, and by task over several."""
        if self.plan.baseline in (None, method):
            return None
        scores, baseline = self.scores(method, task), self.scores(str(self.plan.baseline), task)
        return paired_difference(scores, baseline) if scores and baseline else None

    def n_features(self, task: Task) -> int | None:
        """The mean over repeats, for the baseline or else for the first method that ran."""
        for method in sorted(self.plan.methods, key=lambda method: method.label != self.plan.baseline):
            if counts := [cell.n_features for cell in self.repeats(task, method.label) if cell.n_features]:
                return round(fmean(counts))
        return None

    def refit(self, task: Task, method: Method, repeat: int = 0) -> Fitted:
        """Fit one cell again, to look inside it. Its rows are `task.sample(repeat)`."""
        sample = task.sample(repeat)
        return fit_method(method, sample.source, sample.target.inputs, self.plan.encoder, sample.random_state)

    @property
    def failures(self) -> int:
        return sum(cell.failure is not None for cell in self.cells.values())

    @property
    def notes(self) -> list[str]:
        """Notes on the data and the run, then one line for each kind of failure or warning."""
        kinds: dict[tuple[str, str], list[tuple[str, str, str]]] = {}
        for task in self.plan.tasks:
            for method in self.plan.methods:
                for cell in self.repeats(task, method.label):
                    messages = [("Failed", cell.failure), *(("Warning", note) for note in cell.notes)]
                    distinct = {(kind, re.sub(r"\d[\d.,e+-]*", "", text)): text for kind, text in messages if text}
                    for key, text in distinct.items():
                        kinds.setdefault(key, []).append((method.series or method.label, task.label, text))
        lines = []
        for (kind, _), cases in sorted(kinds.items(), key=lambda item: item[0][0]):
            methods = ", ".join(dict.fromkeys(method for method, _, _ in cases))
            _, first_task, text = cases[0]
            lines.append(f"{kind} in {len(cases)} of {len(self.cells)} runs ({methods}), first on {first_task}: {text}")
        return [*self.plan.notes, *self.run_notes, *lines]
