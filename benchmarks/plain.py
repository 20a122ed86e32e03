"""The peer of `textda adapt` and `textda predict`: a plain scikit-learn script that does not adapt.

python benchmarks/plain.py fit SOURCE.csv TARGET.csv OUT.csv [MODEL]
python benchmarks/plain.py predict MODEL INPUT.csv OUT.csv
"""

import csv
import pickle
import sys
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import LinearSVC


def read(path: str) -> list[list[str]]:
    csv.field_size_limit(2**31 - 1)
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))[1:]


def label(model: Pipeline, target: str, out: str) -> None:
    texts = [row[0] for row in read(target)]
    with Path(out).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("text", "predicted_label"), *zip(texts, model.predict(texts), strict=True)])


def pipeline() -> Pipeline:
    return make_pipeline(TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, min_df=2), LinearSVC())


def fit(source: str, target: str, out: str, saved: str | None = None) -> None:
    model = pipeline()
    label(model.fit(*zip(*read(source), strict=True)), target, out)
    if saved:
        Path(saved).write_bytes(pickle.dumps(model))


def predict(saved: str, target: str, out: str) -> None:
    label(pickle.loads(Path(saved).read_bytes()), target, out)


if __name__ == "__main__":
    {"fit": fit, "predict": predict}[sys.argv[1]](*sys.argv[2:])
