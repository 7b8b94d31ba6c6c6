"""Names the definition around a line: what a search says about each of its hits."""

from lctx_engine.results import Spot
from lctx_engine.syntax.indentation import enclosing, goes_on, nearest, prepare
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
    """The label of each hit. Looking upwards stops at an earlier hit of the same depth."""
    found = []
    last_path, language = "", None
    # By a hit's indentation: where it starts, its label, and that definition's indentation.
    earlier: dict[int, tuple[int, str, int]] = {}
    for hit, text, start, end, file_start, _ in spots:
        if hit[0] != last_path:
            last_path, language, earlier = hit[0], language_of(hit[0]), {}
        if not language or text[start] not in b" \t":
            found.append("")
            continue
        end = min(end, start + _ENOUGH_OF_A_LINE)
        indent = end - start - len(text[start:end].lstrip(b" \t"))
        above, name, depth = earlier.get(indent) or (file_start, "", 0)
        match = nearest(text, start, end, indent, language, above)
        if name and not match and not goes_on(text, above, end, depth):
            name, match = "", nearest(text, start, end, indent, language, file_start)
        if match:
            group = match.lastindex or 1
            name, depth = match[group].decode(errors="replace") if group > 1 else "", len(match[1])
        earlier[indent] = start, name, depth
        found.append(name)
    return found
