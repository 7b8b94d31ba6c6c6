"""What the engine hands back."""

from collections.abc import Sequence
from typing import NamedTuple


class EngineError(ValueError):
    """A request that cannot be answered. The message names the cause and the next step."""


class Hit(NamedTuple):
    """One matching line. `path` is relative to the root and `line` counts from 1."""

    path: str
    line: int
    text: str


class SearchResult(NamedTuple):
    """Hits in path order. `skipped` names what could not be read, unless the result is cut."""

    hits: list[Hit]
    truncated: bool
    served_by: str
    skipped: tuple[str, ...] = ()
    symbols: Sequence[str] = ()  # if given, the definition around each hit, or "" for none
