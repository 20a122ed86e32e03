"""Workbooks, folders, Parquet and datasets."""

import datetime

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from textda.data.documents import read_documents
from textda.errors import TextdaError


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


def test_sheet_with_title_gaps_and_numeric_labels(tmp_path):
    rows = [["Survey"], [], [None, "Text", "Label"], [None, "a_x000D_b", 1], [], [None, None, 2.0], [None, 42, 7]]
    book = workbook(tmp_path / "a.XLSX", About=[["Read me"]], Data=rows)
    book["Data"]["C7"].number_format = "000"
    book.save(tmp_path / "a.XLSX")
    documents = read_documents(tmp_path / "a.XLSX")
    assert (documents.texts, documents.labels) == (["a\rb", "", "42"], ["1", "2", "007"])
    assert list(documents.rows[0].columns) == ["Text", "Label"]


def test_formula_without_a_saved_value_is_its_text(tmp_path):
    workbook(tmp_path / "a.xlsx", Data=[["text"], ["=) nice"], ["plain"], [], ["=1+1"]])
    assert read_documents(tmp_path / "a.xlsx").texts == ["=) nice", "plain", "=1+1"]


def test_one_of_several_sheets_must_be_named(tmp_path):
    workbook(tmp_path / "a.xlsx", News=[["text"], ["one"]], Blogs=[["text"], ["two"]])
    with pytest.raises(TextdaError, match=r"a\.xlsx#News"):
        read_documents(tmp_path / "a.xlsx")
    assert read_documents(f"{tmp_path}/a.xlsx#blogs").texts == ["two"]
    with pytest.raises(TextdaError, match="Did you mean 'Blogs'"):
        read_documents(f"{tmp_path}/a.xlsx#blog")


def test_folder_of_classes(tmp_path):
    files = {"food/1.txt": "café".encode("cp1252"), "sport/old/2": b"goal", "sport/3.txt": b"", "sport/a.pdf": b"%PDF"}
    hidden = {".git/config": b"x", "food/.DS_Store": b"\0", "food/Thumbs.db": b"\0"}
    for name, content in (files | hidden).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    (tmp_path / "sport/loop").symlink_to(tmp_path)
    documents = read_documents(tmp_path)
    assert (documents.texts, documents.labels) == (["café", "", "goal"], ["food", "sport", "sport"])
    assert documents.rows[0].columns["file"] == ["food/1.txt", "sport/3.txt", "sport/old/2"]
    assert "read 1 file as cp125" in documents.notes[0]
    assert "a.pdf" in documents.notes[1]


def test_folder_of_tables_is_not_taken_for_documents(tmp_path):
    (tmp_path / "a.csv").write_text("text\none\n")
    with pytest.raises(TextdaError, match=r"\*\.csv"):
        read_documents(tmp_path)


def test_sheet_without_a_header(tmp_path):
    workbook(tmp_path / "a.xlsx", Data=[[None, 1, "first text"], [None, 2, "second text"]])
    documents = read_documents(tmp_path / "a.xlsx", header=False)
    assert (documents.texts, documents.labels) == (["first text", "second text"], ["1", "2"])


def test_shared_strings_that_look_like_escapes(tmp_path):
    texts = ["a_x000D_b", "a\rb", "Due_x0020_Date", "x005F_"]
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["text", *texts])
    assert read_documents(tmp_path / "a.xlsx").texts == texts


def test_partitioned_parquet_with_markers(tmp_path):
    table = pa.table({"text": ["a", "b", "c"], "label": ["007", "CI/CD", None]})
    pq.write_to_dataset(table, tmp_path, partition_cols=["label"])
    for marker in ("_SUCCESS", "_committed_1", ".part.crc"):
        (tmp_path / marker).write_text("x")
    documents = read_documents(tmp_path)
    assert dict(zip(documents.texts, documents.labels, strict=True)) == {"a": "007", "b": "CI/CD", "c": None}
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(TextdaError, match="Delta table"):
        read_documents(tmp_path)


@pytest.mark.parametrize("name", ["part.{}.parquet", "000{}_0"])
def test_parquet_parts_are_read_in_numeric_order(tmp_path, name):
    for number in (2, 10):
        pq.write_table(pa.table({"text": [str(number)]}), tmp_path / name.format(number))
    assert read_documents(tmp_path).texts == ["2", "10"]


@pytest.mark.parametrize(("suffix", "content"), [(".csv", "text\n{}\n"), (".json", '{{"text": "{}"}}\n')])
def test_spark_folder_of_text_parts(tmp_path, suffix, content):
    for label in "xy":
        (tmp_path / f"label={label}").mkdir()
        (tmp_path / f"label={label}" / f"part-00000-c000{suffix}").write_text(content.format(label * 2))
    (tmp_path / "_SUCCESS").touch()
    documents = read_documents(tmp_path)
    assert (documents.texts, documents.labels) == (["xx", "yy"], ["x", "y"])


def test_times_after_the_year_9999(tmp_path):
    far = pa.array([253_402_300_800_000], pa.timestamp("ms"))
    pq.write_table(pa.table({"text": ["a"], "until": far}), tmp_path / "a.parquet")
    assert read_documents(tmp_path / "a.parquet").rows[0].columns["until"][0].startswith("10000-01-01")
    last = datetime.datetime(9999, 12, 31)
    pq.write_table(pa.table({"text": ["a"], "until": [last]}), tmp_path / "spark.parquet", flavor="spark")
    assert read_documents(tmp_path / "spark.parquet").rows[0].columns["until"] == [last]


@pytest.fixture
def datasets(monkeypatch, tmp_path):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    return datasets


def test_class_labels_are_read_by_name(datasets, tmp_path):
    features = datasets.Features(text=datasets.Value("string"), label=datasets.ClassLabel(names=["food", "sport"]))
    train = datasets.Dataset.from_dict({"text": ["a", "b", "c"], "label": [1, 0, -1]}, features=features)
    train.save_to_disk(tmp_path / "one")
    datasets.DatasetDict(test=train.select([1]), train=train).save_to_disk(tmp_path / "two")
    (tmp_path / "repository").mkdir()
    train.to_parquet(tmp_path / "repository/train.parquet")
    for name in ("one", "two", "repository/train.parquet"):
        assert read_documents(tmp_path / name).labels == ["sport", "food", None]
    assert read_documents(f"hf:{tmp_path}/repository:train").labels == ["sport", "food", None]
    assert read_documents(f"{tmp_path}/two#test").texts == ["b"]
    with pytest.raises(TextdaError, match="Did you mean 'test'"):
        read_documents(f"{tmp_path}/two#tset")


def test_mistyped_path_is_not_sent_to_the_hub(datasets, monkeypatch):
    monkeypatch.setattr(datasets, "load_dataset", lambda *args, **kwargs: pytest.fail("asked the hub"))
    with pytest.raises(TextdaError, match="write hf:private/notes"):
        read_documents("private/notes")


def test_a_hub_name_never_means_a_local_folder(datasets, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "owner/name").mkdir(parents=True)
    (tmp_path / "owner/name/train.csv").write_text("text\nlocal\n")
    with pytest.raises(TextdaError, match="Couldn't reach"):
        read_documents("hf:owner/name")


@pytest.mark.parametrize("labels", [["NA", "007", "None"], ["007", "7", "1.10"]])
def test_a_csv_dataset_keeps_its_labels_and_only_one_split_is_loaded(datasets, tmp_path, labels):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/train.csv").write_text("text,label\n" + "".join(f"null,{label}\n" for label in [*labels, ""]))
    (tmp_path / "data/test.csv").write_bytes(b'other\n"\xff')  # loading this split would fail
    documents = read_documents(f"hf:{tmp_path}/data")
    assert (documents.texts, documents.labels) == (["null"] * 4, [*labels, None])
    assert "'train' only" in documents.notes[0]


def test_a_dataset_card_gives_the_class_names(datasets, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/train.csv").write_text("text,label\nNA,1\nb,0\n")
    features = "[{name: text, dtype: string}, {name: label, dtype: {class_label: {names: [food, sport]}}}]"
    (tmp_path / "data/README.md").write_text(f"---\ndataset_info:\n  features: {features}\n---\n")
    documents = read_documents(f"hf:{tmp_path}/data")
    assert (documents.texts, documents.labels) == (["NA", "b"], ["sport", "food"])
