"""The hits in a text, found by reading all of it."""

from collections.abc import Iterable, Sequence

from stringzilla import count

from lctx_engine.files.text import shown_line
from lctx_engine.pattern.matcher import Matcher
from lctx_engine.results import Hit, Spot


def search_texts(
    matchers: Sequence[Matcher], files: Iterable[tuple[str, bytes]], limit: int, one_a_file: bool
) -> list[Spot]:
    """The first `limit` hits in these paths and texts."""
    hits: list[Spot] = []
    for path, text in files:
        own: list[Spot] = []
        wanted, size = 1 if one_a_file else limit - len(hits), len(text)
        for matcher in matchers:
            if (match := matcher.find(text, 0, size)) >= 0:
                own = merged(own, _from(match, matcher, path, text, wanted), wanted)
        if own:
            hits += own
            if len(hits) >= limit:
                break
    return hits


def merged(earlier: list[Spot], more: list[Spot], limit: int, by_file: bool = False) -> list[Spot]:
    """Two alternatives' hits in one text. Of two on one line, the earlier stands."""
    if not (earlier and more):
        return earlier or more
    at = 4 if by_file else 2
    both = {spot[at]: spot for spot in more} | {spot[at]: spot for spot in earlier}
    return [both[offset] for offset in sorted(both)[:limit]]


def _from(match: int, matcher: Matcher, path: str, text: bytes, limit: int) -> list[Spot]:
    hits: list[Spot] = []
    position, line, size = 0, 1, len(text)
    while match >= 0:
        start, end = text.rfind(b"\n", 0, match) + 1, text.index(b"\n", match)
        if start > position:
            line += count(text, b"\n", position, start)
        hits.append(
            (Hit(path, line, shown_line(text, start, match, end)), text, start, end, 0, size)
        )
        position, line = end + 1, line + 1
        match = matcher.find(text, position, size) if position < size and len(hits) < limit else -1
    return hits
