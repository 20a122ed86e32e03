"""Text files in other encodings than UTF-8. The texts are model-written."""

import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from textda.data.documents import read_documents
from textda.errors import TextdaError

RUSSIAN = ["Пришлите новый договор до пятницы", "Курьер опоздал на два часа"]
POLISH = ["Przesyłka dotarła uszkodzona, proszę o wymianę", "Źle naliczono opłatę za następny miesiąc"]
FRENCH = ["Le colis est arrivé très abîmé", "Où dois-je déposer la clé à côté du café"]
SAVED = [
    ("cp1251", RUSSIAN),
    ("koi8-r", RUSSIAN),
    ("iso8859-2", POLISH),
    ("cp1250", POLISH),
    ("gbk", ["快递迟到了两个小时", "请在星期五之前把新合同发给我"]),
    ("cp932", ["荷物がまだ届いていません", "新しい契約書を送ってください"]),
    ("cp1252", ["The courier wanted £12 more", "Please send the new contract"]),
    ("cp1252", FRENCH),
    ("mac-roman", FRENCH),
    ("utf-16-le", FRENCH),
    ("utf-16-be", FRENCH),
    ("utf-32", RUSSIAN),
]


@pytest.mark.parametrize(("encoding", "texts"), SAVED, ids=[encoding for encoding, _ in SAVED])
def test_the_encoding_is_detected_and_named(tmp_path, encoding, texts):
    (tmp_path / "a.txt").write_bytes("\r\n".join(texts).encode(encoding))
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress((tmp_path / "a.txt").read_bytes()))
    for name in ("a.txt", "a.txt.gz"):
        documents = read_documents(tmp_path / name)
        assert documents.texts == texts
        assert "read as " in documents.notes[0]


def test_each_file_of_a_folder_has_its_own_encoding(tmp_path):
    for encoding in ("cp1251", "koi8-r", "utf-8"):
        (tmp_path / encoding).write_bytes(RUSSIAN[0].encode(encoding))
    documents = read_documents(tmp_path)
    assert documents.texts == RUSSIAN[:1] * 3
    assert "1 file as cp1251, 1 file as koi8-r" in documents.notes[0]


@pytest.mark.parametrize("gap", [0, 30_000])
@pytest.mark.parametrize("stray_first", [False, True])
def test_a_stray_byte_is_refused_with_its_line(tmp_path, gap, stray_first):
    lines = ["\n".join(FRENCH).encode(), *[b"plain words"] * gap, b"only \xa35"]
    (tmp_path / "a.txt").write_bytes(b"\n".join(reversed(lines) if stray_first else lines))
    with pytest.raises(TextdaError, match=rf"line {1 if stray_first else gap + 3} \('only .5'\) is not valid utf-8"):
        read_documents(tmp_path / "a.txt")


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff")), st.integers(0, 1100))
def test_utf8_is_never_taken_for_anything_else(tmp_path_factory, text, padding):
    folder = tmp_path_factory.mktemp("any")
    (folder / "a").write_bytes(("a" * padding + text).encode())
    assert read_documents(folder).texts == ["a" * padding + text]


def test_a_named_encoding_overrules_the_guess_but_not_utf8(tmp_path):
    text = "Sąskaita už šį mėnesį"
    for encoding in ("cp775", "utf-8"):
        (tmp_path / encoding).write_bytes(text.encode(encoding))
    assert read_documents(tmp_path, encoding="cp775").texts == [text, text]
    with pytest.raises(TextdaError, match=r"line 1 .* not valid utf-8"):
        read_documents(tmp_path, encoding="UTF8")
    for name in ("cp9999", "base64", ""):
        with pytest.raises(TextdaError, match="Unknown encoding"):
            read_documents(tmp_path, encoding=name)
