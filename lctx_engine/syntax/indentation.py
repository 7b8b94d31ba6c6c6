"""Finds definitions by lines and their indentation, without parsing.

It serves where there is no parse, and where one would take too long: a search has microseconds
for each hit, and parsing the hit's file takes milliseconds.
"""

import re
from functools import cache

from lctx_engine.syntax.languages import Language

FARTHEST_HEADER = 32 << 10  # bytes above a hit
_DEEPEST = 33  # columns; bounds the number of compiled patterns

# A line inside a definition whose indentation is group 1. It is deeper, or blank, or goes on with
# the signature, or is a comment, directive or label in the margin.
_INSIDE = r"\n(?:\1(?:[ \t)\]{>]|where\b|\}:)|[ \t]*+(?=\n)|#|//|\w++:(?=\n))[^\n]*+"
_BODY = re.compile(rf"([ \t]*+)[^\n]*+(?>{_INSIDE})*+(?:\n\1(?:\}}|end\b)[^\n]*+)?".encode())
_DIRECTIVE = re.compile(rb"[ \t]*+# *define (?>[^\n]*+(?<=\\)\n)*+[^\n]*+")
_MARGIN_NOTES = (b"#", b"//")


def body_end(text: bytes, header: int) -> int:
    """Where the definition ends whose first line starts at `header`."""
    if directive := _DIRECTIVE.match(text, header):
        return directive.end()
    match = _BODY.match(text, header)
    end = match.end() if match else header
    # Blank lines and comments at the end introduce whatever comes next.
    while (last := text.rfind(b"\n", header, end)) >= 0:
        line = text[last + 1 : end]
        if line.strip() and not line.startswith(_MARGIN_NOTES):
            break
        end = last
    return end


def decorated_start(text: bytes, header: int) -> int:
    """Where the one-line decorators or attributes start that stand above the line at `header`."""
    while header:
        above = text.rfind(b"\n", 0, header - 1) + 1
        if not text[above:header].lstrip().startswith((b"@", b"#[")):
            break
        header = above
    return header


def enclosing(
    text: bytes, start: int, end: int, language: Language, file_start: int = 0
) -> re.Match[bytes] | None:
    """The innermost definition above that holds the line from `start` to `end`.

    The match's last group is its name. Group 1 is its indentation, so starts where its line does.
    Where `text` holds other files too, this one starts at `file_start`, after a newline.
    """
    indent = end - start - len(text[start:end].lstrip(b" \t"))
    match = nearest(text, start, end, indent, language, file_start) if indent else None
    return match if match and match.lastindex != 1 else None


def nearest(
    text: bytes, start: int, end: int, indent: int, language: Language, file_start: int
) -> re.Match[bytes] | None:
    """As `enclosing`, or else a line in the margin, whose match has only group 1."""
    farthest = start - FARTHEST_HEADER
    top = farthest if farthest > file_start else file_start - 1
    # A depth's pattern takes milliseconds to compile, and a deeper one nearly always agrees.
    match = _upwards(language, indent + -indent % 4 if indent <= 12 else _DEEPEST).match(
        text, top, end
    )
    if match and len(match[1]) >= indent:
        match = _upwards(language, indent).match(text, top, end)
    return match


def goes_on(text: bytes, start: int, end: int, indent: int) -> bool:
    """Whether a definition with this indentation surely lasts from `start` to `end`."""
    return not _shallow(indent).search(text, start, end)


@cache
def _shallow(indent: int) -> re.Pattern[bytes]:
    return re.compile(rb"\n[ \t]{0,%d}+[^ \t\n]" % indent)


def prepare(language: Language) -> None:
    """Compile ahead what `enclosing` needs, so that no search waits for it."""
    for depth in (4, 8, 12, _DEEPEST):
        _upwards(language, depth)
    for indent in (0, 1, 2, 4, 8):
        _shallow(indent)


@cache
def _upwards(language: Language, indent: int) -> re.Pattern[bytes]:
    """A greedy `.*` jumps to the end and gives back line by line, which searches upwards in C.

    It stops at the first shallower definition that all the rest is inside, or at the margin.
    """
    blocks = "|".join(form for form in language.definitions if not form.startswith("#"))
    return re.compile(
        rf"(?:(?s:.*)\n|\A)([ \t]{{0,{indent - 1}}}+)(?=[\w$*#])"
        rf"(?:(?:{blocks})[^\n]*+(?>{_INSIDE})++\Z|(?<![ \t])(?!where\b|\w++:\n)\w)".encode()
    )
