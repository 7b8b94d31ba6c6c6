"""Sets of characters. The Unicode tables are costly, so they load only when text needs them."""

import sys
from bisect import bisect_right
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from stringzilla import contains

Ranges = tuple[tuple[int, int], ...]
ALL_ASCII = (1 << 128) - 1
ALL_WIDE: Ranges = ((0x80, 0xD7FF), (0xE000, 0x10FFFF))
_UPPER = ((1 << 26) - 1) << ord("A")
PERL_CLASSES = {"d": r"\p{Nd}", "s": r"\p{White_Space}", "w": r"\w"}
_LAST_CASED = 0x1F000
SMALL_LETTERS = bytes(range(256)).lower()
# The bytes with which a digit beyond ASCII can start in UTF-8.
DIGIT_LEAD_BYTES = b"\xd9\xdb\xdf\xe0\xe1\xea\xef\xf0"
# The only characters beyond ASCII that share their case with an ASCII letter.
ASCII_TWINS = {"k": "\N{KELVIN SIGN}", "s": "\N{LATIN SMALL LETTER LONG S}"}
_TWIN_PAIRS = [(twin.encode(), letter.encode()) for letter, twin in ASCII_TWINS.items()]


def without_twins(text: bytes) -> bytes:
    """The text with a small ASCII letter for each twin; the same object if it has none."""
    for twin, letter in _TWIN_PAIRS:
        if contains(text, twin):
            text = text.replace(twin, letter)
    return text


class CharSet(NamedTuple):
    """A bit for each ASCII member, and the other members as ranges or a way to compute them."""

    ascii: int
    wide: Ranges | Callable[[], Ranges] = ()

    def wide_ranges(self) -> Ranges:
        return self.wide() if callable(self.wide) else self.wide

    def holds(self, code: int) -> bool:
        if code < 0x80:
            return bool(self.ascii >> code & 1)
        ranges = self.wide_ranges()
        after = bisect_right(ranges, (code + 1, 0))
        return after > 0 and code <= ranges[after - 1][1]

    def ascii_codes(self) -> list[int]:
        codes, rest = [], self.ascii
        while rest:
            codes.append((rest & -rest).bit_length() - 1)
            rest &= rest - 1
        return codes

    def combine(self, other: "CharSet", keep: Callable[[int, int], int]) -> "CharSet":
        """The set operation that the bitwise function `keep` describes."""

        def wide() -> Ranges:
            return _combine(self.wide_ranges(), other.wide_ranges(), keep)

        lazy = callable(self.wide) or callable(other.wide)
        return CharSet(keep(self.ascii, other.ascii), cache(wide) if lazy else wide())

    def negated(self) -> "CharSet":
        return CharSet(ALL_ASCII, ALL_WIDE).combine(self, lambda every, these: every & ~these)

    def caseless(self, unicode: bool) -> "CharSet":
        """The set closed under simple case folding."""
        letters = (self.ascii | self.ascii >> 32) & _UPPER
        if not unicode:
            return CharSet(self.ascii | letters | letters << 32, self.wide)
        twins = []
        for letter, twin in ASCII_TWINS.items():
            bit = 1 << ord(letter.upper())
            if letters & bit or self.holds(ord(twin)):
                letters |= bit
                twins.append((ord(twin), ord(twin)))
        wide = [*self.wide_ranges(), *twins]
        for low, high in self.wide_ranges():
            orbits = _case_orbits()
            codes = range(low, high + 1) if high - low < len(orbits) else orbits
            wide += [(c, c) for code in codes if low <= code <= high for c in orbits.get(code, ())]
        return CharSet(self.ascii | letters | letters << 32, _merged(wide))


def span(low: int, high: int) -> CharSet:
    """The characters from `low` to `high`."""
    bits = (1 << min(high + 1, 128)) - (1 << low) if low < 128 else 0
    clipped = ((max(low, first), min(high, last)) for first, last in ALL_WIDE)
    return CharSet(bits, tuple(pair for pair in clipped if pair[0] <= pair[1]))


def union(sets: list[CharSet]) -> CharSet:
    def wide() -> Ranges:
        return _merged(pair for chars in sets for pair in chars.wide_ranges())

    bits = 0
    for chars in sets:
        bits |= chars.ascii
    lazy = any(callable(chars.wide) for chars in sets)
    return CharSet(bits, cache(wide) if lazy else wide())


def from_pairs(pairs: str) -> CharSet:
    """`from_pairs("09az")` is the digits and the small letters."""
    return union([span(ord(pairs[at]), ord(pairs[at + 1])) for at in range(0, len(pairs), 2)])


@lru_cache(maxsize=256)
def unicode_class(expression: str) -> CharSet:
    """The members of a class such as `\\p{Greek}`. Raises ValueError for an unknown name."""
    import regex

    try:
        runs = regex.compile(expression + "+")
    except regex.error:
        raise ValueError(expression) from None
    return union([span(run.start(), run.end() - 1) for run in runs.finditer(_every_character())])


def load_common_tables() -> None:
    for expression in PERL_CLASSES.values():
        unicode_class(expression)


def _every_character() -> str:
    import numpy as np

    codes = np.arange(sys.maxunicode + 1, dtype="<u4")
    codes[0xD800:0xE000] = 0xFFFF  # surrogates decode slowly, and `span` drops them anyway
    return codes.tobytes().decode("utf-32-le")


@cache
def _case_orbits() -> dict[int, tuple[int, ...]]:
    """For each character beyond ASCII, those beyond ASCII that differ from it only in case."""
    groups: dict[str, set[int]] = {}
    for char in map(chr, range(0x80, _LAST_CASED)):
        if (folded := char.casefold()) != char:
            group = groups.setdefault(folded, set())
            group.add(ord(char))
            if len(folded) == 1 and not folded.isascii():
                group.add(ord(folded))
    return {code: tuple(group) for group in groups.values() for code in group}


def _merged(ranges: Iterable[tuple[int, int]]) -> Ranges:
    merged: list[tuple[int, int]] = []
    for low, high in sorted(ranges):
        if merged and low <= merged[-1][1] + 1:
            merged[-1] = (merged[-1][0], max(high, merged[-1][1]))
        else:
            merged.append((low, high))
    return tuple(merged)


def _combine(left: Ranges, right: Ranges, keep: Callable[[int, int], int]) -> Ranges:
    left_edges = {edge for low, high in left for edge in (low, high + 1)}
    right_edges = {edge for low, high in right for edge in (low, high + 1)}
    in_left = in_right = 0
    kept = []
    for start, stop in pairwise(sorted(left_edges | right_edges)):
        in_left ^= start in left_edges
        in_right ^= start in right_edges
        if keep(in_left, in_right):
            kept.append((start, stop - 1))
    return _merged(kept)
