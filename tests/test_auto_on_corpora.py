"""Guards on `auto` with real corpora. Each fails if the part that it names is switched off."""

import numpy as np
import pytest

from textda import AdaptiveTextClassifier
from textda.data.splits import load_split


def score(split, size=None, **parameters):
    rows = [np.random.default_rng(0).permutation(len(side))[:size] for side in (split.source, split.target)]
    source, target = (
        np.array(side.inputs, dtype=object)[r] for side, r in zip((split.source, split.target), rows, strict=True)
    )
    predicted = AdaptiveTextClassifier(**parameters).fit_predict(source, split.source.labels[rows[0]], target)
    return np.mean(predicted == split.target.labels[rows[1]])


def test_the_rounds_gain_on_reuters(real_data):
    split = load_split("orgs_vs_people")
    full, no_rounds, svm = score(split), score(split, settings={"n_rounds": 0}), score(split, method="svm")
    assert full > svm + 0.14 and full > no_rounds + 0.06


def test_the_encoder_and_the_offset_gain_on_crisis_tweets(real_data, default_encoder):
    split, encoder = load_split("crisis_relevance:boston_to_queensland"), default_encoder.name
    full, probe = score(split, 400, encoder=encoder), score(split, 400, encoder=encoder, method="probe")
    assert full > max(probe, score(split, 400)) + 0.05
    assert score(split, 400) > score(split, 400, settings={"quantifier": "em"}) + 0.05


@pytest.mark.parametrize("size", [600, 3_000])
def test_mmde_saves_the_encoder_from_collapsing_between_far_events(real_data, default_encoder, monkeypatch, size):
    split = load_split("crisis_relevance:queensland_to_boston")
    assert score(split, size, encoder=default_encoder.name) > 0.8
    monkeypatch.setattr("textda.learners.auto.views.dense.aligned_basis", lambda *_: None)
    assert score(split, size, encoder=default_encoder.name) < 0.7


@pytest.mark.parametrize("with_encoder", [False, True])
def test_a_target_in_another_script_gets_chance_confidence(real_data, with_encoder, request):
    source, target = (
        load_split("se_sentiment:stackoverflow_to_github").source,
        load_split("zh_reviews:fruit_to_shampoo").target,
    )
    model = AdaptiveTextClassifier(encoder=request.getfixturevalue("default_encoder").name if with_encoder else None)
    confidence = model.fit_predict_proba(source.inputs[:300], source.labels[:300], target.inputs[:200]).max(axis=1)
    assert confidence.mean() < 0.45  # chance is a third
