"""Matches the shapes of pattern that agents write most, without parsing or compiling them.

Parsing a pattern and compiling it for RE2 takes longer than a whole search for a literal. Each
class here gives just the lines that `Expression` would.
"""

import re
from functools import cached_property

from stringzilla import find, translate

from lctx_engine.pattern.charset import SMALL_LETTERS, without_twins
from lctx_engine.pattern.expression import WINDOW_BYTES, Expression
from lctx_engine.pattern.plan import MIN_LITERAL, AllOf, AnyOf, Plan, ShortWord
from lctx_engine.pattern.syntax import WORD

_STEP_BYTES = 4608  # a block of the index, nearly always
_TWIN_BYTES = 3
_LOSSLESS = ("utf-8", "surrogateescape")
_WORDS_ONLY = re.sub(rb"\W", b" ", bytes(range(256)))
_WORD_END = re.compile(rb"\W").search


class Literal:
    __slots__ = ("_needle", "plan")

    def __init__(self, needle: bytes) -> None:
        self._needle = needle
        self.plan: Plan = needle.lower()

    def find(self, text: bytes, start: int, stop: int) -> int:
        return find(text, self._needle, start, stop)  # type: ignore[no-any-return]


class Literals:
    """A pass of SIMD for each of a few literals beats one of RE2, which reads byte by byte."""

    def __init__(self, needles: list[bytes]) -> None:
        self._needles = needles
        self.plan: Plan = AnyOf(tuple(map(bytes.lower, needles)))

    def find(self, text: bytes, start: int, stop: int) -> int:
        # By windows: an absent literal must not be sought to the end again after each hit.
        while start < stop:
            end = text.find(b"\n", start + WINDOW_BYTES, stop) + 1 or stop
            first = end
            for needle in self._needles:
                if 0 <= (match := find(text, needle, start, end)) < first:
                    first = match
            if first < end:
                return first
            start = end
        return -1


class Caseless:
    """`(?i)literal` in ASCII, found in text made small."""

    def __init__(self, needle: bytes) -> None:
        self._needle = needle.lower()
        self.plan: Plan = self._needle

    def find(self, text: bytes, start: int, stop: int) -> int:
        while True:
            end = min(start + _STEP_BYTES, stop)
            window = folded = translate(text[start:end], SMALL_LETTERS)
            if not window.isascii():
                folded = without_twins(window)
            if (match := find(folded, self._needle)) >= 0:
                if folded is not window:  # the offsets moved, but characters still count alike
                    before = len(folded[:match].decode(*_LOSSLESS))
                    match = len(window.decode(*_LOSSLESS)[:before].encode(*_LOSSLESS))
                return start + int(match)
            if end == stop:
                return -1
            start = end - _TWIN_BYTES * len(self._needle)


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


class Stem:
    r"""`head\w*tail`, where the tail starts with an ASCII character that is in no word."""

    def __init__(self, pattern: str, head: bytes, tail: bytes) -> None:
        self._pattern, self._head, self._tail = pattern, head, tail
        self.plan: Plan = (
            head.lower() if len(tail) < MIN_LITERAL else AllOf((head.lower(), tail.lower()))
        )

    def find(self, text: bytes, start: int, stop: int) -> int:
        head, line = self._head, start
        while (match := find(text, head, start, stop)) >= 0:
            after = _WORD_END(text, match + len(head)).start()  # type: ignore[union-attr]
            if text.startswith(self._tail, after):
                return int(match)
            start = after - len(head) + 1  # a head that ends in this word would fail alike
            if text[after] >= 0x80:
                line = text.rfind(b"\n", line, match) + 1 or line
                start = text.index(b"\n", after) + 1
                if (match := self._expression.find(text, line, start)) >= 0:
                    return match
        return -1

    @cached_property
    def _expression(self) -> Expression:
        """For a word that goes on beyond ASCII."""
        return Expression(self._pattern)
