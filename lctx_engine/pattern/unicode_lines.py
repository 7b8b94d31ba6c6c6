"""Decides exactly whether a pattern matches one line that is not plain ASCII."""

from collections.abc import Iterator
from functools import cached_property

from lctx_engine.pattern import render
from lctx_engine.pattern.charset import ALL_ASCII, CharSet, span
from lctx_engine.pattern.program import Program, compiled
from lctx_engine.pattern.syntax import WORD, Look, Node, Parsed, Repeat, Text

# Keeps a match from starting between a character and its tags.
_TAGGED_PREFIX = r"\A(?s:...)*?"
_INVALID_BYTES = range(0xDC80, 0xDD00)  # as `surrogateescape` decodes them
_NO_STAND_IN = "\x80"
_NEWLINE = 1 << 10


class LineChecker:
    def __init__(self, parsed: Parsed) -> None:
        self._parsed = parsed
        self._kinds = {look.kind for look in parsed.looks}
        self._native = all(
            look.word_side or look.kind in render.NATIVE_LOOKS for look in parsed.looks
        )

    def find(self, line: bytes) -> int:
        """An offset in or at the line's first match, or -1. A lone CR splits the line."""
        offset = 0
        for piece in line.split(b"\r"):
            if (match := self._find_in_piece(piece)) >= 0:
                return offset + match
            offset += len(piece) + 1
        return -1

    def _find_in_piece(self, piece: bytes) -> int:
        if self._native and piece.isascii():
            return self.ascii(piece, 0, len(piece))[0][0]
        characters = piece.decode(errors="surrogateescape")
        if self._native and (plain := characters.translate(self._stand_ins)).isascii():
            match = self.ascii(plain.encode(), 0, len(plain))[0][0]
        elif self._kinds <= {"^", "$"}:
            return self._unicode(piece, 0, len(piece))[0][0]
        else:
            tagged = characters.translate(self._tags).encode()
            end = self._tagged(tagged, 0, len(tagged))[0][1]
            match = len(tagged[:end].decode()) // 3 if end >= 0 else -1
        return len(characters[:match].encode(errors="surrogateescape")) if match >= 0 else -1

    @cached_property
    def ascii(self) -> Program:
        return compiled(render.render(self._parsed.tree, render.ASCII))

    @cached_property
    def _unicode(self) -> Program:
        return compiled(render.render(self._parsed.tree, render.UNICODE))

    @cached_property
    def _tagged(self) -> Program:
        return compiled(_TAGGED_PREFIX + render.render(self._parsed.tree, render.TAGGED))

    @cached_property
    def _stand_ins(self) -> "_StandIns":
        words = WORD if self._parsed.unicode_words else CharSet(WORD.ascii)
        return _StandIns({words, *_sets_in(self._parsed.tree)})

    @cached_property
    def _tags(self) -> "_Tags":
        return _Tags(WORD if self._parsed.unicode_words else CharSet(WORD.ascii))


def _sets_in(node: Node) -> Iterator[CharSet]:
    if isinstance(node, CharSet):
        yield node
    elif isinstance(node, Text):
        for code in map(ord, set(node.text)):
            yield span(code, code).caseless(True) if node.caseless else span(code, code)
    elif isinstance(node, Repeat):
        yield from _sets_in(node.item)
    elif not isinstance(node, Look):
        for item in node.items:
            yield from _sets_in(item)


class _StandIns(dict[int, str]):
    """For each character, an ASCII one that is in just the same sets, if there is one.

    The pattern cannot tell the two apart, so its ASCII form decides the line. That compiles in
    microseconds, where a few Unicode classes take milliseconds.
    """

    def __init__(self, sets: set[CharSet]) -> None:
        super().__init__((code, chr(code)) for code in range(128))
        self._sets = sets

    def __missing__(self, code: int) -> str:
        alike = ALL_ASCII & ~_NEWLINE  # no set holds CR, so it stands for what is in none
        for chars in self._sets:
            inside = code not in _INVALID_BYTES and chars.holds(code)
            alike &= chars.ascii if inside else ~chars.ascii
        self[code] = chr(alike.bit_length() - 1) if alike else _NO_STAND_IN
        return self[code]


class _Tags(dict[int, str]):
    """Puts each character between its tags; see `render.TAGGED`."""

    def __init__(self, words: CharSet) -> None:
        self._words = words

    def __missing__(self, code: int) -> str:
        tag = "w" if self._words.holds(code) else "\n"
        # An invalid byte becomes a newline, which no pattern matches.
        self[code] = "\n\n\n" if code in _INVALID_BYTES else tag + chr(code) + tag
        return self[code]
