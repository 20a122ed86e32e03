import csv
import datetime
import decimal
import gzip
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textda.data.documents import read_documents
from textda.data.readers import Rows, read_rows
from textda.data.writers import WRITERS, excel
from textda.data.writers.output import check_output, check_table_format, table_writer
from textda.errors import TextdaError

AWKWARD = ["=1+1", "'=x", "-1", " @x", 'a "b", c\td', "one\r\ntwo", "a\0\x1bb", "é😀", "", "<r>x & y</r>", "http://a"]


def write(path, *batches):
    with table_writer(path) as add:
        for batch in batches:
            rows = batch if isinstance(batch, Rows) else Rows(batch)
            add(rows, {"predicted_label": ["a"] * len(rows), "confidence": [0.5] * len(rows)})
    return path


def csv_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("extension", WRITERS)
def test_output_reads_back_the_same(tmp_path, extension):
    path = write(tmp_path / f"out{extension.upper()}", {"text": AWKWARD[:4]}, {"text": AWKWARD[4:]})
    assert read_documents(path).texts == AWKWARD
    assert list(tmp_path.iterdir()) == [path]


@given(st.lists(st.text(), min_size=1, max_size=8))
def test_csv_agrees_with_the_standard_library(tmp_path_factory, texts):
    path = write(tmp_path_factory.mktemp("any") / "out.csv", {"text": texts})
    assert all(row[0] in (text, "'" + text) for row, text in zip(csv_rows(path)[1:], texts, strict=True))
    assert read_documents(path).texts == texts


def test_csv_escapes_formulas_but_no_number(tmp_path):
    formulas, numbers = ["=A1", "+A1", "-1+A1", "@SUM(A1)", "\t=A1", " =A1"], ["-1", "+2.5", "-1e-3", "-1,5", -4]
    rows = csv_rows(write(tmp_path / "out.csv", {"=head": formulas + numbers}))
    assert [row[0] for row in rows] == ["'" + text for text in ["=head", *formulas]] + list(map(str, numbers))


def test_workbook_has_no_formulas_and_keeps_types(tmp_path):
    path = write(tmp_path / "out.xlsx", {"=head": ["=1+1", "{=A1}", "007", 7, 2**60, datetime.date(2020, 1, 2)]})
    cells = openpyxl.load_workbook(path).active["A"]
    assert [cell.data_type for cell in cells] == list("ssssnsd")
    assert [cell.value for cell in cells[:6]] == ["=head", "=1+1", "{=A1}", "007", 7, str(2**60)]


def test_workbook_limits_lose_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(excel, "SHEET_ROWS", 3)
    texts = ["a", "b" * 70_000, "😀" * 20_000]
    sheets = [list(sheet.values) for sheet in openpyxl.load_workbook(write(tmp_path / "out.xlsx", {"text": texts}))]
    assert [sheet[0][:3] for sheet in sheets] == [("text", "text_part2", "text_part3")] * 2
    pieces = [list(filter(None, row[:3])) for sheet in sheets for row in sheet[1:]]
    assert list(map("".join, pieces)) == texts
    assert max(len(piece.encode("utf-16-le")) // 2 for row in pieces for piece in row) <= 32_767


def test_clashing_and_late_columns_are_kept(tmp_path):
    path = write(tmp_path / "out.csv", {"text": ["x"], "confidence": ["high"]}, {"input_confidence": ["low"]})
    assert csv_rows(path) == [
        ["text", "input_confidence_2", "input_confidence", "predicted_label", "confidence"],
        ["x", "high", "", "a", "0.5"],
        ["", "", "low", "a", "0.5"],
    ]


def test_json_lines_are_verbatim(tmp_path):
    records = [{"text": "=x\ud83d", "n": 2**70, "deep": {"a": [1, None]}}, {"other": None, "text": "b"}]
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, records)))
    with gzip.open(write(tmp_path / "out.jsonl.gz", *read_rows(tmp_path / "in.jsonl"))) as file:
        assert list(map(json.loads, file)) == [
            record | {"predicted_label": "a", "confidence": 0.5} for record in records
        ]


def test_parquet_types_are_verbatim(tmp_path):
    table = pa.table(
        {
            "text": pa.array(["=a", None], pa.large_string()),
            "small": pa.array([1, None], pa.int8()),
            "when": pa.array([1, 2], pa.timestamp("ns", "UTC")),
            "clock": pa.array([1, 2], pa.time64("ns")),
            "span": pa.array([1, 2], pa.duration("ns")),
            "price": [decimal.Decimal("1.10"), None],
            "kind": pa.array(["x", "y"]).dictionary_encode(),
            "raw": [b"\xff", b""],
            "vector": pa.array([[0.1], []], pa.list_(pa.float32())),
        }
    )
    pq.write_table(table, tmp_path / "in.parquet")
    written = pq.read_table(write(tmp_path / "out.parquet", *read_rows(tmp_path / "in.parquet")))
    assert written.select(table.column_names).equals(pq.read_table(tmp_path / "in.parquet"))
    for extension in WRITERS:
        path = write(tmp_path / f"other{extension}", *read_rows(tmp_path / "in.parquet"))
        assert read_documents(path).texts == ["=a", ""]


def test_parquet_columns_whose_type_changes(tmp_path):
    first = {"late": [None], "mixed": [1], "real": [1], "long": [2**60 + 1], "object": [{"a": 1}], "empty": [{}]}
    second = {"late": [2], "mixed": ["x"], "real": [0.5], "long": [0.5], "object": [{"b": "x"}]}
    assert pq.read_table(write(tmp_path / "out.parquet", first, second), columns=list(first)).to_pydict() == {
        "late": [None, 2],
        "mixed": ["1", "x"],
        "real": [1.0, 0.5],
        "long": [str(2**60 + 1), "0.5"],
        "object": [{"a": 1, "b": None}, {"a": None, "b": "x"}],
        "empty": ["{}", None],
    }


def test_interruption_leaves_the_earlier_output(tmp_path):
    path = write(tmp_path / "out.csv", {"text": ["old"]})
    with pytest.raises(KeyboardInterrupt), table_writer(path) as add:
        add(Rows({"text": ["new"]}), {})
        raise KeyboardInterrupt
    assert csv_rows(path)[1][0] == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_bad_outputs_are_refused(tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "in.xlsx").write_text("x")
    (tmp_path / "link.csv").symlink_to(tmp_path / "in.xlsx")
    inputs = [f"{tmp_path}/in.xlsx#Sheet", tmp_path / "folder"]
    causes = {
        "link.csv": "also an input",
        "folder": "a folder",
        "folder/a.csv": "lies in",
        "in.xlsx/a.csv": "is a file",
    }
    for name, cause in causes.items():
        with pytest.raises(TextdaError, match=cause):
            check_output(tmp_path / name, inputs)
    check_output(tmp_path / "new/a.csv", inputs)
    with pytest.raises(TextdaError, match=r"\.parquet"):
        check_table_format("out.xls")
