"""Matches the shapes of pattern that agents write most, without parsing or compiling them.

Parsing a pattern and compiling it for RE2 takes longer than a whole search for a literal. Each
class here gives just the lines that `Expression` would.
"""

import re
from functools import cached_property

from stringzilla import find, translate

from lctx_engine.pattern.charset import SMALL_LETTERS, without_twins
from lctx_engine.pattern.expression import Expression
from lctx_engine.pattern.needles import find_by_needles
from lctx_engine.pattern.plan import MIN_LITERAL, AllOf, Plan, ShortWord
from lctx_engine.pattern.syntax import WORD

_STEP_BYTES = 4608  # a block of the index, nearly always
_LONGEST_STEP = 1 << 16
_WORDS_ONLY = re.sub(rb"\W", b" ", bytes(range(256)))


class Literal:
    __slots__ = ("_needle", "plan")

    def __init__(self, needle: bytes) -> None:
        self._needle = needle
        self.plan: Plan = needle.lower()

    def find(self, text: bytes, start: int, stop: int) -> int:
        return find(text, self._needle, start, stop)  # type: ignore[no-any-return]


class Chain:
    """`a.*b.*c`."""

    def __init__(self, pattern: str, pieces: list[bytes]) -> None:
        self._pattern, self._pieces = pattern, pieces
        self._needles = sorted(pieces, key=len, reverse=True)
        self.plan: Plan = AllOf(tuple(map(bytes.lower, pieces)))

    def find(self, text: bytes, start: int, stop: int) -> int:
        return find_by_needles(text, start, stop, self._needles, self._in_line, self._scan)

    def _in_line(self, text: bytes, start: int, stop: int) -> int:
        first, after = -1, start
        for piece in self._pieces:
            if (at := text.find(piece, after, stop)) < 0:
                return -1
            first, after = at if first < 0 else first, at + len(piece)
        between = text[first:after]
        # A dot matches neither a lone CR nor an invalid byte.
        return first if between.isascii() and 13 not in between else self._scan(text, start, stop)

    def _scan(self, text: bytes, start: int, stop: int) -> int:
        return self._expression.scan(text, start, stop)

    @cached_property
    def _expression(self) -> Expression:
        return Expression(self._pattern)


class CaselessChain(Chain):
    """`(?i)a.*b` or `(?i)a` in ASCII, found in text made small."""

    def __init__(self, pattern: str, pieces: list[bytes]) -> None:
        super().__init__(pattern, [piece.lower() for piece in pieces])

    def find(self, text: bytes, start: int, stop: int) -> int:
        step = _STEP_BYTES
        while start < stop:
            end = text.find(b"\n", start + step, stop) + 1 or stop
            if without_twins(small := translate(text[start:end], SMALL_LETTERS)) is small:
                match = super().find(small, 0, len(small))
            else:
                match = self._scan(small, 0, len(small))
            if match >= 0:
                return start + match
            start, step = end, min(2 * step, _LONGEST_STEP)
        return -1


class WholeWord:
    r"""`\bword\b` in ASCII, found between blanks in text whose other characters are made blank."""

    def __init__(self, word: bytes) -> None:
        self._word, self._spaced = word, b" %b " % word
        self.plan: Plan = word.lower() if len(word) >= MIN_LITERAL else ShortWord(word.lower())

    def find(self, text: bytes, start: int, stop: int) -> int:
        size = len(self._word)
        while (start := find(text, self._word, start, stop)) >= 0:
            end = min(start + _STEP_BYTES, stop)
            window = translate(text[start - 1 : end] if start else b" " + text[:end], _WORDS_ONLY)
            offset = 0
            while (offset := find(window, self._spaced, offset)) >= 0:
                if _stands_alone(text, start + offset, start + offset + size):
                    return int(start + offset)
                offset += size
            if end == stop:
                break
            start = end - size
        return -1


def _stands_alone(text: bytes, start: int, end: int) -> bool:
    before, after = text[max(start - 4, 0) : start], text[end : end + 4]
    if before.isascii() and after.isascii():
        return True
    beside = before.decode(errors="replace")[-1:] + after.decode(errors="replace")[0]
    return not any(WORD.holds(ord(char)) for char in beside)
