"""N-grams: which rows of the index a text sets, and which rows a plan needs.

A gram is a few bytes read as a number, and its row is that number modulo a prime, or modulo an odd
number in a long block's `own_matrix`. Most grams are four bytes in a row, with small letters. The
marks of `plan.ShortWord` and `plan.BeforeDigit` serve patterns that have no four bytes. One row
lets a tenth of the blocks through by chance, and a text has few marks, so each sets several rows.
A block with one of `charset.ASCII_TWINS` sets a row kept for that, and also the grams that it would
have with ASCII letters in their place.

Trigrams have no rows. They took a third of the build, and visiting the blocks that one row lets
through costs about as much as scanning all the text for three bytes.
"""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from struct import Struct

import numpy as np
import stringzilla
from numpy.typing import NDArray

from lctx_engine.pattern.charset import DIGIT_LEAD_BYTES, SMALL_LETTERS, without_twins
from lctx_engine.pattern.plan import AllOf, BeforeDigit, OrTwin, Plan, ShortWord
from lctx_engine.pattern.syntax import WORD

ROWS = 8192
# A block this long sets nearly every row anyway.
SATURATED_BYTES = 1 << 20
_PRIME = 8171
_TWIN_ROW = -1  # past the modulus, so no gram has it
_SPARE_ROWS = ROWS - _PRIME
_MAX_PROBE_BYTES = 64
_MARK_FACTORS = (3, 59, 101, 127)  # small enough for the products to fit 32 bits
_BEFORE_DIGIT = 1 << 24
# Kinds of byte, in an order that lets one comparison tell several apart.
_OTHER, _WIDE_DIGIT, _DIGIT, _UNDERSCORE, _LETTER = range(5)


def _kind(byte: int) -> int:
    if byte in DIGIT_LEAD_BYTES:
        return _WIDE_DIGIT
    if not WORD.ascii >> byte & 1:
        return _OTHER
    return _DIGIT if chr(byte).isdigit() else _LETTER if chr(byte).isalpha() else _UNDERSCORE


_KINDS = bytes(map(_kind, range(256)))

# A plan in grams: every gram is there, and one probe of each choice passes. None asks for a twin.
Probe = tuple[Sequence[int], Sequence[Sequence["Probe | None"]]]


def probe_for(plan: Plan) -> Probe:
    if isinstance(plan, bytes):
        plan = plan[:_MAX_PROBE_BYTES]
        return _quads(len(plan))(plan * 4), ()
    if isinstance(plan, ShortWord | BeforeDigit):
        if isinstance(plan, ShortWord):
            mark = int.from_bytes(plan.word, "little")
        else:
            mark = int.from_bytes(plan.pair, "little") + _BEFORE_DIGIT
        return [mark * factor for factor in _MARK_FACTORS], ()
    if isinstance(plan, OrTwin):
        return (), [[probe_for(plan.plan), None]]
    parts = list(map(probe_for, plan.parts))
    if not isinstance(plan, AllOf):
        return (), [parts]
    return (
        [gram for grams, _ in parts for gram in grams],
        [choice for _, choices in parts for choice in choices],
    )


@cache
def _quads(size: int) -> Callable[[bytes], tuple[int, ...]]:
    """Reads all four-byte grams of a literal from four copies of it, each one byte further on."""
    if size < 4:
        return lambda _: ()
    layout = "".join(f"{skip}x{(size - skip) // 4}I{(size - skip) % 4}x" for skip in range(4))
    return Struct("<" + layout).unpack


def passing(probe: Probe, matrix: Sequence[int], columns: int) -> int:
    """Those of `columns` that pass. Each row of `matrix` is an integer with a bit a column."""
    modulus = len(matrix) - _SPARE_ROWS
    for gram in probe[0]:
        columns &= matrix[gram % modulus]
        if not columns:
            return 0
    for choice in probe[1]:
        either = 0
        for option in choice:
            either |= passing(option, matrix, columns) if option else matrix[_TWIN_ROW] & columns
        columns = either
    return columns


def mark_rows(text: bytes, edges: list[int], table: NDArray[np.bool_]) -> None:
    """Set `table[i, row]` for each gram of the block from `edges[i]` to `edges[i + 1]`.

    Blocks are whole lines, and the text starts with a newline that is in none of them. A gram
    that starts with a newline belongs to the line after it.
    """
    base = edges[0] - 1
    if edges[-1] - base > SATURATED_BYTES:
        if len(edges) == 2:
            table[0] = True
        for at in range(len(edges) - 1) if len(edges) > 2 else ():
            mark_rows(text, edges[at : at + 2], table[at:])
        return
    chunk = text[base : edges[-1]] + b"\n\n"
    rows = table.shape[1]
    starts = np.arange(0, rows * (len(edges) - 1), rows, dtype=np.uint32)
    firsts = np.repeat(starts, np.diff(edges))  # for each gram, the first cell of its block
    small = stringzilla.translate(chunk, SMALL_LETTERS)
    quads = _quads_in(small)
    places, marks = _marks(chunk, quads)
    _set(table, np.array(_MARK_FACTORS, np.uint32)[:, None] * marks, firsts[places])
    _set(table, quads, firsts)
    if not chunk.isascii() and without_twins(small) is not small:
        for at, (start, stop) in enumerate(pairwise(edges)):
            block = small[start - 1 - base : stop + 2 - base]
            if (folded := without_twins(block)) is not block:
                table[at, _TWIN_ROW] = True
                _set(table[at:], _quads_in(folded), 0)


def _quads_in(text: bytes) -> NDArray[np.uint32]:
    return np.ndarray(len(text) - 3, "<u4", text, 0, (1,)).copy()


def own_matrix(text: bytes, start: int, stop: int) -> bytes:
    """A matrix for one long block alone, with about a row for each of its bytes."""
    table = np.zeros((1, (stop - start | 1) + _SPARE_ROWS), np.bool_)
    mark_rows(text, [start, stop], table)
    return table.tobytes()


def _marks(chunk: bytes, quads: NDArray[np.uint32]) -> tuple[NDArray[np.intp], NDArray[np.uint32]]:
    """The offset and the gram of each short word, and of each letter before a digit."""
    kinds = np.frombuffer(stringzilla.translate(chunk, _KINDS), np.uint8)
    word = kinds >= _DIGIT
    starts = (word[1:-3] > word[:-4]) & word[2:-2]
    short = np.flatnonzero(starts > (word[3:-1] & word[4:]))
    words = quads[short] >> 8 & np.where(word[short + 3], 0xFFFFFF, 0xFFFF)
    is_digit = kinds[2:-1] - np.uint8(_WIDE_DIGIT) <= _DIGIT - _WIDE_DIGIT
    digits = np.flatnonzero(is_digit & (kinds[1:-2] == _LETTER))
    marks = np.concatenate([words, (quads[digits] & 0xFFFF) + _BEFORE_DIGIT])
    return np.concatenate([short, digits]), marks.astype(np.uint32)


def _set(
    table: NDArray[np.bool_], grams: NDArray[np.uint32], firsts: NDArray[np.uint32] | int
) -> None:
    modulus = table.shape[1] - _SPARE_ROWS
    whole = grams // modulus  # numpy has SIMD for this, and not for %
    whole *= modulus
    grams -= whole
    grams += firsts
    table.reshape(-1)[grams.astype(np.intp).ravel()] = True
