"""Finds where a pattern matches, in time linear in the text."""

import re
from functools import cached_property
from typing import Protocol

from stringzilla import contains, find, find_first_of, translate

from lctx_engine.pattern import render
from lctx_engine.pattern.charset import ASCII_TWINS, SMALL_LETTERS
from lctx_engine.pattern.plan import AnyOf, Plan, plan_for
from lctx_engine.pattern.program import Program, compiled
from lctx_engine.pattern.syntax import MAX_PATTERN_CHARS, Concat, Node, Text, parse
from lctx_engine.pattern.unicode_lines import LineChecker

_PLAIN = r"[^\\.+*?()|\[\]{}^$\r\n\ud800-\udfff]"
_LITERAL = re.compile(rf"{_PLAIN}{{1,{MAX_PATTERN_CHARS}}}").fullmatch
_FEW_LITERALS = re.compile(rf"{_PLAIN}{{3,200}}(?:\|{_PLAIN}{{3,200}}){{1,5}}").fullmatch
_CASELESS = re.compile(rf"\(\?i\){_PLAIN}{{1,200}}").fullmatch
# A pattern within this length and without counts always compiles, so that can wait until needed.
_SURE_TO_COMPILE = 200
_WINDOW_BYTES = 1 << 13
_TWINS = [(twin.encode(), letter.encode()) for letter, twin in ASCII_TWINS.items()]
_BEYOND_ASCII = bytes(range(0x80, 0x100))


class Matcher(Protocol):
    @property
    def plan(self) -> Plan: ...

    def find(self, text: bytes, start: int, stop: int) -> int:
        """An offset at the first match in the whole lines from `start` to `stop`, or -1."""


def compile_pattern(pattern: str) -> Matcher:
    """Raises EngineError for a bad pattern."""
    if _LITERAL(pattern):
        return _Literal(pattern.encode())
    if _FEW_LITERALS(pattern):
        return _Literals(pattern.encode().split(b"|"))
    if pattern.isascii() and _CASELESS(pattern):
        return _Caseless(pattern)
    return _Regex(pattern)


class _Literal:
    __slots__ = ("_needle", "plan")

    def __init__(self, needle: bytes) -> None:
        self._needle = needle
        self.plan: Plan = needle.lower()

    def find(self, text: bytes, start: int, stop: int) -> int:
        return find(text, self._needle, start, stop)  # type: ignore[no-any-return]


class _Literals:
    """A pass of SIMD for each of a few literals beats one of RE2, which reads byte by byte."""

    def __init__(self, needles: list[bytes]) -> None:
        self._needles = needles
        self.plan: Plan = AnyOf(tuple(map(bytes.lower, needles)))

    def find(self, text: bytes, start: int, stop: int) -> int:
        # By windows: an absent literal must not be sought to the end again after each hit.
        while start < stop:
            end = text.find(b"\n", start + _WINDOW_BYTES, stop) + 1 or stop
            first = end
            for needle in self._needles:
                if 0 <= (match := find(text, needle, start, end)) < first:
                    first = match
            if first < end:
                return first
            start = end
        return -1


class _Caseless:
    """An ASCII literal in any case. Making the text small costs less than compiling for RE2."""

    def __init__(self, pattern: str) -> None:
        self._pattern = pattern
        self.plan = pattern.removeprefix("(?i)").encode().lower()

    def find(self, text: bytes, start: int, stop: int) -> int:
        while start < stop:
            end = text.find(b"\n", start + _WINDOW_BYTES // 2, stop) + 1 or stop
            window = plain = translate(text[start:end], SMALL_LETTERS)
            if not window.isascii():
                for twin, letter in _TWINS:
                    if contains(plain, twin):
                        plain = plain.replace(twin, letter)
            if (match := find(plain, self.plan)) >= 0:
                # Replacing a twin moves the offsets.
                return start + int(match) if plain is window else self._regex.find(text, start, end)
            start = end
        return -1

    @cached_property
    def _regex(self) -> "_Regex":
        return _Regex(self._pattern)


class _Regex:
    """RE2 proposes matches with a form that needs no Unicode tables.

    A proposal stands if the text around it is ASCII. Otherwise its line is checked by itself.
    As in `rg --crlf`, nothing matches a lone CR, and `^` and `$` match at it.
    """

    def __init__(self, pattern: str) -> None:
        self._parsed = parsed = parse(pattern)
        self._needle = _longest_text(parsed.tree)
        self._anchored = self._loses_looks = False
        for look in parsed.looks:
            if look.kind in "^$":
                self._anchored = True
            else:
                self._loses_looks |= not look.word_side
        self._native = all(look.kind in render.NATIVE_LOOKS for look in parsed.looks)
        if len(pattern) > _SURE_TO_COMPILE or "{" in pattern:
            _ = self._loose

    @property
    def plan(self) -> Plan:
        return plan_for(self._parsed.tree)

    def find(self, text: bytes, start: int, stop: int) -> int:
        while start < stop:
            if self._needle:
                match = find(text, self._needle, start, stop)
                if match < 0:
                    break
                start = text.rfind(b"\n", start, match) + 1 or start
            end = text.find(b"\n", start + _WINDOW_BYTES, stop) + 1 or stop
            is_ascii = False
            if self._loses_looks:
                # Without its boundaries the pattern may match nearly every line. So take ASCII
                # lines, where they need not be dropped, apart from the others.
                wide = find_first_of(text, _BEYOND_ASCII, start, end)
                if wide >= 0:
                    end = text.rfind(b"\n", start, wide) + 1 or text.index(b"\n", wide) + 1
                is_ascii = not 0 <= wide < end
            if (match := self._find_in_window(text, start, end, is_ascii)) >= 0:
                return match
            start = end
        return -1

    def _find_in_window(self, text: bytes, start: int, stop: int, is_ascii: bool) -> int:
        sure = not self._loses_looks
        if self._anchored and text.find(b"\r", start, stop) >= 0:
            propose, sure = self._unanchored, False
        elif is_ascii and self._native:
            propose, sure = self._checker.ascii, True
        else:
            propose = self._loose
        while start < stop:
            match, after = propose(text, start, stop)[0]
            if not 0 <= match < stop:
                break
            if sure and text[match - 1 if match else 0 : after + 1].isascii():
                return match
            start = text.rfind(b"\n", start, match) + 1 or start
            end = text.index(b"\n", match)
            if (offset := self._checker.find(text[start:end])) >= 0:
                return start + offset
            start = end + 1
        return -1

    @cached_property
    def _loose(self) -> Program:
        return compiled(render.render(self._parsed.tree, render.LOOSE))

    @cached_property
    def _unanchored(self) -> Program:
        return compiled(render.render(self._parsed.tree, render.LOOSE_UNANCHORED))

    @cached_property
    def _checker(self) -> LineChecker:
        return LineChecker(self._parsed)


def _longest_text(node: Node) -> bytes:
    """The longest literal that every match holds, as far as a glance shows."""
    if isinstance(node, Text) and not node.caseless:
        return node.text.encode()
    if isinstance(node, Concat):
        return max(map(_longest_text, node.items), key=len, default=b"")
    return b""
