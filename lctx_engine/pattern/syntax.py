"""The parser for ripgrep's pattern syntax, which is that of Rust's `regex` crate."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from lctx_engine.pattern.charset import (
    ASCII_TWINS,
    PERL_CLASSES,
    CharSet,
    from_pairs,
    span,
    unicode_class,
    union,
)
from lctx_engine.results import EngineError

MAX_PATTERN_CHARS = 100_000
MAX_NESTING = 100
MAX_REPEAT = 1000
MAX_PROPERTIES = 100


@dataclass(slots=True)
class Text:
    """A literal. One that is `caseless` is ASCII."""

    text: str
    caseless: bool = False


@dataclass(slots=True)
class Look:
    """An assertion: `^`, `$`, or a word boundary `b`, `B`, `start`, `end`, `start-half`, ...

    `word_side` is 1 for a boundary sure to have an ASCII word character after it, -1 for one
    before it. It then just says that the other side is no word character.
    """

    kind: str
    word_side: int = 0


@dataclass(slots=True)
class Repeat:
    item: "Node"
    least: int
    most: int | None


@dataclass(slots=True)
class Concat:
    items: list["Node"]


@dataclass(slots=True)
class Either:
    items: list["Node"]


Node = Text | CharSet | Look | Repeat | Concat | Either


@dataclass(slots=True)
class Parsed:
    """A pattern's tree, the assertions in it, and whether its `\\b` is Unicode's."""

    tree: Node
    looks: list[Look]
    unicode_words: bool


_POSIX = {
    name: from_pairs(pairs)
    for name, pairs in {
        "alnum": "09AZaz",
        "alpha": "AZaz",
        "ascii": "\x00\x7f",
        "blank": "\t\t  ",
        "cntrl": "\x00\x1f\x7f\x7f",
        "digit": "09",
        "graph": "!~",
        "lower": "az",
        "print": " ~",
        "punct": "!/:@[`{~",
        "space": "\t\r  ",
        "upper": "AZ",
        "word": "09AZ__az",
        "xdigit": "09AFaf",
    }.items()
}
_PERL = {
    "d": CharSet(_POSIX["digit"].ascii, lambda: unicode_class(PERL_CLASSES["d"]).wide_ranges()),
    "s": CharSet(_POSIX["space"].ascii, lambda: unicode_class(PERL_CLASSES["s"]).wide_ranges()),
    "w": CharSet(_POSIX["word"].ascii, lambda: unicode_class(PERL_CLASSES["w"]).wide_ranges()),
}
WORD, DIGIT = _PERL["w"], _PERL["d"]
_ANY = CharSet(0).negated()
_LINE_ENDS = from_pairs("\n\n\r\r").ascii
_CONTROLS = {"a": "\a", "f": "\f", "t": "\t", "n": "\n", "r": "\r", "v": "\v"}
_LOOKS = {"A": "^", "z": "$", "b": "b", "B": "B", "<": "start", ">": "end"}
_REPEATS = {"*": (0, None), "+": (1, None), "?": (0, 1)}
_SET_OPERATIONS: dict[str, Callable[[int, int], int]] = {
    "&&": operator.and_,
    "~~": operator.xor,
    "--": lambda left, right: left & ~right,
}
_COUNTS = re.compile(r"\{\s*([0-9]{1,10})\s*(?:(,)\s*([0-9]{0,10})\s*)?\}")
_GROUP_NAME = re.compile(r"\?P?<[^\W\d][\w.\[\]]*>")
_FLAGS = re.compile(r"\?([imsxuUR]*)(?:-([imsxuUR]+))?([:)])")
_BOUNDARY = re.compile(r"\{((?:start|end)(?:-half)?)\}")
_PROPERTY = re.compile(r"\{([\w .&-]+(?:(?:!=|[=:])[\w .-]+)?)\}|([A-Za-z])")
_POSIX_NAME = re.compile(rf"\[:(\^?)({'|'.join(_POSIX)}):\]")
_HEX = {
    letter: re.compile(rf"\{{([0-9a-fA-F]+)\}}|([0-9a-fA-F]{{{digits}}})")
    for letter, digits in (("x", 2), ("u", 4), ("U", 8))
}
# Plain characters, short of one that a repetition may follow.
_RUN = re.compile(r"[A-Za-z0-9_ ,:;=<>/'\"@%&!~-]+(?![*+?{])")
_BLANKS = re.compile(r"(?:\s|#[^\n]*)*")


def parse(pattern: str) -> Parsed:
    """Raises EngineError for a pattern that is invalid or past a limit."""
    if len(pattern) > MAX_PATTERN_CHARS:
        raise EngineError(f"The pattern is over {MAX_PATTERN_CHARS:,} characters. Split it up.")
    parser = _Parser(pattern)
    tree = parser.alternation(0)
    if parser.at < len(pattern):
        raise parser.error(r"a ) has no (. Write \) for the character")
    if len(parser.word_modes) > 1:
        raise parser.error("it mixes Unicode and ASCII word boundaries. Use one kind")
    return Parsed(tree, parser.looks, True in parser.word_modes)


@lru_cache(maxsize=1024)
def _caseless(char: str, unicode: bool) -> CharSet:
    return span(ord(char), ord(char)).caseless(unicode)


def _is_word(node: Node | None, end: int) -> bool:
    """Whether the first (0) or last (-1) character of each match is an ASCII word character."""
    if isinstance(node, Text):
        char = node.text[end]
        has_twin = node.caseless and char.lower() in ASCII_TWINS
        return char.isascii() and WORD.holds(ord(char)) and not has_twin
    if isinstance(node, Repeat):
        return node.least > 0 and _is_word(node.item, end)
    return isinstance(node, CharSet) and not node.wide and not node.ascii & ~WORD.ascii


class _Parser:
    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        self.at = 0
        self.flags = {"u"}
        self.looks: list[Look] = []
        self.word_modes: set[bool] = set()
        self.properties = 0

    def error(self, cause: str) -> EngineError:
        return EngineError(f"Bad pattern at character {self.at}: {cause}.")

    def peek(self) -> str:
        if "x" in self.flags:
            self.take(_BLANKS)
        return self.pattern[self.at : self.at + 1]

    def skip(self, text: str) -> bool:
        found = self.peek() == text
        self.at += found
        return found

    def take(self, expected: re.Pattern[str]) -> re.Match[str] | None:
        found = expected.match(self.pattern, self.at)
        if found:
            self.at = found.end()
        return found

    def deeper(self, depth: int) -> int:
        if depth >= MAX_NESTING:
            raise self.error(f"it nests over {MAX_NESTING} deep. Flatten it")
        return depth + 1

    def alternation(self, depth: int) -> Node:
        branches = [self.sequence(depth)]
        while self.skip("|"):
            branches.append(self.sequence(depth))
        return branches[0] if len(branches) == 1 else Either(branches)

    def sequence(self, depth: int) -> Node:
        items: list[Node] = []
        while self.peek() not in ("", "|", ")"):
            item: Node | None
            if "x" not in self.flags and "u" in self.flags and (run := self.take(_RUN)):
                item = Text(run[0], "i" in self.flags)
            elif (item := self.atom(depth)) is None:
                continue
            else:
                item = self.repeated(item, depth)
            last = items[-1] if items else None
            if isinstance(item, Text) and isinstance(last, Text) and item.caseless == last.caseless:
                last.text += item.text
                continue
            if isinstance(last, Look) and last.kind in ("b", "start") and _is_word(item, 0):
                last.word_side = last.word_side or 1
            if isinstance(item, Look) and item.kind in ("b", "end") and _is_word(last, -1):
                item.word_side = -1
            items.append(item)
        return items[0] if len(items) == 1 else Concat(items)

    def repeated(self, item: Node, depth: int) -> Node:
        while (char := self.peek()) in ("*", "+", "?", "{"):
            depth = self.deeper(depth)
            if char == "{":
                item = Repeat(item, *self.counts())
            else:
                self.at += 1
                item = Repeat(item, *_REPEATS[char])
            self.skip("?")  # laziness does not change which lines match
        return item

    def counts(self) -> tuple[int, int | None]:
        found = self.take(_COUNTS)
        if not found:
            raise self.error(r"a { starts no count such as {2,5}. Write \{ for the character")
        least = int(found[1])
        most = int(found[3]) if found[3] else None if found[2] else least
        if most is not None and most < least:
            raise self.error("a count runs backwards. Put the smaller number first")
        if (most or least) > MAX_REPEAT:
            raise self.error(f"a count is over {MAX_REPEAT}. Lower it")
        return least, most

    def atom(self, depth: int) -> Node | None:
        char = self.pattern[self.at]
        self.at += 1
        if char == "(":
            return self.group(self.deeper(depth))
        if char == "[":
            return self.within_line(self.bracket(self.deeper(depth)))
        if char == ".":
            return self.within_line(_ANY)
        if char in "^$":
            return self.look(char)
        if char in "*+?{":
            raise self.error(f"{char} has nothing to repeat. Write \\{char} for the character")
        if char == "\\":
            escaped = self.escape()
            if isinstance(escaped, CharSet):
                return self.within_line(escaped)
            if isinstance(escaped, Look):
                return escaped
            char = escaped
        if char in "\r\n":
            raise self.error("a match cannot span lines. Search for one line")
        if "\ud800" <= char <= "\udfff":
            raise self.error("it holds a lone surrogate. Send valid Unicode")
        unicode = "u" in self.flags
        if "i" in self.flags and char.lower() != char.upper() and (unicode or char.isascii()):
            return _caseless(char, unicode)
        return Text(char)

    def look(self, kind: str) -> Look:
        self.looks.append(Look(kind))
        if kind not in "^$":
            self.word_modes.add("u" in self.flags)
        return self.looks[-1]

    def within_line(self, chars: CharSet) -> CharSet:
        if chars.wide and "u" not in self.flags:
            raise self.error("matching single bytes is not supported. Remove (?-u)")
        if chars.ascii and not chars.ascii & ~_LINE_ENDS and not chars.wide:
            raise self.error("a match cannot span lines. Search for one line")
        return CharSet(chars.ascii & ~_LINE_ENDS, chars.wide)

    def group(self, depth: int) -> Node | None:
        outer = self.flags
        if self.peek() == "?" and not self.take(_GROUP_NAME):
            found = self.take(_FLAGS)
            if not found or found[0] == "?)":
                raise self.error("look-around and unknown (? groups are not supported. Remove it")
            self.flags = (outer | set(found[1])) - set(found[2] or "")
            if found[3] == ")":
                return None
        inner = self.alternation(depth)
        if not self.skip(")"):
            raise self.error(r"a ( is not closed. Write \( for the character")
        self.flags = outer
        return inner

    def escape(self) -> str | CharSet | Look:
        char = self.pattern[self.at : self.at + 1]
        self.at += len(char)
        if not char:
            raise self.error(r"it ends with a backslash. Write \\ for the character")
        if char in "dswDSW":
            chars = _PERL[char.lower()]
            chars = chars if "u" in self.flags else CharSet(chars.ascii)
            return chars.negated() if char.isupper() else chars
        if char in "pP":
            return self.property(negated=char == "P")
        if char in _LOOKS:
            named = char == "b" and self.take(_BOUNDARY)
            return self.look(named[1] if named else _LOOKS[char])
        if char in _HEX:
            found = self.take(_HEX[char])
            code = int(found[1] or found[2], 16) if found else -1
            if not 0 <= code <= 0x10FFFF:
                raise self.error(r"a character code is invalid. Write it like \x{e9}")
            if code > 0x7F and "u" not in self.flags:
                raise self.error("matching single bytes is not supported. Remove (?-u)")
            return chr(code)
        if char in _CONTROLS:
            return _CONTROLS[char]
        if char.isalnum() or not char.isascii():
            raise self.error(f"\\{char} is not supported, nor are backreferences. Remove it")
        return char

    def property(self, negated: bool) -> CharSet:
        self.properties += 1
        if self.properties > MAX_PROPERTIES:
            raise self.error(f"it has over {MAX_PROPERTIES} Unicode classes. Split it up")
        found = self.take(_PROPERTY)
        name = (found[1] or found[2]) if found else ""
        try:
            if not name:
                raise ValueError(name)
            chars = unicode_class(rf"\p{{{name.replace('!=', '=')}}}")
        except ValueError:
            raise self.error(r"the Unicode class is unknown. Use one like \p{Greek}") from None
        return self.finished(chars, negated != ("!=" in name))

    def finished(self, chars: CharSet, negated: bool) -> CharSet:
        chars = self.folded(chars)
        return chars.negated() if negated else chars

    def folded(self, chars: CharSet) -> CharSet:
        return chars.caseless("u" in self.flags) if "i" in self.flags else chars

    def bracket(self, depth: int) -> CharSet:
        negated = self.skip("^")
        leading = ""
        while self.skip("-"):
            leading = "--"
        if not leading and self.skip("]"):
            leading = "]]"
        chars = union([from_pairs(leading), self.members(depth)])
        while not self.skip("]"):
            keep = _SET_OPERATIONS[self.pattern[self.at : self.at + 2]]
            self.at += 2
            chars = chars.combine(self.members(depth), keep)
        return chars.negated() if negated else chars

    def members(self, depth: int) -> CharSet:
        """The items of a bracket up to its end or its next set operation, with case folded."""
        parts = []
        while self.peek() != "]" and self.pattern[self.at : self.at + 2] not in _SET_OPERATIONS:
            if posix := self.take(_POSIX_NAME):
                parts.append(self.finished(_POSIX[posix[2]], bool(posix[1])))
            elif self.skip("["):
                parts.append(self.bracket(self.deeper(depth)))
            else:
                low = high = self.member()
                if self.peek() == "-" and self.pattern[self.at + 1 : self.at + 2] not in "]-":
                    self.at += 1
                    high = self.member()
                elif isinstance(low, CharSet):
                    parts.append(low)
                    continue
                if not isinstance(low, str) or not isinstance(high, str) or high < low:
                    raise self.error(r"a range is invalid. Write \- for the character")
                parts.append(self.folded(span(ord(low), ord(high))))
        return union(parts)

    def member(self) -> str | CharSet:
        char = self.peek()
        if not char:
            raise self.error(r"a [ is not closed. Write \[ for the character")
        self.at += 1
        member = self.escape() if char == "\\" else char
        if isinstance(member, Look):
            raise self.error("an assertion cannot stand in a class. Move it out")
        return member
