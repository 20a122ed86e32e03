"""Workbooks, folders, Parquet and datasets."""

import openpyxl
import pytest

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
