"""Whole definitions as excerpts."""

import re
from difflib import get_close_matches

from lctx_engine.files.excerpts import Excerpt, line_start, lines_from
from lctx_engine.results import EngineError
from lctx_engine.syntax.indentation import body_end
from lctx_engine.syntax.symbols import Outline

LONGEST_BODY_LINE = 2000  # bytes; only generated code has longer lines
MOST_NAMESAKES = 100
_LINES_FROM_A_MENTION = 20
_DECORATIONS = (b"@", b"#[")


def body(path: str, text: bytes, name: str, header: int, end: int) -> Excerpt:
    """The lines from `header` to `end`, and the decorators or attributes just above them."""
    start = header = line_start(text, header)
    while start:
        above = line_start(text, start - 1)
        if not text[above:start].lstrip().startswith(_DECORATIONS):
            break
        start = above
    lines = lines_from(text, start, text.count(b"\n", start, end - 1) + 1, LONGEST_BODY_LINE)
    return Excerpt(path, lines, name, (lines[0][0], lines[-1][0]))


def split_symbol(symbol: str) -> tuple[tuple[str, ...], str]:
    """The owners and the name in `Cache.get`, `Cache::get` or `get()`."""
    *owners, name = re.split(r"\.|::", symbol.strip().removesuffix("()"))
    if not name:
        raise EngineError("symbol has no name. Give one such as `get` or `Cache.get`.")
    return tuple(owners), name


def read_symbol(path: str, text: bytes, outline: Outline, symbol: str) -> list[Excerpt]:
    """Every definition of a symbol in one file. Raises EngineError."""
    owners, name = split_symbol(symbol)
    found, shown_to = [], 0
    namesakes = outline.named(name, owners)
    if len(namesakes) > MOST_NAMESAKES:
        raise EngineError(
            f"{path!r} defines {symbol!r} {len(namesakes)} times; the limit is {MOST_NAMESAKES}. "
            f"Name its owner too, as in {namesakes[0].label}, or read by lines."
        )
    for each in namesakes:
        if each.start >= shown_to:
            found.append(body(path, text, each.label, each.start, each.end))
            shown_to = text.find(b"\n", each.end - 1)
    if found:
        return found
    if not outline.is_parsed and (mention := re.search(whole_word(name), text)):
        start = line_start(text, mention.start())
        count = max(_LINES_FROM_A_MENTION, text.count(b"\n", start, body_end(text, start)) + 1)
        return [Excerpt(path, lines_from(text, start, count))]
    known = {each.label: None for each in outline.named(name)} or get_close_matches(
        name, {each.name for each in outline.symbols}
    )
    hint = f"Did you mean {', '.join(list(known)[:5])}?" if known else "Try ctx_search."
    raise EngineError(f"{path!r} does not define {symbol!r}. {hint}")


def whole_word(name: str) -> re.Pattern[bytes]:
    """The name comes first and its left edge is checked after, so that `re` scans for a literal."""
    literal, letter = re.escape(name.encode(errors="replace")), rb"[\w$\x80-\xff]"
    return re.compile(rb"%s(?<!%s%s)(?!%s)" % (literal, letter, literal, letter))
