"""Finds the lines that match a pattern, in time linear in the text."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cached_property

import re2
import stringzilla

from lctx_engine.pattern import render
from lctx_engine.pattern.syntax import WORD, Concat, Node, Text, parse
from lctx_engine.results import EngineError

# Where the first match starts between two offsets, or -1.
Find = Callable[[bytes, int, int], int]

_OPTIONS = re2.Options()
_OPTIONS.log_errors = False
_OPTIONS.never_capture = True
_OPTIONS.max_mem = 64 << 20
_UNANCHORED = re2._re2.RE2.Anchor.UNANCHORED
# Keeps a match from starting inside a pair of tags.
_TAGGED_PREFIX = r"\A(?s:...)*?"


class Matcher:
    """A compiled pattern. Raises EngineError for a bad one.

    One pass of RE2 is exact on ASCII text. Elsewhere a looser pass proposes lines, and each is
    checked by itself. As in `rg --crlf`, nothing matches a lone CR, and `^` and `$` match at it.
    """

    def __init__(self, pattern: str) -> None:
        parsed = parse(pattern)
        self.tree = parsed.tree
        self._looks = parsed.looks
        self._unicode_words = parsed.unicode_words
        self._native = self._looks <= render.NATIVE_LOOKS.keys()
        self._needle = _longest_text(self.tree)
        self._is_literal = isinstance(self.tree, Text)
        if not self._is_literal:
            self._ascii = self._compile(render.ASCII)

    def may_match(self, text: bytes) -> bool:
        """A quick test that is never wrong when it says no."""
        return not self._needle or bool(stringzilla.contains(text, self._needle))

    def lines(self, text: bytes) -> Iterator[tuple[int, int, int]]:
        """For each matching line, the offsets of its start, its first match and its newline."""
        find: Find
        if self._is_literal:
            find, exact = self._find_literal, True
        elif self._looks and 13 in text:
            find, exact = self._loose_unanchored, False
        elif text.isascii():
            find, exact = self._ascii, self._native
        else:
            find, exact = self._loose, False
        position, size = 0, len(text)
        while position < size and 0 <= (match := find(text, position, size)) < size:
            start = text.rfind(b"\n", 0, match) + 1
            end = text.index(b"\n", match)
            position = end + 1
            if exact:
                yield start, match, end
            elif (offset := self._find_in_line(text[start:end])) >= 0:
                yield start, start + offset, end

    def _find_literal(self, text: bytes, start: int, end: int) -> int:
        position: int = stringzilla.find(text, self._needle, start, end)
        return position

    def _find_in_line(self, line: bytes) -> int:
        offset = 0
        for piece in line.split(b"\r"):
            if self._native and piece.isascii():
                match = self._ascii(piece, 0, len(piece))
            elif self._looks <= {"^", "$"}:
                match = self._unicode(piece, 0, len(piece))
            else:
                match = self._find_tagged(piece)
            if match >= 0:
                return offset + match
            offset += len(piece) + 1
        return -1

    def _find_tagged(self, line: bytes) -> int:
        characters = line.decode(errors="surrogateescape")
        tagged = characters.translate(_TAGS[self._unicode_words]).encode()
        end = self._tagged(_UNANCHORED, tagged, 0, len(tagged))[0][1]
        if end < 0:
            return -1
        # The match's end, near enough to its start for clipping a long line.
        return len(characters[: len(tagged[:end].decode()) // 3].encode(errors="surrogateescape"))

    @cached_property
    def _loose(self) -> Find:
        return self._compile(render.LOOSE)

    @cached_property
    def _loose_unanchored(self) -> Find:
        return self._compile(render.LOOSE_UNANCHORED)

    @cached_property
    def _unicode(self) -> Find:
        return self._compile(render.UNICODE)

    @cached_property
    def _tagged(self) -> Callable[..., list[tuple[int, int]]]:
        return _compiled(_TAGGED_PREFIX + render.render(self.tree, render.TAGGED))

    def _compile(self, form: render.Form) -> Find:
        match = _compiled(render.render(self.tree, form))
        return lambda text, start, end: match(_UNANCHORED, text, start, end)[0][0]


def _compiled(source: str) -> Callable[..., list[tuple[int, int]]]:
    # The binding's own class: the `re`-like wrapper around it triples the cost of a call.
    compiled = re2._re2.RE2(source.encode(), _OPTIONS)
    if not compiled.ok():
        raise EngineError("The pattern is too large to compile. Shorten it or lower its counts.")
    match: Callable[..., list[tuple[int, int]]] = compiled.Match
    return match


def _longest_text(node: Node) -> bytes:
    """The longest literal that every match holds, as far as a glance shows."""
    if isinstance(node, Text):
        return node.text.encode()
    if isinstance(node, Concat):
        return max(map(_longest_text, node.items), key=len, default=b"")
    return b""


class _Tags(dict[int, str]):
    """The table that puts each character between its tags; see `render.TAGGED`."""

    def __init__(self, unicode_words: bool) -> None:
        self._unicode_words = unicode_words

    def __missing__(self, code: int) -> str:
        is_word = bool(WORD.ascii >> code & 1)
        if code > 0x7F and self._unicode_words:
            ranges = WORD.wide_ranges()
            low, high = ranges[bisect_right(ranges, (code + 1, 0)) - 1]
            is_word = low <= code <= high
        tag = "w" if is_word else "\n"
        # An invalid byte becomes a newline, which no pattern matches.
        self[code] = "\n\n\n" if 0xDC80 <= code <= 0xDCFF else tag + chr(code) + tag
        return self[code]


_TAGS = {True: _Tags(True), False: _Tags(False)}
