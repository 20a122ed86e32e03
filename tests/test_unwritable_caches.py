"""A cache that cannot be written costs time, never the result."""

import pytest

from textda.evaluate import evaluate
from textda.numerics.compiled import kernel


@pytest.fixture
def no_cache(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("TEXTDA_CACHE", str(tmp_path / "file" / "cache"))


def test_an_experiment(no_cache):
    assert evaluate("sample", methods=["svm"], repeats=1).mean("svm") > 0.4  # chance is 0.25


def test_a_kernel():
    namespace = {}
    exec("def double(x): return 2 * x", namespace)  # with no file, numba finds no place for a cache
    assert kernel(namespace["double"])(21) == 42
