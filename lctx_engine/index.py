"""The resident trigram index.

Each file has a slot, which holds its text. A bit matrix has a row for each hash of a trigram and
a column for each slot. A bit is set where the slot's folded text has a trigram with that hash.
A plan combines rows, and only the slots that are left get searched.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from lctx_engine.pattern.plan import AllOf, Plan, fold
from lctx_engine.tree import path_order

HASH_BITS = 14
_MULTIPLIER = 0x9E3779B1
_CHUNK_BYTES = 1 << 18
_MAX_PROBE_BYTES = 256

Bits = NDArray[np.uint8]


class TrigramIndex:
    def __init__(self) -> None:
        self._slots: dict[str, int] = {}
        self._entries: list[tuple[str, bytes]] = []
        self._free: list[int] = []
        self._matrix: Bits = np.zeros((1 << HASH_BITS, 8), np.uint8)
        self._in_path_order: NDArray[np.intp] | None = None

    def text(self, path: str) -> bytes | None:
        slot = self._slots.get(path)
        return None if slot is None else self._entries[slot][1]

    def put(self, path: str, text: bytes | None) -> None:
        """Set a file's text. None removes the file."""
        if text == self.text(path):
            return
        slot = self._slots.get(path)
        if slot is None:
            slot = self._slots[path] = self._free.pop() if self._free else self._new_slot()
            self._in_path_order = None
        else:
            self._matrix[:, slot >> 3] &= 0xFF ^ (1 << (slot & 7))
        if text is None:
            del self._slots[path]
            self._entries[slot] = ("", b"")
            self._free.append(slot)
            self._in_path_order = None
        else:
            self._entries[slot] = (path, text)
            self._matrix[_rows_of_text(text), slot >> 3] |= 1 << (slot & 7)

    def candidates(self, plan: Plan) -> Iterator[tuple[str, bytes]]:
        """The path and text of each file that may meet the plan, in path order."""
        if self._in_path_order is None:
            paths = sorted(self._slots, key=path_order)
            self._in_path_order = np.array([self._slots[path] for path in paths], np.intp)
        passed = np.unpackbits(self._evaluate(plan), bitorder="little").view(np.bool_)
        slots = self._in_path_order[passed[self._in_path_order]]
        return map(self._entries.__getitem__, slots)

    def _evaluate(self, plan: Plan) -> Bits:
        if isinstance(plan, bytes):
            rows = self._matrix.take(_rows_of_literal(plan), axis=0)
            return np.asarray(np.bitwise_and.reduce(rows))
        every = isinstance(plan, AllOf)
        bits = np.full(self._matrix.shape[1], 0xFF if every else 0, np.uint8)
        for part in plan.parts:
            (np.bitwise_and if every else np.bitwise_or)(bits, self._evaluate(part), out=bits)
        return bits

    def _new_slot(self) -> int:
        width = self._matrix.shape[1]
        if len(self._entries) == 8 * width:
            self._matrix = np.pad(self._matrix, ((0, 0), (0, width // 2)))
        self._entries.append(("", b""))
        return len(self._entries) - 1


def _rows_of_text(text: bytes) -> NDArray[np.intp]:
    present = np.zeros(1 << HASH_BITS, np.bool_)
    folded = np.frombuffer(fold(text), np.uint8)
    for start in range(0, len(folded) - 2, _CHUNK_BYTES):
        chunk = folded[start : start + _CHUNK_BYTES + 2].astype(np.uint32)
        trigrams = chunk[:-2] << 16 | chunk[1:-1] << 8 | chunk[2:]
        present[trigrams * np.uint32(_MULTIPLIER) >> (32 - HASH_BITS)] = True
    return np.flatnonzero(present)


def _rows_of_literal(literal: bytes) -> list[int]:
    """The same hashes as `_rows_of_text`; on a few bytes, plain Python is quicker than numpy."""
    literal = literal[:_MAX_PROBE_BYTES]
    return [
        ((a << 16 | b << 8 | c) * _MULTIPLIER & 0xFFFFFFFF) >> (32 - HASH_BITS)
        for a, b, c in zip(literal, literal[1:], literal[2:], strict=False)
    ]
