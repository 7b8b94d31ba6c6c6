"""`ctx_refs`: where a name is defined and where it is used.

The term index says which files mention the name, and their outlines say what each mention is.
Names are matched, not resolved: docs/compose.md lists what that cannot tell.
"""

from collections.abc import Iterator

import numpy as np

from lctx_engine.compose.codebase import CodeBase
from lctx_engine.compose.roles import Role
from lctx_engine.compose.term_index import TermIndex
from lctx_engine.compose.terms import Field, key, words
from lctx_engine.files.excerpts import line_start
from lctx_engine.files.text import shown_line
from lctx_engine.results import EngineError, Hit, Reference, References
from lctx_engine.syntax.bodies import split_symbol, whole_word
from lctx_engine.syntax.symbols import Outline

# A word that is everywhere in comments would otherwise have the whole tree parsed.
MOST_BYTES_READ = 16 << 20
# In a string, a name set off like this stands for the symbol: "name", "app.name", "{name}".
_BEFORE_A_NAME, _AFTER_A_NAME = b"\"'{.:", b"\"'}:"


def references(code: CodeBase, symbol: str, max_results: int) -> References:
    """Source comes before tests, and within each, files are in path order."""
    owners, name = split_symbol(symbol)
    if len(name.split()) > 1 or not words(name.encode(errors="replace")):
        raise EngineError("symbol must be one name, such as `get` or `Cache.get`. Try ctx_search.")
    definitions: list[Reference] = []
    uses: list[Reference] = []
    code.refresh()
    index = code.index
    files, defining = _files_mentioning(index, name)
    in_prose = read = 0
    is_cut = False
    # Files with a definition go first, so that a cut reply still holds the definitions.
    for file in sorted(files, key=lambda file: (file not in defining, *_order(index, file))):
        is_full = len(definitions) + len(uses) > max_results
        if read > MOST_BYTES_READ or (is_full and file not in defining):
            is_cut = True
            break
        path = index.paths[file]
        text = code.text(path) or b""
        read += len(text)
        if len(definitions) > max_results or not whole_word(name).search(text):
            continue
        for mention in _mentions(path, text, code.outlines.of(path, text), name, owners):
            if mention is None:
                in_prose += 1
            else:
                (definitions if mention.is_definition else uses).append(mention)
            if len(definitions) > max_results or (file not in defining and len(uses) > max_results):
                break
    order = {index.paths[file]: _order(index, file) for file in files}
    for found in (definitions, uses):
        found.sort(key=lambda mention: order[mention.hit.path])
    total = len(definitions) + len(uses)
    definitions = definitions[: max(max_results - len(uses), (max_results + 1) // 2)]
    kept = (definitions + uses)[:max_results]
    return References(kept, is_cut or len(kept) < total, in_prose)


def _order(index: TermIndex, file: int) -> tuple[int, list[str]]:
    return int(index.role[file]), index.paths[file].split("/")


def _files_mentioning(index: TermIndex, name: str) -> tuple[set[int], set[int]]:
    """The files of code that may mention a name, and those that seem to define it."""
    word = max(words(name.encode(errors="replace")), key=len)
    keys = [key(word, Field.MENTION), key(word + b"(", Field.MENTION), key(word, Field.EXACT_NAME)]
    named, called, defined = (set(index.file[p.passages].tolist()) for p in index.postings(keys))
    unread = np.flatnonzero(index.is_clipped & index.alive & (index.role != Role.PROSE)).tolist()
    return named | called | set(unread), defined


def _mentions(
    path: str, text: bytes, outline: Outline, name: str, owners: tuple[str, ...]
) -> Iterator[Reference | None]:
    """One for each line that holds the name; None for a mention in a comment or a string."""
    wanted = outline.named(name, owners)
    wanted_by_line = {line_start(text, symbol.name_start): symbol for symbol in wanted}
    others = {each.name_start for each in outline.named(name)} - {s.name_start for s in wanted}
    number, counted, done_to = 1, 0, 0
    for match in whole_word(name).finditer(text):
        at = match.start()
        if at < done_to or at in others:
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
