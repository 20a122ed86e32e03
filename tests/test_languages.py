"""Other languages, HTML and long texts. The sentences are model-written."""

# ruff: noqa: F811 - fixtures are imported

from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from report_pages import Parsed
from test_cli import read, run, write  # noqa: F401
from tiny_encoder import write_encoder

from textda import AdaptiveTextClassifier, load
from textda.features.encoders.defaults import ENGLISH_ENCODER, MULTILINGUAL_ENCODER, choose_encoder
from textda.features.languages import language_of
from textda.features.markup import visible_texts

THINGS = ["hotel", "room", "breakfast", "service", "pool", "view"]
PRAISE, BLAME = ["wonderful", "excellent", "lovely"], ["terrible", "awful", "dirty"]
SOURCE = [f"I think that the {thing} was {word}" for word in PRAISE + BLAME for thing in THINGS]
LABELS = ["positive"] * 18 + ["negative"] * 18
ENGLISH = [f"We found their {thing} really {word}" for word in PRAISE + BLAME for thing in THINGS]
GERMAN = [
    f"Wir fanden {thing} wirklich {word}, und das sagen wir auch unseren Freunden"
    for word in ("wunderbar", "ausgezeichnet", "herrlich", "schrecklich", "furchtbar", "schmutzig")
    for thing in ("das Hotel", "das Zimmer", "das Frühstück", "die Bedienung", "das Schwimmbad", "die Aussicht")
]
THAI = "บริการแย่มาก ห้องสกปรก service terrible"
MAIL = """<!DOCTYPE html><html><head><title>Your message</title><style>{style}</style></head><body>
<div style="display:none">Preview of our newsletter</div><table><tr><td><p>{text}</p></td></tr></table></body></html>"""


def as_mail(text):
    return MAIL.format(style="td { font-family: Arial; padding: 0 }" * 50, text=text)


@pytest.fixture
def folder(tmp_path):
    words = dict.fromkeys(PRAISE, "up") | dict.fromkeys(BLAME, "down") | dict.fromkeys([*THINGS, "filler"], "thing")
    return write_encoder(tmp_path / "encoder", words)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (GERMAN[0], "de"),
        (THAI, "th"),
        ("质量很好", "zh"),
        ("שלום לכולם", "he"),
        (ENGLISH[0], "en"),
        ("ok 😀", None),
        ("", None),
    ],
)
def test_languages_are_identified(text, code):
    assert language_of(text) == language_of(f"{text}\x00\x85\ud83d\ufffe") == code


@given(st.text(st.characters(), max_size=60), st.booleans())
def test_any_text_can_be_identified_and_read(text, is_html):
    assert isinstance(language_of(text), str | None)
    assert isinstance(visible_texts([f"<p>{text}</p>" if is_html else text])[0], str)


@pytest.mark.parametrize(
    ("source", "target", "is_multilingual"),
    [
        ({"en": 99}, {"en": 90, None: 10}, False),
        ({"en": 99}, {"en": 97, "th": 3}, False),
        ({"en": 8}, {"en": 4, "th": 1}, False),
        ({"en": 99}, {}, False),
        ({"en": 99}, {"en": 90, "de": 10}, True),
        ({"en": 99}, {"th": 1}, True),
        ({"fr": 99}, {"en": 99}, True),
    ],
)
def test_the_choice_looks_at_both_sides(monkeypatch, source, target, is_multilingual):
    monkeypatch.delenv("TEXTDA_ENCODER")
    name, reason = choose_encoder({"source": Counter(source), "target": Counter(target)})
    assert name == (MULTILINGUAL_ENCODER if is_multilingual else ENGLISH_ENCODER)
    assert ("is not in English (" in reason) == is_multilingual


def test_the_default_reads_another_language_says_why_and_keeps_its_choice(run, multilingual_encoder, monkeypatch):
    monkeypatch.delenv("TEXTDA_ENCODER")
    write("source.csv", [{"text": text, "label": label} for text, label in zip(SOURCE, LABELS, strict=True)])
    write("target.csv", [{"text": text} for text in GERMAN])
    message = run("adapt", "source.csv", "target.csv", "-o", "out.csv", "--save", "m", "--report", "r.html").err
    for said in (message, Parsed(Path("r.html")).text):
        assert f"{MULTILINGUAL_ENCODER}, since 100% of the target is not in English (German)" in said
        assert "cannot read" not in said and "multilingual one" not in said
    assert np.mean([row["predicted_label"] == label for row, label in zip(read("out.csv"), LABELS, strict=True)]) > 0.9
    model = load("m")
    assert model.encoder_ == MULTILINGUAL_ENCODER
    assert model.unreadable([THAI, ENGLISH[0], "አገልግሎቱ በጣም መጥፎ ነበር"]).tolist() == [False, False, True]


@pytest.mark.parametrize(("method", "with_encoder"), [("auto", True), ("auto", False), ("svm", False), ("probe", True)])
def test_an_unreadable_text_gets_chance_confidence_and_is_counted(run, folder, method, with_encoder):
    write("source.csv", [{"text": text, "label": label} for text, label in zip(SOURCE, LABELS, strict=True)][8:])
    write("target.csv", [{"text": text} for text in [THAI, GERMAN[0], *ENGLISH]])
    options = "--method", method, "--encoder", folder if with_encoder else "none", "--save", "m"
    for command in (("adapt", "source.csv", "target.csv", *options), ("predict", "m", "target.csv")):
        assert "cannot read the language of 2 documents" in run(*command, "-o", "out.csv").err
        confidences = [float(row["confidence"]) for row in read("out.csv")]
        assert max(confidences[:2]) < 0.52 < np.median(confidences[2:])


def test_a_language_is_readable_if_labelled_texts_or_the_encoder_teach_it(folder, tmp_path):
    def model(source=SOURCE, given=None, encoder=folder):
        return AdaptiveTextClassifier(encoder=encoder).fit(source, LABELS, GERMAN, given)

    blind = model()
    assert blind.unreadable(GERMAN).all() and blind.expected_accuracy_ == pytest.approx(0.5)
    words = dict.fromkeys(" ".join(GERMAN).replace(",", "").split(), 0)
    taught = model(GERMAN), model(given=LABELS), model(encoder=write_encoder(tmp_path / "german", words))
    assert not any(each.unreadable(GERMAN).any() for each in taught)


@pytest.mark.parametrize(
    ("text", "visible"),
    [
        (as_mail("Fish &amp; chips"), "Fish & chips"),
        ("<P>un<B>happy</B></P><p>today</p><script>go()</script><!-- note -->", "unhappy today"),
        ("one<br />two<ul><li>three<li>four</ul>", "one two three four"),
        ("if a<b and c>d, write to <me@example.com>", None),
        ("How do I centre a <div> in List<String>?", None),
    ],
)
def test_html_is_read_as_its_visible_words_and_other_text_as_it_is(text, visible):
    assert visible_texts([text]) == [visible or text]


@pytest.mark.parametrize("method", ["auto", "probe"])
def test_markup_changes_no_result_and_stays_in_the_output(run, folder, method):
    write("source.csv", [{"text": text, "label": label} for text, label in zip(SOURCE, LABELS, strict=True)])
    outputs = []
    for form in (str, as_mail):
        write("target.csv", [{"text": form(text)} for text in ENGLISH])
        options = "--encoder", folder, "--method", method, "--details", "--report", "r.html", "--save", "m"
        messages = run("adapt", "source.csv", "target.csv", "-o", "a.csv", *options).err
        messages += run("predict", "m", "target.csv", "-o", "p.csv", "--details").err
        assert [row["text"] for row in read("p.csv")] == list(map(form, ENGLISH)) and read("a.csv") == read("p.csv")
        outputs.append([messages, [row | {"text": ""} for row in read("a.csv")], load("m").explain(form(ENGLISH[0]))])
    assert outputs[0] == outputs[1]


def test_a_class_that_shows_only_in_the_middle_of_a_long_text_is_seen(folder):
    rng = np.random.default_rng(0)

    def documents(words):
        padding = (" ".join(rng.choice([*THINGS, "filler"], 300)) for _ in range(999))
        return [f"{next(padding)} {f'{word} ' * 20}{next(padding)}" for word in words for _ in range(20)]

    labels = ["positive"] * 20 + ["negative"] * 20
    source, target = (documents([PRAISE[at], BLAME[at]]) for at in (0, 1))
    assert np.mean(AdaptiveTextClassifier(encoder=folder).fit_predict(source, labels, target) == labels) > 0.9
