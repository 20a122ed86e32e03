"""Count hashed terms and give them columns, with open-addressing hash tables. A hash of 0 stands for no term."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from textda.numerics.compiled import kernel

GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio, which spreads keys evenly (Fibonacci hashing)


class TermCounts(NamedTuple):
    """The distinct terms of each text, in order of first occurrence, laid out as in a CSR matrix."""

    terms: np.ndarray  # hashes, or columns once they have been looked up
    counts: np.ndarray
    indptr: np.ndarray


class TermTable:
    """Maps term hashes to columns. Unknown terms are given the next column while `growing`, and -1 otherwise."""

    def __init__(self, hashes: np.ndarray | None = None, growing: bool = False) -> None:
        hashes = np.empty(0, dtype=np.uint64) if hashes is None else hashes
        self.size, self.growing = len(hashes), growing
        self._rebuild(hashes, 2 * len(hashes))

    @property
    def hashes(self) -> np.ndarray:
        """The hash of each column."""
        return _hashes_by_column(self._slots, self.size)

    def columns(self, terms: np.ndarray) -> np.ndarray:
        """The column of each term, or -1."""
        if self.growing and (needed := (self.size + len(terms)) * 4 // 3) >= len(self._slots):
            self._rebuild(self.hashes, needed)
        columns, self.size = _look_up(terms, self._slots, self.size, self.growing)
        return columns

    def _rebuild(self, hashes: np.ndarray, least_slots: int) -> None:
        self._slots = np.zeros((1 << (least_slots + 1).bit_length(), 2), dtype=np.uint64)
        _look_up(np.array(hashes), self._slots, 0, True)


def count_terms(terms: np.ndarray, ends: np.ndarray) -> TermCounts:
    """Count the terms of each text. `terms` has a row for each token, and `ends` says where each text's rows end."""
    return TermCounts(*_tally(terms.ravel(), terms.shape[1] * ends))


def summed(pieces: Iterable[TermCounts]) -> TermCounts:
    """The counts of one text, from those of its consecutive pieces."""
    table, totals = TermTable(growing=True), np.empty(0, dtype=np.float32)
    for piece in pieces:
        columns = table.columns(piece.terms)
        totals = np.pad(totals, (0, table.size - len(totals)))
        totals[columns] += piece.counts
    return TermCounts(table.hashes, totals, np.array([0, table.size]))


@kernel
def _look_up(terms: np.ndarray, slots: np.ndarray, size: int, growing: bool) -> tuple[np.ndarray, int]:
    columns = np.full(len(terms), -1, np.int32)
    mask = np.uint64(len(slots) - 1)
    for at, term in enumerate(terms):
        if term == 0:
            continue
        slot = ((term * GOLDEN) >> np.uint64(32)) & mask
        while slots[slot, 0] != term and slots[slot, 0] != 0:
            slot = (slot + np.uint64(1)) & mask
        if slots[slot, 0] == term:
            columns[at] = slots[slot, 1]
        elif growing:
            slots[slot, 0], slots[slot, 1], columns[at] = term, size, size
            size += 1
    return columns, size


@kernel
def _hashes_by_column(slots: np.ndarray, size: int) -> np.ndarray:
    hashes = np.empty(size, np.uint64)
    for slot in range(len(slots)):
        if slots[slot, 0] != 0:
            hashes[slots[slot, 1]] = slots[slot, 0]
    return hashes


@kernel
def _tally(terms: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Count each text in a table of its own size, which stays in the processor's cache.

    A slot holds a place in the output. It is free if that place belongs to an earlier text, so it is never cleared.
    """
    distinct, counts = np.empty(len(terms), np.uint64), np.empty(len(terms), np.float32)
    indptr, places = np.zeros(len(ends) + 1, np.int64), np.empty(0, np.int32)
    stored = start = 0
    for row, stop in enumerate(ends):
        n_slots, first = 16, stored
        while n_slots < 2 * (stop - start):
            n_slots *= 2
        if n_slots > len(places):
            places = np.full(n_slots, -1, np.int32)
        mask = np.uint64(n_slots - 1)
        for term in terms[start:stop]:
            if term == 0:
                continue
            slot = ((term * GOLDEN) >> np.uint64(32)) & mask
            while places[slot] >= first and distinct[places[slot]] != term:
                slot = (slot + np.uint64(1)) & mask
            if places[slot] >= first:
                counts[places[slot]] += 1
            else:
                places[slot], distinct[stored], counts[stored] = stored, term, 1
                stored += 1
        indptr[row + 1], start = stored, stop
    return distinct[:stored], counts[:stored].copy(), indptr
