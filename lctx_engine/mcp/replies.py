"""Results as the text that a model reads."""

import json
import re
from collections.abc import Iterable, Sequence
from itertools import repeat

from lctx_engine.files.excerpts import Excerpt
from lctx_engine.results import FileList, Hit, References, SearchResult, Surroundings

SKIPPED_NAMED = 5
_INDENTATION = " \t"
# A label holds for the lines below it in the same file. This one ends the last.
NO_SYMBOL = "[-]"
STILL_BUILDING = "[still indexing, so this is from a plain search: ask again later for more]"
NO_MATCHES = "[no matches]"
GREP_HINT = r"[\| is a literal bar here: write a|b for either]"
MOST_READ_BYTES = 512 << 10
_LINE_NUMBER = re.compile(r"(?m)^(\d+):")
_LIKE_CONTEXT = re.compile(r"\d+-")
# A path that would break its line, could not be sent as UTF-8, or looks like `path:line` itself.
# Alone on a line, it must not look like a notice or a numbered line either.
_NEEDS_QUOTES = re.compile(
    r'^["\[ ]|^\d+:|[\x00-\x1f\x7f\x85\u2028\u2029\ud800-\udfff]|:\d+(?:[: ]|$)'
)


def quote_path(path: str) -> str:
    """The path as it is, or as a JSON string where it could be misread."""
    if path.isprintable() and ":" not in path and path[:1] not in '"[ ':
        return path  # five times quicker than the pattern
    return json.dumps(path) if _NEEDS_QUOTES.search(path) else path


def unquote_path(path: str) -> str:
    """Undo `quote_path`, so that a path from a reply can be sent back unchanged."""
    if path.startswith('"'):
        try:
            return str(json.loads(path))
        except ValueError:
            pass
    return path


def printable(text: str) -> str:
    """The text with lone surrogates spelled out, as strict JSON parsers refuse them."""
    return text.encode(errors="backslashreplace").decode()


def _hit_lines(hits: Iterable[Hit], symbols: Iterable[str]) -> list[str]:
    lines, last_path, last_symbol = [], None, ""
    for (path, line, text), symbol in zip(hits, symbols, strict=False):
        if path != last_path:
            lines.append(quote_path(path))
            last_path, last_symbol = path, ""
        if symbol != last_symbol:
            lines.append(f"[in {symbol}]" if symbol else NO_SYMBOL)
            last_symbol = symbol
        lines.append(f"{line}:{text.lstrip(_INDENTATION)}")
    return lines


def format_references(result: References, unparsed: Sequence[str] = ()) -> str:
    lines = []
    for is_definition, kind in ((True, "definitions"), (False, "references")):
        found = [each for each in result.found if each.is_definition is is_definition]
        lines.append(f"[{kind}: {len(found)}]")
        lines += _hit_lines((each.hit for each in found), (each.inside for each in found))
    if result.truncated:
        lines.append("[cut: raise max_results, or narrow with ctx_search]")
    elif result.in_prose:
        lines.append(f"[in comments and strings, not shown: {result.in_prose}]")
    if unparsed:
        lines.append(f"[not parsed, so definitions may be missed or misread: {_some(unparsed)}]")
    if result.skipped:
        lines.append(format_skipped(result.skipped))
    return "\n".join(lines)


def format_search(result: SearchResult) -> str:
    lines = _hit_lines(result.hits, result.symbols or repeat(""))
    return _ended(lines, result, f"{len(result.hits)} hits")


def format_surroundings(result: Surroundings) -> str:
    """A hit is `12:text` and any other line `13-text`, both with their indentation."""
    lines, around, last_path = [], iter(result.around), None
    other = next(around, None)
    for path, line, text in result.found.hits:
        if path != last_path:
            while other and other[0] == last_path:
                lines.append(f"{other[1]}-{other[2]}")
                other = next(around, None)
            lines.append(json.dumps(path) if _LIKE_CONTEXT.match(path) else quote_path(path))
            last_path = path
        while other and other[1] < line and other[0] == path:
            lines.append(f"{other[1]}-{other[2]}")
            other = next(around, None)
        lines.append(f"{line}:{text}")
    lines += [f"{line}-{text}" for _, line, text in (other, *around)] if other else ()
    return _ended(lines, result.found, f"{len(result.found.hits)} hits")


def format_files(result: FileList) -> str:
    return _ended(list(map(quote_path, result.paths)), result, f"{len(result.paths)} files")


def _ended(lines: list[str], result: SearchResult | FileList, count: str) -> str:
    if not lines:
        lines.append(NO_MATCHES)
    if result.truncated:
        lines.append(f"[cut at {count}: narrow the search or raise max_results]")
    if result.skipped:
        lines.append(format_skipped(result.skipped))
    return "\n".join(lines)


def format_skipped(paths: tuple[str, ...]) -> str:
    return f"[skipped {len(paths)} unreadable or over 1 GiB: {_some(paths)}]"


def _some(paths: Sequence[str]) -> str:
    named = ", ".join(json.dumps(path) for path in paths[:SKIPPED_NAMED])
    named = named.replace(":", r"\u003a")  # a notice never looks like a hit
    return named + (", ..." if len(paths) > SKIPPED_NAMED else "")


def format_lines(lines: list[tuple[int, str]]) -> str:
    return "\n".join(f"{number}:{text}" for number, text in lines) or "The file is empty."


def within_limit(read: str) -> str:
    """The reply to a read, cut after a whole line if one fits."""
    data = read[: MOST_READ_BYTES + 1].encode(errors="replace")
    if len(data) <= MOST_READ_BYTES:
        return read
    kept = data[:MOST_READ_BYTES].decode(errors="ignore")
    limit = f"cut at {MOST_READ_BYTES >> 10} KB"
    whole = kept.rpartition("\n")[0]
    if numbers := _LINE_NUMBER.findall(whole):
        return f"{whole}\n[{limit}: go on with start_line={int(numbers[-1]) + 1}]"
    last = int(_LINE_NUMBER.findall(kept)[0])
    return (
        f"{kept}…\n[{limit}, inside line {last}: ctx_search shows any part of it; "
        f"the next is start_line={last + 1}]"
    )


def format_excerpts(excerpts: list[Excerpt]) -> str:
    """Each path is said once, where its best excerpt stands, and each line once."""
    by_path: dict[str, list[Excerpt]] = {}
    for excerpt in excerpts:
        by_path.setdefault(excerpt.path, []).append(excerpt)
    blocks = [f"[{excerpt.notice}]" for excerpt in excerpts if excerpt.notice]
    for path, group in by_path.items():
        blocks.append(quote_path(path))
        said: set[int] = set()
        current = ""
        # Whole bodies go first, so that no other excerpt takes lines out of them.
        for excerpt in sorted(group, key=lambda excerpt: not excerpt.span):
            if lines := [line for line in excerpt.lines if line[0] not in said]:
                said.update(number for number, _ in lines)
                if current and not excerpt.symbol:
                    blocks.append(NO_SYMBOL)
                symbol = "" if excerpt.symbol == current and not excerpt.span else excerpt.symbol
                blocks.append(_labelled(excerpt._replace(lines=lines, symbol=symbol)))
                current = "" if excerpt.span else excerpt.symbol
    return "\n".join(blocks) or "[nothing matches: try other words, or ctx_search]"


def format_bodies(excerpts: list[Excerpt]) -> str:
    if not excerpts[0].span:
        notice = "no definition found; not parsed, so these lines are from the first mention"
        return f"[{notice}]\n{_labelled(excerpts[0])}"
    return "\n".join([*(f"[{x.notice}]" for x in excerpts if x.notice), *map(_labelled, excerpts)])


def _labelled(excerpt: Excerpt) -> str:
    lines = format_lines(excerpt.lines)
    if excerpt.span:
        return f"[{excerpt.symbol} {excerpt.span[0]}-{excerpt.span[1]}]\n{lines}"
    return f"[in {excerpt.symbol}]\n{lines}" if excerpt.symbol else lines
