"""corpora/convert.py, on small files laid out as the downloads are."""

import runpy
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from textda import TextdaError
from textda.data.readers import read_rows
from textda.data.splits import load_split
from textda.locations import builtin_folder

SCRIPT = builtin_folder("corpora") / "convert.py"


@pytest.fixture
def convert(tmp_path, monkeypatch):
    def run(corpus, files):
        for name, text in files.items():
            (tmp_path / "download" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "download" / name).write_text(text, "utf-8")
        monkeypatch.setattr(sys, "argv", ["convert.py", corpus, str(tmp_path / "download"), str(tmp_path / "out")])
        runpy.run_path(str(SCRIPT), run_name="__main__")
        return tmp_path / "out"

    return run


def test_corel(convert):
    files = {
        f"img/{group}_{name}.txt": "\n".join(str(1000 * group + at) for at in range(2 * int(name[-2:])))
        for group in range(11, 19)
        for name in ("color36", "texture51")
    }
    out = convert("corel", files)
    columns = next(read_rows(out / "corel.csv")).columns
    assert (columns["color2"][:2], columns["texture1"][:2]) == (["11001.0", "11037.0"], ["11000.0", "11051.0"])
    source = load_split("11_15_to_12_16", data=out).source
    assert (source.inputs.shape, source.labels.tolist()) == ((4, 87), ["1", "1", "2", "2"])


def test_wifi_keeps_one_floor_and_the_access_points_heard_there(convert):
    texts = {"crd": "1.5,2,3\n9,9,5\n4,5,3\n", "rss": "-60,100,100\n-1,-1,-1\n100,100,-90\n"}
    files = {f"db/{month:02}/trn01{kind}.csv": text for month in (1, 6, 12, 18) for kind, text in texts.items()}
    target = load_split("month1_to_month12", data=convert("wifi", files)).target
    np.testing.assert_array_equal(target.inputs, [[41, 0], [0, 11]])
    np.testing.assert_array_equal(target.labels, [[1.5, 2], [4, 5]])


def test_amazon(convert):
    files = {
        f"sorted_data_acl/{domain}/{label}.review": f"<review><review_text>\n{label} {domain}\n</review_text></review>"
        for domain in ("books", "kitchen_&_housewares")
        for label in ("positive", "negative", "unlabeled")
    }
    source = load_split("books_to_kitchen", data=convert("amazon", files)).source
    assert (source.inputs, source.labels.tolist()) == (["negative books", "positive books"], ["negative", "positive"])


def test_news_and_blogs(convert):
    files = {
        f"data/{name}": f"1.2\t1,2\t7\tDear {name}\n0.0\t0\t8\tSo so\n-2\t-2\t9\tyo {name}\n"
        for name in ("news", "blog")
    }
    columns = next(read_rows(convert("news_blogs", files) / "news_blog_formality.jsonl.gz")).columns
    assert columns["text"] == ["Dear news", "yo news", "Dear blog", "yo blog"]
    assert columns["label"] == ["formal", "informal"] * 2


def test_newsgroups(convert, monkeypatch):
    posts = SimpleNamespace(data=["a", "b"], target=[1, 0], target_names=["rec.autos", "sci.med"])
    monkeypatch.setattr("sklearn.datasets.fetch_20newsgroups", lambda **options: posts)
    columns = next(read_rows(convert("newsgroups", {}) / "20newsgroups.jsonl.gz")).columns
    assert columns == {"text": ["a", "b"], "label": ["sci.med", "rec.autos"]}


def converted(convert, corpus, files):
    columns = next(read_rows(convert(corpus, files) / f"{corpus}.jsonl.gz")).columns
    return list(zip(columns["text"], columns["label"], columns["domain"], strict=True))


def test_airline_complaints_are_repaired_and_name_no_user(convert):
    tweets = (
        "negativereason,airline,text\n"
        "Cancelled Flight,Delta,@JetBlue @ann it was Cancelled Flightled\n"
        "Bad Flight,US Airways,no chocoLate Flight. Write to a.b@example.com\n"
        "Can't Tell,United,hm\n,United,thanks\nLate Flight,Virgin America,late\n"
    )
    assert converted(convert, "airline_complaints", {"Tweets.csv": tweets}) == [
        ("@JetBlue @user it was cancelled", "Cancelled Flight", "jetblue"),
        ("no chocolate. Write to @user", "Bad Flight", "us_airways"),
    ]


def test_crisis_relevance_drops_repeats_and_contradictions(convert):
    rows = [("smoke, fire", "on"), ("smoke, fire", "on"), ("wow", "on"), ("wow", "off"), (" ", "off")]
    text = "tweet id, tweet, label\n" + "".join(f"'1',\"{tweet}\",{label}-topic\n" for tweet, label in rows)
    found = converted(convert, "crisis_relevance", {"T6/2013_West_Texas_Explosion-ontopic_offtopic.csv": text})
    assert found == [("smoke, fire", "on-topic", "west_texas_explosion")]


def test_crisis_types_keeps_labelled_tweets_of_its_events(convert):
    text = (
        "Tweet ID, Tweet Text, Information Source, Information Type, Informativeness\n"
        '"1","Leave now",Media,Caution and advice,Related and informative\n'
        '"2","Lunch",Not labeled,Not labeled,Not related\n'
    )
    files = {f"T26/{event}-tweets_labeled.csv": text for event in ("2012_Colorado_wildfires", "2012_Italy_earthquakes")}
    assert converted(convert, "crisis_types", files) == [("Leave now", "Caution and advice", "colorado_wildfires")]


def test_intents_of_both_collections_get_shared_names(convert):
    files = {
        "data_full.json": '{"oos_val": [["why", "oos"]], "val": [["get me a car", "uber"]]}',
        "HWU64/test/seq.in": "call a cab\nmake coffee\n",
        "HWU64/test/label": "transport_taxi\niot_coffee\n",
        "HWU64/train_5/seq.in": "a file for few-shot trials\n",
    }
    expected = [("get me a car", "taxi", "clinc150"), ("call a cab", "taxi", "hwu64")]
    assert converted(convert, "intents", files) == expected


def test_zh_reviews(convert):
    files = {"online_shopping_10_cats.csv": "cat,label,review\n书籍,1,好书\n酒店,0,太吵\n蒙牛,1,好喝\n"}
    assert converted(convert, "zh_reviews", files) == [("好书", "positive", "books"), ("太吵", "negative", "hotels")]


def test_a_wrong_folder_is_named(convert):
    with pytest.raises(SystemExit, match=r"no file 11_color36\.txt"):
        convert("corel", {"other.txt": ""})


def test_missing_data_lead_to_the_script(tmp_path):
    with pytest.raises(TextdaError) as error:
        load_split("month1_to_month6", data=tmp_path)
    assert f"{SCRIPT} wifi " in str(error.value)
