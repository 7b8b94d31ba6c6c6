"""Chooses how a pattern is matched. Each way takes time linear in the text."""

import re
from typing import Protocol

from lctx_engine.pattern import shapes
from lctx_engine.pattern.expression import Expression
from lctx_engine.pattern.plan import Plan
from lctx_engine.pattern.syntax import MAX_PATTERN_CHARS

_PLAIN = r"[^\\.+*?()|\[\]{}^$\r\n\ud800-\udfff]"
_ESCAPED = r"\\[\\.+*?()|\[\]{}^$]"
_CHAR = rf"(?:{_PLAIN}|{_ESCAPED})"
_LITERAL = re.compile(rf"{_PLAIN}{{1,{MAX_PATTERN_CHARS}}}").fullmatch
_SHAPE = re.compile(
    rf"(?P<few>{_PLAIN}{{3,200}}+(?:\|{_PLAIN}{{3,200}}+){{1,5}})"
    rf"|(?P<escaped>{_CHAR}{{1,200}}+)"
    rf"|\(\?i\)(?P<caseless>{_CHAR}{{1,200}}+)"
    r"|\\b(?P<word>\w{2,200}+)\\b"
    rf"|(?P<head>{_CHAR}{{4,200}}+)\\w\*(?P<tail>(?!\w){_CHAR}{{1,200}}+)",
    re.ASCII,
).fullmatch


class Matcher(Protocol):
    @property
    def plan(self) -> Plan: ...

    def find(self, text: bytes, start: int, stop: int) -> int:
        """An offset at the first match in the whole lines from `start` to `stop`, or -1."""


def compile_pattern(pattern: str) -> Matcher:
    """Raises EngineError for a bad pattern."""
    if _LITERAL(pattern):
        return shapes.Literal(pattern.encode())
    if shape := _SHAPE(pattern):
        if shape["few"]:
            return shapes.Literals(pattern.encode().split(b"|"))
        if shape["escaped"]:
            return shapes.Literal(_unescaped(pattern))
        if shape["word"]:
            return shapes.WholeWord(shape["word"].encode())
        if shape["caseless"] and pattern.isascii():
            return shapes.Caseless(_unescaped(shape["caseless"]))
        if shape["head"] and pattern.isascii():
            return shapes.Stem(pattern, _unescaped(shape["head"]), _unescaped(shape["tail"]))
    return Expression(pattern)


def _unescaped(literal: str) -> bytes:
    return b"\\".join([part.replace(b"\\", b"") for part in literal.encode().split(b"\\\\")])
