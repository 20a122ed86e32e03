"""TOML corpora, hierarchical splits and Reuters-21578."""

# ruff: noqa: F811 - fixtures are imported

import json
import zipfile
from collections import Counter

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from experiment_files import (
    folder,  # noqa: F401
    reuters_archive,
    reuters_story,
    text_corpus,
    write,
    write_csv,
)
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import zscore

from textda.data.corpora.catalog import builtin_corpora, find_tasks
from textda.data.corpora.corpus import Hierarchy
from textda.data.corpora.corpus_reader import CorpusReader
from textda.data.corpora.examples import Examples
from textda.data.corpora.hierarchy import split_hierarchy
from textda.data.corpora.reuters import read_reuters
from textda.data.corpora.split_files import write_splits
from textda.data.splits import load_split, make_split
from textda.errors import TextdaError

STORIES = [
    reuters_story(1, "oil &lt;OPEC> caf\xe9", orgs=["opec"], places=["usa"]),
    reuters_story(2, "loans", orgs=["imf"]),
    reuters_story(3, "LOANS ", title="AGAIN", orgs=["imf"]),
    reuters_story(4, "both sides", orgs=["imf", "opec"]),
    reuters_story(5, "", orgs=["imf"]),
    reuters_story(6, "rates", people=["volcker"], places=["uk"]),
    reuters_story(7, "speech", people=["reagan"]),
    reuters_story(8, "meeting", people=["reagan"], orgs=["imf"]),
    reuters_story(9, "trade", places=["usa", "japan"]),
    *(reuters_story(10 + n, f"local {n}", places=[["uk", "japan"][n % 2]]) for n in range(10)),
]
TWO_FILES = '[domains]\na = { file = "a.csv" }\nb = { file = "b.csv" }\n'


@pytest.fixture
def archive(tmp_path):
    (tmp_path / "small.tar.gz").write_bytes(reuters_archive(STORIES))
    return tmp_path / "small.tar.gz"


def test_reuters_reads_alike_from_a_tar_a_zip_and_a_folder(archive, tmp_path):
    with zipfile.ZipFile(tmp_path / "uci.zip", "w") as outer:
        outer.write(archive, "reuters21578.tar.gz")
    (tmp_path / "reut2-000.sgm").write_text("".join(STORIES), encoding="latin-1")
    columns = read_reuters(archive)
    assert columns == read_reuters(tmp_path / "uci.zip") == read_reuters(tmp_path)
    assert (columns["body"][0], columns["orgs"][3]) == ("oil <OPEC> café", ["imf", "opec"])
    assert len(load_split("orgs_vs_people", data=tmp_path).source) == 2
    archive.write_bytes(archive.read_bytes()[:200])
    with pytest.raises(TextdaError, match="not a whole"):
        read_reuters(archive)


def test_reuters_rules(archive):
    split = load_split("orgs_vs_people", data=archive)
    assert sorted([*split.source.ids, *split.target.ids]) == ["1", "2", "6", "7"]
    assert split.dropped == {
        "repeat of another story": 1,
        "subcategories on both sides": 1,
        "no text": 1,
        "in several of the task's categories": 1,
        "in none of the task's categories": 11,
    }
    for side in load_split("orgs_vs_places", data=archive).sides.values():
        places = side.ids[side.labels == "places"]
        assert min(map(int, places)) >= 10  # neither usa, nor a story that also has a person
        assert len(places) == sum(side.labels == "orgs")


def test_split_files_repeat_for_a_seed_and_match_their_manifest(archive, tmp_path):
    def files(name, seed):
        write_splits("reuters", tmp_path / name, seed, archive)
        return {path.relative_to(tmp_path / name).as_posix(): path.read_text() for path in tmp_path.glob(f"{name}/*/*")}

    first = files("a", 0)
    assert first == files("b", 0)
    assert first["orgs_vs_places/source.jsonl"] != files("c", 1)["orgs_vs_places/source.jsonl"]
    manifest = json.loads(first["orgs_vs_places/manifest.json"])
    rows = list(map(json.loads, first["orgs_vs_places/target.jsonl"].splitlines()))
    assert manifest["format_version"] == 1
    assert manifest["target"]["classes"] == Counter(row["label"] for row in rows)
    kept = manifest["source"]["documents"] + manifest["target"]["documents"]
    assert kept + sum(manifest["dropped"].values()) == len(STORIES)


tag_sets = st.dictionaries(st.sampled_from("ab"), st.lists(st.sampled_from("123456"), min_size=1, max_size=2))


@given(st.lists(st.tuples(tag_sets, st.integers(5, 60)), max_size=60), st.integers(0, 99))
def test_sides_share_no_subcategory_and_no_story(rows, seed):
    rows = [({"a": ["7"]}, 1), ({"a": ["8"]}, 2), ({"b": ["7"]}, 3), ({"b": ["8"]}, 4), *rows]
    tags, stories = map(list, zip(*rows, strict=True))
    examples = Examples(stories, np.array([""] * len(rows), dtype=object), np.arange(len(rows)))
    try:
        split = split_hierarchy("t", examples, tags, stories, Hierarchy(category_columns=["a", "b"]), [], seed)
    except TextdaError:
        assume(False)
    source, target = (
        {(label, name) for row, label in zip(side.ids, side.labels, strict=True) for name in tags[row][label]}
        for side in split.sides.values()
    )
    assert not source & target
    assert {label for label, _ in source} == {label for label, _ in target} == {"a", "b"}
    kept = split.source.inputs + split.target.inputs
    assert len(set(kept)) == len(kept) == len(rows) - sum(split.dropped.values())


@pytest.mark.parametrize("rules", ['category = "team"\nsubcategory = "path"', 'subcategory = "path"\nseparator = "/"'])
def test_a_users_hierarchy(folder, rules):
    rows = [[f"HEAD: story {n}", team, f"{team}/{n % 4}"] for n, team in enumerate("a" * 8 + "b" * 8)]
    write_csv(folder / "rows.csv", ["Text", "team", "path"], rows)
    split = load_split(
        write(folder / "c.toml", f'[data]\nfile = "rows.csv"\nremove = ["HEAD: "]\n[hierarchy]\n{rules}')
    )
    for side in split.sides.values():
        assert Counter(side.labels) == {"a": 4, "b": 4}
        assert side.inputs == [f"story {int(number) - 1}" for number in side.ids]
    write_csv(folder / "rows.csv", ["text", "team", "path"], [*rows, ["lone", "c", "c/1"]])
    with pytest.raises(TextdaError, match="'c' cannot be split"):
        load_split("c.toml")


def test_named_domains_drop_leaks_and_unlabelled_rows_and_share_spellings(folder):
    write_csv(folder / "a.csv", ["text", "label"], [["one", "Sport"], ["two", "007"], ["three", ""]])
    write_csv(folder / "b.csv", ["text", "label"], [["ONE ", "sport"], ["four", "sport "], ["five", "007"]])
    split = load_split(write(folder / "c.toml", TWO_FILES) + ":a_to_b")
    assert (split.target.inputs, list(split.target.labels)) == (["four", "five"], ["Sport", "007"])
    assert split.dropped == {"no label": 1, "target text that is also in the source": 1}


def test_numeric_columns_are_aligned_by_name_and_never_include_the_answer(folder):
    write_csv(folder / "a.csv", ["id", "p", "q", "x", "y"], [[7, -100, 100, 1, 2], [8, -50, -60, 3, 4]])
    write_csv(folder / "b.csv", ["y", "q", "x", "p"], [[6, -70, 5, 100]])
    settings = '[data]\nfeatures = "*"\ntargets = ["x", "y"]\n[preprocess]\noffset = 101\nabsent = 100\n'
    split = load_split(write(folder / "c.toml", settings + TWO_FILES) + ":a_to_b")
    assert (split.source.inputs.tolist(), split.target.inputs.tolist()) == ([[1, 0], [51, 41]], [[0, 31]])
    assert split.target.labels.tolist() == [[5, 6]]


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (["unit_length"], lambda a, b: b / np.linalg.norm(b, axis=1, keepdims=True)),
        (["unit_sum", "standardise_each"], lambda a, b: zscore(b / b.sum(axis=1, keepdims=True))),
        (["standardise_both"], lambda a, b: zscore(np.vstack([a, b]))[len(a) :]),
    ],
)
def test_preprocessing_of_a_transposed_sparse_mat_file(folder, steps, expected):
    a, b = np.random.default_rng(0).random((2, 4, 3))
    labels = scipy.sparse.csc_matrix([[1.0], [-1], [1], [-1]])
    scipy.io.savemat(folder / "m.mat", {"A": scipy.sparse.csc_matrix(a.T), "B": b.T, "Y": labels})
    text = f'[data]\nfile = "m.mat"\ntranspose = true\nlabel = "Y"\n[preprocess]\nsteps = {steps}\n[domains]\n'
    write(folder / "c.toml", text + 'a.features = "A"\nb.features = "B"')
    split = load_split("c.toml:a_to_b")
    np.testing.assert_allclose(split.target.inputs, expected(a, b))
    assert list(split.source.labels) == ["1", "-1", "1", "-1"]
    write_splits("c.toml", folder / "out")
    np.testing.assert_array_equal(np.load(folder / "out/a_to_b/target.npz")["features"], split.target.inputs)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"X": np.array([{}, {}]), "label": [0, 1]}, "plain arrays"),
        ({"X": [[1.0], [np.nan]], "label": [0, 1]}, "missing or infinite"),
        ({"X": np.ones((3, 2)), "label": [0, 1]}, "transpose"),
        ({"X": np.ones((2, 3)), "label": [0, 1]}, "3 features and its target 2"),
        ({"X": np.ones((2, 2)), "labels": [0, 1]}, "Did you mean 'labels'"),
        ({"X": np.ones((2, 2)), "label": [1, 1]}, "only one class"),
        ({"X": np.ones((2, 2)), "label": ["p", "q"]}, "share no label"),
    ],
)
def test_bad_arrays(folder, arrays, message):
    np.savez(folder / "a.npz", **arrays)
    np.savez(folder / "b.npz", X=np.eye(2), label=[0, 1])
    write(folder / "c.toml", 'data.features = "X"\n' + TWO_FILES.replace("csv", "npz"))
    with pytest.raises(TextdaError, match=message):
        load_split("c.toml:a_to_b")


@pytest.mark.parametrize(
    ("addition", "message"),
    [
        ("[protocl]", "Did you mean 'protocol'"),
        ('[data]\nlable = "x"', "data: Unknown key 'lable'. Did you mean 'label'"),
        ('[preprocess]\nsteps = "unit_lenght"', "Did you mean 'unit_length'"),
        ('[tasks]\nt = { source = "news", target = "blog" }', "Did you mean 'blogs'"),
        ('[tasks]\nt = { source = "news", target = "news" }', "share no row"),
        ('[data]\nwhere = { label = "sprt" }', "Did you mean 'sport'"),
        ('[data]\ntext = ["text", "label"]', "gives the answer away"),
        ('[data]\nlabel = "topic"', "topic"),
        ('[data]\ntext = "body"', "body"),
        ("[protocol]\nfraction = 60", "protocol.fraction"),
        (
            'more = { file = "more.csv" }\n[tasks]\nnews_to_blogs = { source = "more", target = "news" }',
            "Put it beside",
        ),
        ("= 3", "not valid TOML"),
    ],
)
def test_mistakes_are_named(folder, addition, message):
    path = folder / text_corpus(folder)
    write(path, path.read_text() + addition)
    with pytest.raises(TextdaError, match=message):
        load_split("texts.toml:news_to_blogs")


def test_builtin_names(folder):
    corpora = builtin_corpora()
    tasks = [task for corpus in corpora.values() for task in corpus.tasks]
    assert len(tasks) == len(set(tasks))
    assert [len(corpora[name].tasks) for name in ("corel", "office_caltech", "usps_mnist", "wifi")] == [144, 12, 2, 3]
    assert all(corpus.definition.credit for corpus in corpora.values())
    with pytest.raises(TextdaError, match="Did you mean 'orgs_vs_people'"):
        find_tasks("org_vs_people")
    with pytest.raises(TextdaError, match=r"(?s)github.com.*--data"):
        load_split("usps_to_mnist")


def test_real_reuters(real_data):
    reader = CorpusReader(builtin_corpora()["reuters"], real_data)
    table = reader.table(reader.corpus.definition.data)
    assert len(table.examples) == 21_578
    stories = {number: row for row, number in enumerate(table.examples.ids)}
    for task in reader.corpus.tasks:
        split = make_split(reader, task)
        tags, bodies = [], []
        for side in split.sides.values():
            rows = [stories[number] for number in side.ids]
            tags.append(
                {tag for row, label in zip(rows, side.labels, strict=True) for tag in table.columns[label][row]}
            )
            bodies.append({table.columns["body"][row] for row in rows})
            assert min(Counter(side.labels).values()) > 300
        assert not tags[0] & tags[1]
        assert not bodies[0] & bodies[1]
        assert "usa" not in tags[0] | tags[1]


@pytest.mark.parametrize(
    ("task", "sizes"),
    [
        ("dai_orgs_vs_people", (1237, 1208)),
        ("news_to_blogs", (2628, 1715)),
        ("books_to_kitchen", (2000, 2000)),
        ("11_15_to_12_17", (166, 185)),
        ("dslr_to_webcam", (157, 295)),
        ("usps_to_mnist", (1800, 2000)),
        ("month1_to_month12", (5874, 1848)),
    ],
)
def test_real_corpora_have_their_documented_sizes(real_data, task, sizes):
    split = load_split(task, data=real_data)
    assert (len(split.source), len(split.target)) == sizes
