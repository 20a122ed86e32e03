"""Measure what the default method gives up on large inputs by not encoding every text, as a Markdown table.

    TEXTDA_DATA=... python benchmarks/sampling.py

For each corpus of short English texts, the smallest domain is the source and the others together are the target.
"""

import numpy as np
from joblib import Parallel, delayed
from tasks import Task, pool, shuffled
from transfer import auto, print_table

from textda.data.corpora.catalog import find_tasks
from textda.data.splits import load_split
from textda.features.encoders.defaults import ENGLISH_ENCODER
from textda.features.encoders.encoder import load_encoder

CORPORA = ("airline_complaints", "crisis_relevance", "crisis_types", "intents", "policy_topics", "se_sentiment")
MOST_TEXTS = 8_000
SETTINGS = {
    "Every text": {"sample_size": MOST_TEXTS, "cascade": False},
    "The sample, no cascade": {"cascade": False},
    "The default": {},
    "Half the sample": {"sample_size": 2_000},
}


def large_task(corpus: str) -> Task:
    names = sorted(find_tasks(corpus)[0].definition.domains)
    steps = zip(names, names[1:] + names[:1], strict=True)
    source, *others = sorted((pool(load_split(f"{corpus}:{a}_to_{b}").source, MOST_TEXTS) for a, b in steps), key=len)
    target = shuffled([row for rows in others for row in rows], np.random.default_rng(0))[:MOST_TEXTS]
    return Task(corpus, "", "", *(list(column) for rows in (source, target) for column in zip(*rows, strict=True)))


def score(task: Task, settings: dict) -> float:
    """The mean over three draws of the sample."""
    return float(np.mean([auto(task, random_state=seed, **settings)["score"] for seed in range(3)]))


if __name__ == "__main__":
    chosen = [large_task(corpus) for corpus in CORPORA]
    load_encoder(ENGLISH_ENCODER).encode([text for task in chosen for text in task.source + task.target])
    found = Parallel(n_jobs=-1)(delayed(score)(task, settings) for task in chosen for settings in SETTINGS.values())
    scores = np.reshape(found, (len(chosen), -1))
    sizes = [[f"`{task.corpus}`", f"{len(task.source):,}", f"{len(task.target):,}"] for task in chosen]
    rows = zip([*sizes, ["Mean", "", ""]], [*scores, scores.mean(axis=0)], strict=True)
    cells = [[*start, f"{row[0]:.1f}", *(f"{each:+z.1f}" for each in row[1:] - row[0])] for start, row in rows]
    print_table(["Corpus", "Source", "Target", *SETTINGS], cells)
