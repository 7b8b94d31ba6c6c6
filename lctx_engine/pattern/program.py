"""Compiles RE2 source."""

from collections.abc import Callable
from functools import partial

import re2

from lctx_engine.results import EngineError

# Searches text between two offsets. The result's first item is the match's span, or (-1, -1).
Program = Callable[[bytes, int, int], list[tuple[int, int]]]

_OPTIONS = re2.Options()
_OPTIONS.log_errors = False
_OPTIONS.never_capture = True
_OPTIONS.max_mem = 64 << 20
_UNANCHORED = re2._re2.RE2.Anchor.UNANCHORED


def compiled(source: str) -> Program:
    # The binding's own class: the `re`-like wrapper around it triples the cost of a call.
    program = re2._re2.RE2(source.encode(), _OPTIONS)
    if not program.ok():
        raise EngineError("The pattern is too large to compile. Shorten it or lower its counts.")
    return partial(program.Match, _UNANCHORED)
