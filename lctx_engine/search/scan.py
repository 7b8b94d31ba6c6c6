"""The hits in a text, found by reading all of it."""

from collections.abc import Iterable

from stringzilla import count

from lctx_engine.files.text import shown_line
from lctx_engine.pattern.matcher import Matcher
from lctx_engine.results import Hit, Spot


def search_texts(matcher: Matcher, files: Iterable[tuple[str, bytes]], limit: int) -> list[Spot]:
    """The first `limit` hits in these paths and texts."""
    hits = []
    for path, text in files:
        position, line, size = 0, 1, len(text)
        while position < size and (match := matcher.find(text, position, size)) >= 0:
            start, end = text.rfind(b"\n", 0, match) + 1, text.index(b"\n", match)
            if start > position:
                line += count(text, b"\n", position, start)
            hit = Hit(path, line, shown_line(text, start, match, end))
            hits.append((hit, text, start, end, 0))
            if len(hits) >= limit:
                return hits
            position, line = end + 1, line + 1
    return hits
