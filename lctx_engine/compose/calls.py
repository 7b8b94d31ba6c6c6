"""Checks a call that the term index suggests against the text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lctx_engine.compose.codebase import CodeBase
from lctx_engine.compose.terms import Field, key
from lctx_engine.files.excerpts import line_start
from lctx_engine.syntax.bodies import whole_word
from lctx_engine.syntax.labels import label
from lctx_engine.syntax.languages import PYTHON, RUBY, RUST, C, language_of

_LONGEST_LINE = 2000  # minified code has no route worth showing
_QUALIFIER = re.compile(rb"(?<!\w)(\w*+)(\.|::)\Z")
_RUST_TESTS = re.compile(rb"\n#\[cfg\(test\)\]\nmod \w+ \{")  # by custom, the rest of the file
_SELF = ("self", "Self", "this", "super", "crate")
_ARGUMENTS = re.compile(rb" ?(?:(?:::)?<[^()\n]{0,200}>|\?\.)?\(")


class CallStep(NamedTuple):
    """A definition, and the call by which it leads on to the goal."""

    path: str
    header: int
    name: str
    call: int = -1
    next: "CallStep | None" = None


def calls_in(code: CodeBase, passage: int, callee: CallStep) -> Iterator[CallStep]:
    """The definitions in which a passage really calls `callee`: the innermost, then outwards."""
    index = code.index
    path = index.paths[index.file[passage]]
    text, language = code.text(path), language_of(path)
    if not text or not language:
        return
    if language is RUST and _RUST_TESTS.search(text, 0, index.start[passage]):
        return
    for match in whole_word(callee.name).finditer(text, index.start[passage], index.end[passage]):
        at, start = match.start(), line_start(text, match.start())
        if text.find(b"\n", at) - start > _LONGEST_LINE:
            return
        if not (language is RUBY or _ARGUMENTS.match(text, match.end())):
            continue
        if _means_another(code, text[max(start, at - 100) : at], callee):
            continue
        outline = code.outlines.of(path, text)
        around = None if outline.is_prose(at) else outline.around(at)
        if around and around.name_start != at:
            while around and around.is_function:
                header = line_start(text, around.name_start)
                if (path, header) != (callee.path, callee.header):
                    yield CallStep(path, header, around.name, start, callee)
                around = around.parent


def _means_another(code: CodeBase, before: bytes, callee: CallStep) -> bool:
    """Whether the module or type written before a call points to a namesake of `callee`."""
    written = _QUALIFIER.search(before)
    if written is None:
        return False
    qualifier, text = written[1].decode(), code.text(callee.path) or b""
    owner = label(callee.path, text, callee.header, text.find(b"\n", callee.header))
    in_path = qualifier in re.split(r"[/.]", callee.path)
    language = language_of(callee.path)
    is_method = text[callee.header : callee.header + 1].isspace()
    if written[2] == b"." and not is_method and language in (PYTHON, RUST, C):
        return not (language is PYTHON and in_path)  # a method call, and this is no method
    if not qualifier or in_path or qualifier in (owner, *_SELF):
        return False
    spellings = (callee.name, f"{qualifier}.{callee.name}")
    namesakes, of_type = code.index.postings([key(name, Field.EXACT_NAME) for name in spellings])
    if written[2] == b"::":
        return len(namesakes.passages) > 1 or bool(owner)  # a lone function may be re-exported
    return len(of_type.passages) > 0  # any other word may be a variable, whose type is unknown
