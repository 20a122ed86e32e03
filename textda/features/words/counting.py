"""Hashes of terms -> their counts, through an open-addressing table."""

import numpy as np
from scipy import sparse

from textda.numerics.compiled import kernel

GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class TermTable:
    """Maps term hashes to columns. Unknown terms are given the next column while `growing`, and skipped otherwise."""

    def __init__(self, hashes: np.ndarray, growing: bool = False) -> None:
        self.size, self.growing = len(hashes), growing
        self._rebuild(hashes, len(hashes))

    @property
    def hashes(self) -> np.ndarray:
        """The hash of each column."""
        used = self._slots[self._slots[:, 0] != 0]
        hashes = np.empty(self.size, dtype=np.uint64)
        hashes[used[:, 1]] = used[:, 0]
        return hashes

    def count(self, terms: np.ndarray, ends: np.ndarray) -> sparse.csr_matrix:
        """One row of counts per text. Columns stand in order of first occurrence."""
        columns = self.columns(terms.ravel())
        return sparse.csr_matrix(_tally(columns, terms.shape[1] * ends, self.size), shape=(len(ends), self.size))

    def columns(self, terms: np.ndarray) -> np.ndarray:
        """The column of each term, or -1."""
        if self.growing and 4 * (self.size + len(terms)) > 3 * len(self._slots):
            self._rebuild(self.hashes, self.size + len(terms))
        columns, self.size = _look_up(terms, self._slots, self.size, self.growing)
        return columns

    def _rebuild(self, hashes: np.ndarray, room: int) -> None:
        self._slots = np.zeros((1 << (2 * room + 1).bit_length(), 2), dtype=np.uint64)
        _look_up(np.array(hashes), self._slots, 0, True)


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
def _tally(columns: np.ndarray, ends: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    counts, indices = np.empty(len(columns), np.float32), np.empty(len(columns), np.int32)
    indptr = np.zeros(len(ends) + 1, np.int64)
    last_place = np.full(size, -1, np.int32)
    stored = start = 0
    for row, stop in enumerate(ends):
        for column in columns[start:stop]:
            if column < 0:
                continue
            if last_place[column] >= indptr[row]:
                counts[last_place[column]] += 1
            else:
                last_place[column], indices[stored], counts[stored] = stored, column, 1
                stored += 1
        indptr[row + 1], start = stored, stop
    return counts[:stored].copy(), indices[:stored].copy(), indptr
