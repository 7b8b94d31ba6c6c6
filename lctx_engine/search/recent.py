"""An index over the files edited since the segments were built, cheap to change.

Its matrix is like a segment's, with a column for each file.
"""

from collections.abc import Iterator

import numpy as np

from lctx_engine.files.tree import path_order
from lctx_engine.search.grams import ROWS, Probe, mark_rows, passing

# Indexing takes a millisecond for this much, and a longer text sets most rows anyway.
MAX_INDEXED_BYTES = 128 << 10


class RecentFiles:
    def __init__(self) -> None:
        self.texts: dict[str, bytes] = {}
        self.size = 0
        self._matrix = [0] * ROWS
        self._columns: dict[str, int] = {}
        self._paths: list[str] = []
        self._marks: list[bytes] = []
        self._used = 0

    def put(self, path: str, text: bytes | None) -> None:
        """Set a file's text. None removes the file."""
        self.size += len(text or b"") - len(self.texts.pop(path, b""))
        if text is None:
            if (gone := self._columns.pop(path, None)) is not None:
                self._used ^= 1 << gone
            return
        self.texts[path] = text
        column = self._columns.setdefault(path, (~self._used & self._used + 1).bit_length() - 1)
        if column == len(self._paths):
            self._paths.append(path)
            self._marks.append(bytes(ROWS))
        table = np.zeros((1, ROWS), np.bool_)
        if len(text) > MAX_INDEXED_BYTES:
            table[0] = True
        else:
            mark_rows(b"\n" + text, [1, len(text) + 1], table)
        bit = 1 << column
        for row in np.flatnonzero(
            table[0] != np.frombuffer(self._marks[column], np.bool_)
        ).tolist():
            self._matrix[row] ^= bit
        self._paths[column], self._marks[column] = path, table.tobytes()
        self._used |= bit

    def candidates(self, probe: Probe) -> Iterator[tuple[str, bytes]]:
        """The path and text of each file that passes, in path order."""
        columns, paths = passing(probe, self._matrix, self._used), []
        while columns:
            column = columns.bit_length() - 1
            columns ^= 1 << column
            paths.append(self._paths[column])
        return ((path, self.texts[path]) for path in sorted(paths, key=path_order))
