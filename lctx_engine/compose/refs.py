"""`ctx_refs`: where a name is defined and where it is used.

The term index, or else a search, says which files mention the name, and their outlines say what
each mention is. Names are matched, not resolved: docs/compose.md lists what that cannot tell.
"""

import re
from collections.abc import Iterator

from lctx_engine.compose.codebase import CodeBase
from lctx_engine.compose.roles import folder_and_title, role_of
from lctx_engine.compose.terms import core_of, words
from lctx_engine.files.excerpts import line_start
from lctx_engine.files.text import shown_line
from lctx_engine.results import EngineError, Hit, Reference, References
from lctx_engine.syntax.bodies import split_symbol, whole_word
from lctx_engine.syntax.languages import RUBY, language_of
from lctx_engine.syntax.symbols import Outline

# A word that is everywhere in comments would otherwise have the whole tree parsed.
MOST_BYTES_READ = 16 << 20
_UNPARSED_SOUGHT = 20
_IMPORTERS_TRIED = 200
_RUBY_MARK = re.compile(rb"[?!](?!=)")  # `save!` is another method than `save`
# In a string, a name set off like this stands for the symbol: "name", "app.name", "{name}".
_BEFORE_A_NAME, _AFTER_A_NAME = b"\"'{.:", b"\"'}:"


def references(code: CodeBase, symbol: str, max_results: int) -> References:
    """Source comes before tests, and within each, files are in path order."""
    owners, name = split_symbol(symbol)
    if len(name.split()) > 1 or not words(name.encode(errors="replace")):
        raise EngineError("symbol must be one name, such as `get` or `Cache.get`. Try ctx_search.")
    definitions: list[Reference] = []
    uses: list[Reference] = []
    files, defining = code.files_with(name)
    in_prose = read = 0
    is_cut = False
    aliases: dict[tuple[str, str], None] = {}
    # Files with a definition go first, so that a cut reply still holds the definitions.
    for path in sorted(files, key=lambda path: (path not in defining, _order(path))):
        is_full = len(definitions) + len(uses) > max_results
        if read > MOST_BYTES_READ or (is_full and path not in defining):
            is_cut = True
            break
        text = code.text(path) or b""
        read += len(text)
        if len(definitions) > max_results or not whole_word(name).search(text):
            continue
        outline = code.outlines.of(path, text)
        for original, alias in outline.aliases:
            if original.decode(errors="replace") == name and alias != original:
                aliases[path, alias.decode(errors="replace")] = None
        for mention in _mentions(path, text, outline, name, owners):
            if mention is None:
                in_prose += 1
            else:
                (definitions if mention.is_definition else uses).append(mention)
            if len(definitions) > max_results or (path not in defining and len(uses) > max_results):
                break
    shown = {mention.hit[:2] for mention in definitions + uses}
    for mention in (each for alias in aliases for each in _uses_of_alias(code, *alias)):
        if mention.hit[:2] not in shown and len(uses) <= max_results:
            shown.add(mention.hit[:2])
            uses.append(mention)
    order = {path: _order(path) for path, _ in shown}
    for found in (definitions, uses):
        found.sort(key=lambda mention: (order[mention.hit.path], mention.hit.line))
    total = len(definitions) + len(uses)
    definitions = definitions[: max(max_results - len(uses), (max_results + 1) // 2)]
    kept = (definitions + uses)[:max_results]
    return References(kept, is_cut or len(kept) < total, in_prose)


def unparsed(code: CodeBase, symbol: str, found: References) -> list[str]:
    """With no definition, files that are not known to be code count too."""
    paths = dict.fromkeys(each.hit.path for each in found.found)
    if not any(each.is_definition for each in found.found):
        word = re.escape(core_of(split_symbol(symbol)[1].encode(errors="replace")).decode())
        paths |= dict.fromkeys(code.search(rf"\b{word}\b", _UNPARSED_SOUGHT))
    return [x for x in paths if not code.outlines.of(x, code.text(x) or b"").is_parsed]


def _order(path: str) -> tuple[int, list[str]]:
    return role_of(path), path.split("/")


def _uses_of_alias(code: CodeBase, home: str, alias: str) -> Iterator[Reference]:
    """In the file that gives the alias, and in those that import it from there."""
    module = whole_word(folder_and_title(home)[1])
    for path in [home, *sorted(code.files_with(alias)[0] - {home})[:_IMPORTERS_TRIED]]:
        text = code.text(path) or b""
        if path != home and not module.search(text):
            continue
        outline = code.outlines.of(path, text)
        imports = (text[start:end] for start, end in outline.imports)
        if path == home or any(module.search(x) and whole_word(alias).search(x) for x in imports):
            mentions = _mentions(path, text, outline, alias, (), is_alias=True)
            yield from (each for each in mentions if each and not each.is_definition)


def _mentions(
    path: str,
    text: bytes,
    outline: Outline,
    name: str,
    owners: tuple[str, ...],
    is_alias: bool = False,
) -> Iterator[Reference | None]:
    """One for each line that holds the name; None for a mention in a comment or a string."""
    wanted = outline.named(name, owners)
    wanted_by_line = {line_start(text, symbol.name_start): symbol for symbol in wanted}
    others = {each.name_start for each in outline.named(name)} - {s.name_start for s in wanted}
    number, counted, done_to = 1, 0, 0
    is_ruby = language_of(path) is RUBY
    for match in whole_word(name).finditer(text):
        at = match.start()
        if at < done_to or at in others:
            continue
        if is_alias and text.endswith(b".", 0, at) and not text.endswith(b"..", 0, at):
            continue  # a member of something else
        if is_ruby and _RUBY_MARK.match(text, match.end()):
            continue
        is_quoted = text[at - 1] in _BEFORE_A_NAME and text[match.end()] in _AFTER_A_NAME
        if outline.is_prose(at) and not is_quoted:
            yield None
            continue
        start, done_to = line_start(text, at), text.find(b"\n", at)
        number += text.count(b"\n", counted, start)
        counted = start
        if definition := wanted_by_line.get(start):
            # `impl Cache` in Rust holds definitions, but only refers to the type.
            is_definition = not text.startswith((b"impl", b"unsafe impl"), definition.start)
            inside = definition.owners[-1] if definition.owners else ""
        else:
            around = outline.around(at)
            is_definition, inside = False, around.label if around else ""
        hit = Hit(path, number, shown_line(text, start, at, done_to))
        yield Reference(hit, inside, is_definition)
