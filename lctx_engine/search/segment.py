"""An index over a run of files that never changes once it is built.

The files' texts are joined in path order and cut, at line ends, into blocks of about 4 KB. A
block may hold several files or part of one. The matrix has a row for each n-gram hash (see
`grams`). A row is a Python integer with a bit for each block, the first block highest: on rows of
a kilobyte or less, `&` costs a fifth of a numpy call.

A minified line sets nearly every row, so that each search would read it. Its block gets a second,
wider matrix of its own.
"""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np
from stringzilla import count

from lctx_engine.files.globs import Include, Scope
from lctx_engine.files.text import MAX_HIT_BYTES, shown_line
from lctx_engine.files.tree import path_order
from lctx_engine.pattern.matcher import Matcher
from lctx_engine.results import Hit, Spot
from lctx_engine.search.grams import ROWS, SATURATED_BYTES, Probe, mark_rows, own_matrix, passing
from lctx_engine.search.scan import merged

BLOCK_BYTES = 4096
_BLOCKS_A_STEP = 32  # a multiple of 8, and few enough for the work to stay in the CPU's cache
_LONGEST_RUN = 64
_FEW_BLOCKS = 100
_GLOBS_KEPT = 64
_LONG_BLOCK_BYTES = 32 << 10
_new = tuple.__new__  # twice as quick as a named tuple's own constructor


class Segment:
    """`dead` holds the paths whose text here is out of date."""

    def __init__(self, files: list[tuple[str, bytes]]) -> None:
        self.paths = [path for path, _ in files]
        self.dead: set[str] = set()
        self._order = list(map(path_order, self.paths))
        self._admitted: dict[str, int] = {}
        self._text = b"".join([b"\n", *(text for _, text in files)])
        self._files = array("q", accumulate((len(text) for _, text in files), initial=1))
        self._cut_blocks()
        self._blocks = len(self._edges) - 1
        self._every_block = (1 << self._blocks) - 1
        self._matrix = self._build_matrix()
        self._own_matrices = {
            self._blocks - block: own_matrix(self._text, start, stop)
            for block, (start, stop) in enumerate(pairwise(self._edges))
            if _LONG_BLOCK_BYTES < stop - start < SATURATED_BYTES
        }
        self._long_blocks = sum(1 << top - 1 for top in self._own_matrices)

    def text(self, number: int) -> bytes:
        return self._text[self._files[number] : self._files[number + 1]]

    def size(self, number: int) -> int:
        return self._files[number + 1] - self._files[number]

    def _blocks_of(self, first: int, stop: int) -> int:
        """The blocks that hold text of the files from `first` up to `stop`."""
        low = bisect_right(self._edges, self._files[first]) - 1
        high = bisect_left(self._edges, self._files[stop])
        return (1 << self._blocks - low) - (1 << self._blocks - high)

    def _files_under(self, path: str) -> tuple[int, int]:
        key = path_order(path)
        first = bisect_left(self._order, key)
        return first, bisect_left(self._order, key + b"\x01", first)

    def _blocks_admitted(self, include: Include) -> int:
        if (blocks := self._admitted.get(include.line)) is None:
            numbers, blocks = include.among(self.paths), 0
            wanted = set(numbers)
            firsts = (number for number in numbers if number - 1 not in wanted)
            lasts = (number for number in numbers if number + 1 not in wanted)
            for first, last in zip(firsts, lasts, strict=True):
                blocks |= self._blocks_of(first, last + 1)
            if len(self._admitted) >= _GLOBS_KEPT:
                self._admitted.clear()
            self._admitted[include.line] = blocks
        return blocks

    def _candidates(self, probe: Probe, blocks: int, include: Include | None) -> int:
        """Those of `blocks` that pass the matrix, and their own if they have one."""
        blocks = passing(probe, self._matrix, blocks)
        # A few blocks are read sooner than a glob is tried on every path.
        if include and (include.line in self._admitted or blocks.bit_count() > _FEW_BLOCKS):
            blocks &= self._blocks_admitted(include)
        long = blocks & self._long_blocks
        while long:
            top = long.bit_length()
            long ^= 1 << top - 1
            if not passing(probe, self._own_matrices[top], 1):
                blocks ^= 1 << top - 1
        return blocks

    def search(
        self,
        alternatives: Sequence[tuple[Matcher, Probe]],
        scope: Scope | None,
        limit: int,
        one_a_file: bool,
    ) -> list[Spot]:
        """The first `limit` hits."""
        within, low, high = self._every_block, 0, len(self._text)
        if scope and scope.path:
            first, stop = self._files_under(scope.path)
            if first == stop:
                return []
            within, low, high = self._blocks_of(first, stop), self._files[first], self._files[stop]
        include = scope.include if scope else None
        hits: list[Spot] = []
        for matcher, probe in alternatives:
            if blocks := self._candidates(probe, within, include):
                more = self._hits(matcher, blocks, low, high, include, limit, one_a_file)
                hits = merged(hits, more, limit, one_a_file)
                if len(hits) >= limit:  # no later line can be among the first
                    high = hits[-1][3] + 1
        return hits

    def _hits(
        self,
        matcher: Matcher,
        blocks: int,
        position: int,
        high: int,
        include: Include | None,
        limit: int,
        one_a_file: bool,
    ) -> list[Spot]:
        hits: list[Spot] = []
        text, edges, files, find = self._text, self._edges, self._files, matcher.find
        file_start = file_end = counted = line = 0
        path = ""
        while blocks and position < high:
            top = blocks.bit_length()
            block, run = self._blocks - top, 1
            blocks ^= 1 << top - 1
            if blocks.bit_length() == top - 1:  # take along the blocks that follow without a gap
                width = top - 1 if top <= _LONGEST_RUN else _LONGEST_RUN
                run += width - ((blocks >> top - 1 - width) ^ (1 << width) - 1).bit_length()
                blocks &= (1 << top - run) - 1
            stop = edges[block + run]
            if stop > high:
                stop = high
            if position < edges[block]:
                position = edges[block]
            while position < stop and (match := find(text, position, stop)) >= 0:
                if match >= file_end:
                    number = bisect_right(files, match) - 1
                    path, file_end = self.paths[number], files[number + 1]
                    if path in self.dead or (include and not include.admits(path)):
                        position = file_end
                        continue
                    file_start = counted = files[number]
                    line = 1
                if match - counted > BLOCK_BYTES:
                    here = bisect_right(edges, match, block, block + run) - 1
                    if edges[here] > counted:
                        counted, line = edges[here], self._first_lines[here]
                start = text.rfind(b"\n", 0, match) + 1
                end = text.find(b"\n", match)
                if start > counted:
                    line += count(text, b"\n", counted, start)
                if end - start <= MAX_HIT_BYTES:
                    shown = text[start:end].decode("utf-8", "replace")
                else:
                    shown = shown_line(text, start, match, end)
                hits.append(
                    (_new(Hit, (path, line, shown)), text, start, end, file_start, file_end)
                )
                if len(hits) >= limit:
                    return hits
                position = counted = file_end if one_a_file else end + 1
                line += 1
        return hits

    def _cut_blocks(self) -> None:
        """Find where each block starts, and which line of its file that is."""
        text, files = self._text, self._files
        self._edges, self._first_lines = array("q", [1]), array("q", [1])
        start, line = 1, 1
        while start < len(text):
            stop = text.find(b"\n", start + BLOCK_BYTES) + 1 or len(text)
            file_start = files[bisect_right(files, stop) - 1]
            if file_start > start:
                start, line = file_start, 1
            line += count(text, b"\n", start, stop)
            self._edges.append(stop)
            self._first_lines.append(line)
            start = stop

    def _build_matrix(self) -> list[int]:
        # Blank blocks in front fill the first byte, so that the last block is the lowest bit.
        blank = -self._blocks % 8
        packed = np.empty(((blank + self._blocks) // 8, ROWS), np.uint8)
        table = np.empty((_BLOCKS_A_STEP, ROWS), np.bool_)
        eights = table.view(np.uint64).reshape(_BLOCKS_A_STEP // 8, 8, -1)
        shifts = np.arange(7, -1, -1, dtype=np.uint64)[:, None]
        for first in range(-blank, self._blocks, _BLOCKS_A_STEP):
            table.fill(0)
            edges = self._edges[max(first, 0) : first + _BLOCKS_A_STEP + 1].tolist()
            mark_rows(self._text, edges, table[max(-first, 0) :])
            eights <<= shifts
            into = packed[(first + blank) // 8 :][: _BLOCKS_A_STEP // 8]
            into[:] = np.bitwise_or.reduce(eights, axis=1).view(np.uint8)[: len(into)]
        width, matrix = len(packed), []
        for row in range(0, ROWS, 256):
            data = np.ascontiguousarray(packed[:, row : row + 256]).T.tobytes()
            matrix += [int.from_bytes(data[at : at + width]) for at in range(0, len(data), width)]
        return matrix
