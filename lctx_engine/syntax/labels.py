"""Names the definition around a line: what a search says about each of its hits."""

from lctx_engine.results import Spot
from lctx_engine.syntax.indentation import enclosing, prepare
from lctx_engine.syntax.languages import language_of

# A longer list, like one that was cut, is there to be narrowed rather than read.
MOST_LABELLED_HITS = 200
_ENOUGH_OF_A_LINE = 400


def prepare_for(paths: set[str]) -> None:
    for language in filter(None, set(map(language_of, paths))):
        prepare(language)


def label(path: str, text: bytes, start: int, end: int, file_start: int = 0) -> str:
    """The name of the definition that holds the line from `start` to `end`, or nothing."""
    language = language_of(path)
    end = min(end, start + _ENOUGH_OF_A_LINE)
    match = language and enclosing(text, start, end, language, file_start)
    return match[match.lastindex or 0].decode(errors="replace") if match else ""


def labels(spots: list[Spot]) -> list[str]:
    """The label of each hit. A line in the margin lies in no definition."""
    return [
        label(hit[0], text, start, end, file_start) if text[start] in b" \t" else ""
        for hit, text, start, end, file_start in spots
    ]
