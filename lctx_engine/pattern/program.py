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
# The binding's private class: the `re`-like wrapper around it triples the cost of a call.
try:
    _RE2 = re2._re2.RE2
    _UNANCHORED = _RE2.Anchor.UNANCHORED
    _is_known = _RE2(b"b", _OPTIONS).Match(_UNANCHORED, b"abc", 0, 3)[0] == (1, 2)
except (AttributeError, TypeError):
    _is_known = False
if not _is_known:
    raise ImportError(
        "This google-re2 lacks the private class that lctx_engine uses. "
        "Install the version in lctx-bench's requirements.txt."
    )


def compiled(source: str) -> Program:
    program = _RE2(source.encode(), _OPTIONS)
    if not program.ok():
        raise EngineError("The pattern is too large to compile. Shorten it or lower its counts.")
    return partial(program.Match, _UNANCHORED)
