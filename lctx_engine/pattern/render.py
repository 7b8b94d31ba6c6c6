"""A pattern's tree in RE2's syntax, in the forms that `matcher` needs."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

from lctx_engine.pattern.charset import ALL_WIDE, CharSet, Ranges
from lctx_engine.pattern.syntax import Concat, Look, Node, Repeat, Text

_NOTHING = r"[^\x00-\x{10ffff}]"


class Form(NamedTuple):
    """How to write a set's members beyond ASCII, each assertion, and each character."""

    wide: Callable[[CharSet], Ranges]
    looks: Mapping[str, str]
    character: str = "{}"


_ANCHORS = {"^": "(?m:^)", "$": "(?m:$)"}
NATIVE_LOOKS = _ANCHORS | {"b": r"\b", "B": r"\B"}

# Exact on ASCII text, and quick to compile: Unicode's \w alone has some 800 ranges.
ASCII = Form(lambda chars: (), NATIVE_LOOKS)
# Exact on any text, for a pattern without word boundaries.
UNICODE = Form(CharSet.wide_ranges, _ANCHORS)
# These match at least what the pattern does, without the Unicode tables.
LOOSE = Form(lambda chars: ALL_WIDE if callable(chars.wide) else chars.wide, _ANCHORS)
LOOSE_UNANCHORED = Form(LOOSE.wide, {})
# RE2 knows only ASCII word boundaries. This form runs on a line in which each character stands
# between two tags, "w" for a word character and a newline for any other. RE2's own assertions
# then see the tags, and tell every kind of Unicode boundary in linear time.
TAGGED = Form(
    CharSet.wide_ranges,
    {
        "^": r"\A",
        "$": r"\z",
        "b": r"\b",
        "B": r"\B",
        "start": r"(?m:^)\b",
        "end": r"\b(?m:$)",
        "start-half": "(?m:^)",
        "end-half": "(?m:$)",
    },
    r"[w\n]{}[w\n]",
)


def render(node: Node, form: Form) -> str:
    if isinstance(node, Text):
        if form is TAGGED or not node.text.isalnum():
            pieces = [_escaped(char) for char in node.text]
        else:
            pieces = [node.text]
        piece_form = form.character.replace("{}", "(?i:{})") if node.caseless else form.character
        return "".join(map(piece_form.format, pieces))
    if isinstance(node, CharSet):
        return form.character.format(_bracket(node.ascii, form.wide(node)))
    if isinstance(node, Look):
        # Beside an ASCII word character, each Unicode boundary is an ASCII one too.
        return form.looks.get(node.kind, r"\b" if node.word_side else "")
    if isinstance(node, Repeat):
        most = "" if node.most is None else node.most
        return f"(?:{render(node.item, form)}){{{node.least},{most}}}"
    parts = [render(item, form) for item in node.items]
    return "".join(parts) if isinstance(node, Concat) else f"(?:{'|'.join(parts)})"


def _escaped(char: str) -> str:
    return char if char.isalnum() else f"\\x{{{ord(char):x}}}"


@lru_cache(maxsize=512)
def _bracket(ascii_bits: int, wide: Ranges) -> str:
    edges = CharSet(ascii_bits ^ ascii_bits << 1).ascii_codes()
    ranges = [(low, stop - 1) for low, stop in zip(edges[::2], edges[1::2], strict=True)]
    members = "".join(f"\\x{{{low:x}}}-\\x{{{high:x}}}" for low, high in (*ranges, *wide))
    return f"[{members}]" if members else _NOTHING
