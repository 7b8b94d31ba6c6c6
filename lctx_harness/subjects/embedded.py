"""The JSON in a reply, and the text inside its strings."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from lctx_harness.subjects.paths import Paths

_JSON_START = re.compile(r"[{\[]")
_DECODER = json.JSONDecoder()
_FALSE_STARTS = 50  # each may read to the end of the text
_DEEPEST = 40
_LINE_KEY = re.compile(r"(?i)line|start|row|range|span|loc")
_OTHER_KEY = re.compile(r"(?i)col|char|byte|offset|count|total|end")
_LAST_KEY = re.compile(r"(?i)end_?(line|row)|line_?end")
_NAME_KEY = re.compile(r"(?i)(qualified_?|symbol_?|function_?)?name(_path)?|symbol|function")
_LEADING_NUMBER = re.compile(r"\W?L?(\d{1,9})\b")


class Quote(NamedTuple):
    """Some text, with the file, lines and symbol that stood beside it, as the server counts."""

    text: str
    path: str | None = None
    first: int | None = None
    last: int | None = None
    name: str = ""


def json_in(text: str) -> Iterator[Any]:
    """The JSON objects and arrays in a text that may also hold sentences."""
    position, false_starts = 0, 0
    while false_starts < _FALSE_STARTS and (start := _JSON_START.search(text, position)):
        try:
            document, position = _DECODER.raw_decode(text, start.start())
            yield document
        except (ValueError, RecursionError):
            position, false_starts = start.end(), false_starts + 1


def as_json(text: str) -> Any:
    """The object or array that is all of this text, or None."""
    try:
        return json.loads(text) if text.lstrip()[:1] in ("{", "[") else None
    except (ValueError, RecursionError):
        return None


def strings_in(text: str, paths: Paths) -> Iterator[Quote]:
    """A string's file is the nearest one among the keys above it and the values beside it."""
    for document in json_in(text):
        yield from _strings(document, paths, Quote("", paths.named_file), 0)


def _strings(node: Any, paths: Paths, place: Quote, depth: int) -> Iterator[Quote]:
    if depth > _DEEPEST:
        return
    if isinstance(node, str):
        yield place._replace(text=node)
        yield from _strings(as_json(node), paths, place, depth + 1) if node else ()
    elif isinstance(node, list) and all(isinstance(each, str) for each in node):
        yield place._replace(text="\n".join(node))
    elif isinstance(node, list):
        for inner in node:
            yield from _strings(inner, paths, place, depth + 1)
    elif isinstance(node, dict):
        if own := _place_of(node, paths):
            place = _described(own, node)
        elif (first := _first_line(node, None)) is not None:
            place = _described(Quote("", place.path, first), node)
        yield place
        for key, inner in node.items():
            file = paths.file(key)
            yield from _strings(inner, paths, Quote("", file) if file else place, depth + 1)


def _place_of(node: dict[str, Any], paths: Paths) -> Quote | None:
    """Where an object says that its text lies: in a value, or in an object of such values."""
    inner = (each for each in node.values() if isinstance(each, dict))
    for values in (node, *(each for each in inner if not _holds_text(each))):
        for value in values.values():
            written, _, line = str(value if isinstance(value, str) else "").partition(":")
            if isinstance(value, str) and (file := paths.file(value)):
                return Quote("", file, _first_line(node, None))
            if re.fullmatch(r"\d{1,9}(-\d+)?", line) and (file := paths.file(written)):
                return Quote("", file, int(line.partition("-")[0]))
    return None


def _described(place: Quote, node: dict[str, Any]) -> Quote:
    inner = [each for each in node.values() if isinstance(each, dict) and not _holds_text(each)]
    items = [item for each in (node, *inner) for item in each.items()]
    last = (value for key, value in items if _LAST_KEY.fullmatch(key) and isinstance(value, int))
    name = (value for key, value in items if _NAME_KEY.fullmatch(key) and isinstance(value, str))
    return place._replace(last=next(last, None), name=next(name, ""))


def _holds_text(node: dict[str, Any]) -> bool:
    return any(isinstance(each, str) and "\n" in each for each in node.values())


def _first_line(node: dict[str, Any], otherwise: int | None, depth: int = 0) -> int | None:
    for key, value in node.items():
        if isinstance(value, dict) and depth < 2 and not _holds_text(value):
            if (found := _first_line(value, None, depth + 1)) is not None:
                return found
        elif _LINE_KEY.search(key) and not _OTHER_KEY.search(key):
            value = value[0] if isinstance(value, list) and value else value
            if isinstance(value, int | str) and (number := _LEADING_NUMBER.match(str(value))):
                return int(number[1])
    return otherwise
