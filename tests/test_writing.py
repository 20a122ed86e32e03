import csv
import datetime
import decimal
import errno
import gzip
import json
import subprocess
import sys
import tracemalloc
from pathlib import Path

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
AWKWARD += ["a_x000D_b", "_x0020_", "_x005F_", "long " * 14_000, "😀" * 20_000]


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


def test_workbook_is_ready_to_read(tmp_path):
    sheet = openpyxl.load_workbook(write(tmp_path / "out.xlsx", {"id": [1, 2], "text": ["a" * 500, "b"]})).active
    assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("A2", "A1:D3")
    assert [int(sheet.column_dimensions[letter].width) for letter in "ABC"] == [7, 80, 20]


def test_only_continued_texts_are_joined_again(tmp_path):
    own = {"text": ["a", "b"], "text_part2": ["c", "d"]}
    assert read_documents(write(tmp_path / "own.xlsx", own)).texts == ["a", "b"]
    continued = read_documents(write(tmp_path / "long.xlsx", {"text": ["a", "b" * 40_000]}))
    assert list(continued.rows[0].columns) == ["text", "predicted_label", "confidence"]


def test_json_lines_hold_only_json(tmp_path):
    (tmp_path / "in.jsonl").write_text('{"text": "NaN", "a": NaN, "b": [{"c": -Infinity}, 1.5]}')
    path = write(tmp_path / "out.jsonl", *read_rows(tmp_path / "in.jsonl"), {"a": [float("inf")]})
    first, second = map(json.loads, path.read_text().splitlines())
    assert (first["text"], first["a"], first["b"], second["a"]) == ("NaN", None, [{"c": None}, 1.5], None)


def parquet_rows(path, table):
    pq.write_table(table, path)
    return next(read_rows(path))


def test_parquet_columns_widen_only_where_no_value_changes(tmp_path):
    first = pa.table({"n": pa.array([1], pa.int32()), "x": pa.array([0.5], pa.float32()), "u": pa.array([2**63], "u8")})
    second = pa.table({"n": [2**40], "x": [0.1], "u": [-1]})
    batches = [parquet_rows(tmp_path / "in.parquet", table) for table in (first, second)]
    written = pq.read_table(write(tmp_path / "out.parquet", *batches), columns=["n", "x", "u"])
    assert written.to_pydict() == {"n": [1, 2**40], "x": [0.5, 0.1], "u": [str(2**63), "-1"]}


def test_parquet_keeps_class_names(tmp_path):
    import datasets

    def batch(*names):
        features = datasets.Features({name: datasets.ClassLabel(names=list(names)) for name in ("label", "confidence")})
        table = pa.table({"label": [0], "confidence": [1]}, schema=features.arrow_schema)
        return parquet_rows(tmp_path / "in.parquet", table)

    path = write(tmp_path / "out.parquet", batch("food", "sport"))
    features = datasets.Features.from_arrow_schema(pq.read_schema(path))
    assert features["label"].names == features["input_confidence"].names == ["food", "sport"]
    path = write(tmp_path / "two.parquet", batch("food", "sport"), batch("sport", "food"))
    assert next(read_rows(path)).columns["label"] == ["food", "sport"]


def peak_memory_of_copying(source, output):
    """The most memory that reading and writing a file holds, as a multiple of the file's size."""
    tracemalloc.start()
    try:
        write(output, *read_documents(source).rows)
        return tracemalloc.get_traced_memory()[1] / source.stat().st_size
    finally:
        tracemalloc.stop()


def test_json_with_differing_keys_needs_no_cell_for_each(tmp_path):
    path = tmp_path / "in.jsonl"
    path.write_text("".join(json.dumps({"text": "word " * 40, f"key{row}": row}) + "\n" for row in range(3_000)))
    assert peak_memory_of_copying(path, tmp_path / "out.jsonl") < 25  # with a cell for each, over 100
    with pytest.raises(TextdaError, match=r"1,000 different keys.*\.jsonl"):
        write(tmp_path / "out.csv", *read_rows(path))


def test_a_huge_document_is_not_split_at_every_delimiter(tmp_path):
    (tmp_path / "in.csv").write_text('id,text\n1,"' + "some; more| words " * 600_000 + '"\n')
    assert peak_memory_of_copying(tmp_path / "in.csv", tmp_path / "out.csv") < 10


def test_an_output_that_is_open_elsewhere_is_kept_under_another_name(tmp_path, monkeypatch):
    def locked(self, target):
        raise PermissionError(errno.EACCES, "Access is denied")

    path = write(tmp_path / "out.csv", {"text": ["old"]})
    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(PermissionError, match="another program has it open") as error:
        write(path, {"text": ["new"]})
    (kept,) = set(tmp_path.iterdir()) - {path}
    assert (csv_rows(path)[1][0], csv_rows(kept)[1][0]) == ("old", "new")
    assert kept.name in error.value.strerror


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX limit on the size of files")
def test_a_failed_write_names_the_output(tmp_path):
    program = """
import resource
from textda.data.readers import Rows
from textda.data.writers.output import table_writer

resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))
for name in ("spool.csv", "a.csv", "a.jsonl", "a.xlsx"):
    texts = ["a" * 5000] if name == "spool.csv" else ["a" * 50] * 500  # the spool holds a repeated text once
    try:
        with table_writer(name) as write:
            write(Rows({"text": texts}), {})
    except OSError as error:
        print(error.filename)
"""
    done = subprocess.run([sys.executable, "-Bc", program], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout.split(), done.stderr) == (["spool.csv", "a.csv", "a.jsonl", "a.xlsx"], "")
    assert not list(tmp_path.iterdir())
