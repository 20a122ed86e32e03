"""Learn from English Amazon reviews and label Chinese ones, which needs both corpora in TEXTDA_DATA.

python benchmarks/languages.py
"""

import numpy as np
from tasks import pool

from textda import AdaptiveTextClassifier
from textda.data.splits import load_split
from textda.features.encoders.encoder import DEFAULT_ENCODER

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SIZE = 600

if __name__ == "__main__":
    source, labels = zip(*pool(load_split("amazon:electronics_to_books").source, SIZE), strict=True)
    print("| Target | Method | Encoder | Accuracy | Mean confidence |\n|---|---|---|--:|--:|")
    for domain in ("tablets", "hotels"):
        target, answers = zip(*pool(load_split(f"zh_reviews:books_to_{domain}").target, SIZE), strict=True)
        for method, encoder in (("auto", DEFAULT_ENCODER), ("probe", MULTILINGUAL), ("auto", MULTILINGUAL)):
            model = AdaptiveTextClassifier(method, encoder)
            probabilities = model.fit_predict_proba(source, labels, target)
            accuracy = np.mean(model.classes_[probabilities.argmax(axis=1)] == np.array(answers))
            print(f"| {domain} | {method} | {encoder} | {accuracy:.3f} | {probabilities.max(axis=1).mean():.3f} |")
