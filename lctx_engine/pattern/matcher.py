"""Splits a pattern into alternatives, and chooses how each is matched, in time linear in the text.

An alternative has a plan of its own, so it is sought only in the blocks that it can match in.
"""

import re
from collections.abc import Sequence
from typing import Protocol

from lctx_engine.pattern import shapes
from lctx_engine.pattern.expression import Expression
from lctx_engine.pattern.plan import Plan
from lctx_engine.pattern.syntax import MAX_PATTERN_CHARS, parse
from lctx_engine.results import EngineError

# Past this, one pass of RE2 beats a pass for each.
MOST_ALTERNATIVES = 24
_LONGEST_SPLIT = 4000
_CASELESS = "(?i)"
_PLAIN = r"[^\\.+*?()|\[\]{}^$\r\n\ud800-\udfff]"
_LITERAL = re.compile(rf"{_PLAIN}{{1,{MAX_PATTERN_CHARS}}}").fullmatch
_ESCAPED = re.compile(r"\\(.)")
_PIECE = rf"(?>{_PLAIN}++|\\[\\.+*?()|\[\]{{}}^$/#@'\"=:-])++"
_CHAIN = re.compile(rf"(?:\.\*)?{_PIECE}(?>\.\*{_PIECE})*+(?:\.\*)?").fullmatch
_PIECES = re.compile(rf"\.\*|({_PIECE})").findall
_WORD = re.compile(r"\\b(\w{2,200}+)\\b", re.ASCII).fullmatch
# Only simple groups and classes, so that each `|` outside them surely parts two alternatives.
_CLASS = r"\[\^?+(?>[^\[\]\\]|\\.)++\]"
_ALTERNATIVE = rf"(?>[^\\|()\[]++|\\.|{_CLASS}|\((?:\?:|(?!\?))(?>[^\\()\[]|\\.|{_CLASS})*+\))++"
_SPLITS = re.compile(rf"{_ALTERNATIVE}(?>\|{_ALTERNATIVE})*+").fullmatch
_ALTERNATIVES = re.compile(_ALTERNATIVE).findall


class Matcher(Protocol):
    @property
    def plan(self) -> Plan: ...

    def find(self, text: bytes, start: int, stop: int) -> int:
        """An offset at the first match in the whole lines from `start` to `stop`, or -1."""


def compile_pattern(pattern: str) -> Sequence[Matcher]:
    """A line matches if any of these finds it. Raises EngineError for a bad pattern."""
    if _LITERAL(pattern):
        return (shapes.Literal(pattern.encode()),)
    rest = pattern.removeprefix(_CASELESS)
    if len(rest) <= _LONGEST_SPLIT and _SPLITS(rest):
        alternatives = dict.fromkeys(_ALTERNATIVES(rest))
        if len(alternatives) <= MOST_ALTERNATIVES:
            try:
                return [_alternative(each, len(rest) < len(pattern)) for each in alternatives]
            except EngineError:
                parse(pattern)  # says where in the whole pattern
                raise
    return (Expression(pattern),)


def _alternative(source: str, is_caseless: bool) -> Matcher:
    if not is_caseless and _LITERAL(source):
        return shapes.Literal(source.encode())
    if _CHAIN(source) and (source.isascii() or not is_caseless):
        pieces = [
            (_ESCAPED.sub(_second_character, each) if "\\" in each else each).encode()
            for each in _PIECES(source)
            if each
        ]
        if is_caseless:
            return shapes.CaselessChain(_CASELESS + source, pieces)
        return shapes.Chain(source, pieces) if pieces[1:] else shapes.Literal(pieces[0])
    if not is_caseless and (word := _WORD(source)):
        return shapes.WholeWord(word[1].encode())
    return Expression(_CASELESS * is_caseless + source)


def _second_character(escape: re.Match[str]) -> str:
    return escape[1]
