"""Names the definition around a line: what a search says about each of its hits."""

from lctx_engine.indentation import enclosing
from lctx_engine.languages import language_of

# A longer list, like one that was cut, is there to be narrowed rather than read.
MOST_LABELLED_HITS = 200
_ENOUGH_OF_A_LINE = 400


def label(path: str, text: bytes, start: int, end: int) -> str:
    """The name of the definition that holds the line from `start` to `end`, or nothing."""
    language = language_of(path)
    match = language and enclosing(text, start, min(end, start + _ENOUGH_OF_A_LINE), language)
    return match[match.lastindex or 0].decode(errors="replace") if match else ""
