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


# A hit, the text that it lies in, and there its line's start and end, and its file's.
Spot = tuple[Hit, bytes, int, int, int, int]


class SearchResult(NamedTuple):
    """Hits in path order. `skipped` names what could not be read, unless the result is cut."""

    hits: list[Hit]
    truncated: bool
    served_by: str
    skipped: tuple[str, ...] = ()
    symbols: Sequence[str] = ()  # if given, the definition around each hit, or "" for none


class Surroundings(NamedTuple):
    """A search's result, and the other lines around its hits, in the same order."""

    found: SearchResult
    around: list[Hit]


class FileList(NamedTuple):
    """As a SearchResult, with paths in place of hits."""

    paths: list[str]
    truncated: bool
    served_by: str
    skipped: tuple[str, ...] = ()


class Reference(NamedTuple):
    """A line that defines or uses a symbol, and the definition that it lies in."""

    hit: Hit
    inside: str
    is_definition: bool


class References(NamedTuple):
    """Definitions, then uses. `in_prose` counts the mentions left out: in comments and strings."""

    found: list[Reference]
    truncated: bool
    in_prose: int
    skipped: tuple[str, ...] = ()
