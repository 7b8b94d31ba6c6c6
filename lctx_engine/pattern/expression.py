"""Matches any pattern, through RE2."""

from functools import cached_property

from stringzilla import find_first_of

from lctx_engine.pattern import render
from lctx_engine.pattern.needles import find_by_needles
from lctx_engine.pattern.plan import OrTwin, Plan, plan_for
from lctx_engine.pattern.program import Program, compiled
from lctx_engine.pattern.syntax import Concat, Node, Text, parse
from lctx_engine.pattern.unicode_lines import LineChecker

WINDOW_BYTES = 1 << 13
# A pattern within this length and without counts always compiles, so that can wait until needed.
_SURE_TO_COMPILE = 200
_MOST_NEEDLES = 4
_BEYOND_ASCII = bytes(range(0x80, 0x100))


class Expression:
    """RE2 proposes matches with a form that needs no Unicode tables.

    A proposal stands if the text around it is ASCII. Otherwise its line is checked by itself.
    As in `rg --crlf`, nothing matches a lone CR, and `^` and `$` match at it.
    """

    def __init__(self, pattern: str) -> None:
        self._parsed = parsed = parse(pattern)
        self._needles = sorted(_texts(parsed.tree), key=len, reverse=True)[:_MOST_NEEDLES]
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
        return OrTwin(plan_for(self._parsed.tree))

    def find(self, text: bytes, start: int, stop: int) -> int:
        if self._needles:
            return find_by_needles(text, start, stop, self._needles, self.scan, self.scan)
        return self.scan(text, start, stop)

    def scan(self, text: bytes, start: int, stop: int) -> int:
        """As `find`, with RE2 reading every byte."""
        while start < stop:
            end = text.find(b"\n", start + WINDOW_BYTES, stop) + 1 or stop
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


def _texts(node: Node) -> list[bytes]:
    """The literals that every match holds, as far as a glance shows."""
    if isinstance(node, Text) and not node.caseless:
        return [node.text.encode()]
    if isinstance(node, Concat):
        return [text for item in node.items for text in _texts(item)]
    return []
