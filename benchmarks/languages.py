"""Compare encoders on texts that are not English, as a Markdown table. It needs the corpora in TEXTDA_DATA.

    python benchmarks/languages.py

A task goes from one language or domain to another. The peer is logistic regression on the multilingual default's
vectors. A score is the mean of accuracy and macro-F1, in points.
"""

from functools import partial

import numpy as np
from tasks import every_pair
from transfer import auto, measure, peers, print_table

from textda.features.encoders.defaults import ENGLISH_ENCODER, MULTILINGUAL_ENCODER
from textda.features.encoders.encoder import load_encoder

GRANITE = "ibm-granite/granite-embedding-107m-multilingual"
CORPORA = {
    "tweet_sentiment": ("english", "french", "spanish"),
    "sib_topics": ("german", "spanish"),
    "book_reviews": ("english", "french", "german"),
    "zh_reviews": ("books", "clothes", "fruit"),
}
ENCODERS = {
    "The default": "auto",
    "granite-embedding-107m-multilingual": GRANITE,
    "Both, as two views": ["auto", GRANITE],
    "The English encoder": ENGLISH_ENCODER,
}

if __name__ == "__main__":
    chosen = [task for task in every_pair(CORPORA, seed=1) if task.case == "natural"]
    for name in (MULTILINGUAL_ENCODER, GRANITE, ENGLISH_ENCODER):
        load_encoder(name).encode([text for task in chosen for text in task.source + task.target])
    groups = [np.array([task.corpus == corpus for task in chosen]) for corpus in CORPORA]
    peer = measure(peers, chosen)["encoder"]
    rows = [["The peer", *(f"{peer[each].mean():.1f}" for each in groups), f"{peer.mean():.1f}", "", ""]]
    for name, encoder in ENCODERS.items():
        found = measure(partial(auto, encoder=encoder), chosen)
        scores = [*(found["score"][each].mean() for each in groups), found["score"].mean()]
        worst, calibration = (found["score"] - peer).min(), found["calibration"].mean()
        rows.append([name, *(f"{each:.1f}" for each in scores), f"{worst:+.1f}", f"{calibration:.1f}"])
    print_table(["Encoder", *(f"`{each}`" for each in CORPORA), "All", "Worst margin", "Calibration error"], rows)
