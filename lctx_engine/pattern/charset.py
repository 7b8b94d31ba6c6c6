"""Sets of characters. The Unicode tables are costly, so they load only when text needs them."""

import sys
from array import array
from collections.abc import Callable, Iterable
from functools import cache
from itertools import pairwise
from typing import NamedTuple

Ranges = tuple[tuple[int, int], ...]
ALL_ASCII = (1 << 128) - 1
ALL_WIDE: Ranges = ((0x80, 0xD7FF), (0xE000, 0x10FFFF))
_UPPER = ((1 << 26) - 1) << ord("A")
_LAST_CASED = 0x1F000
# The only characters beyond ASCII that share their case with an ASCII letter.
ASCII_TWINS = {"k": "\N{KELVIN SIGN}", "s": "\N{LATIN SMALL LETTER LONG S}"}


class CharSet(NamedTuple):
    """A bit for each ASCII member, and the other members as ranges or a way to compute them."""

    ascii: int
    wide: Ranges | Callable[[], Ranges] = ()

    def wide_ranges(self) -> Ranges:
        return self.wide() if callable(self.wide) else self.wide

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
        return CharSet(keep(self.ascii, other.ascii), wide if lazy else wide())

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
            if letters & bit or _holds(self.wide_ranges(), ord(twin)):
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
    return CharSet(bits, wide if any(callable(chars.wide) for chars in sets) else wide())


def from_pairs(pairs: str) -> CharSet:
    """`from_pairs("09az")` is the digits and the small letters."""
    return union([span(ord(pairs[at]), ord(pairs[at + 1])) for at in range(0, len(pairs), 2)])


@cache
def unicode_class(expression: str) -> CharSet:
    """The members of a class such as `\\p{Greek}`. Raises ValueError for an unknown name."""
    import regex

    try:
        runs = regex.compile(expression + "+")
    except regex.error:
        raise ValueError(expression) from None
    return union([span(run.start(), run.end() - 1) for run in runs.finditer(_every_character())])


def _every_character() -> str:
    codes = array("I", range(sys.maxunicode + 1)).tobytes()
    return codes.decode(f"utf-32-{sys.byteorder[0]}e", "surrogatepass")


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


def _holds(ranges: Ranges, code: int) -> bool:
    return any(low <= code <= high for low, high in ranges)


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
