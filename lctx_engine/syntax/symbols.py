"""A file's symbols: where each definition starts and ends, and what it lies in."""

from bisect import bisect_right
from dataclasses import dataclass

from lctx_engine.syntax.grammars import ParsedDefinition, parse
from lctx_engine.syntax.indentation import body_end
from lctx_engine.syntax.languages import Language, language_of

_OUTLINES_KEPT = 4096


@dataclass(frozen=True, slots=True)
class Symbol:
    name: str
    owners: tuple[str, ...]  # outermost first
    name_start: int
    start: int
    end: int
    parent: "Symbol | None"

    @property
    def label(self) -> str:
        return ".".join((*self.owners[-1:], self.name))


class Outline:
    """What tree-sitter finds in a file, and for the parts that it cannot parse, what lines say."""

    def __init__(self, text: bytes, language: Language | None) -> None:
        self.symbols: list[Symbol] = []
        self._prose: list[tuple[int, int]] = []
        self.is_parsed = False
        if language is None:
            return
        definitions, prose, is_clean = parse(text, language.name)
        self._prose = sorted(prose)
        self.is_parsed = is_clean or bool(definitions)
        if not is_clean:
            definitions += self._by_lines(text, language, {d.name_start for d in definitions})
        around: Symbol | None = None
        for start, end, name_start, name, receiver in sorted(
            definitions, key=lambda found: (found.start, -found.end)
        ):
            while around and around.end <= start:
                around = around.parent
            decoded = name.decode(errors="replace")
            if around and (around.name, around.end) == (decoded, end):
                continue  # `f = function f() {}` is one definition
            owners = (*around.owners, around.name) if around else ()
            owners += (receiver.decode(errors="replace"),) if receiver else ()
            around = Symbol(decoded, owners, name_start, start, end, around)
            self.symbols.append(around)

    def _by_lines(self, text: bytes, language: Language, known: set[int]) -> list[ParsedDefinition]:
        found = []
        for match in language.header.finditer(b"\n" + text):
            name = match.lastindex or 0
            name_start = match.start(name) - 1
            if name_start not in known and not self.is_prose(name_start):
                end = body_end(text, match.start())
                found.append(ParsedDefinition(match.end(1) - 1, end, name_start, match[name]))
        return found

    def named(self, name: str, owners: tuple[str, ...] = ()) -> list[Symbol]:
        """The symbols of this name whose innermost owners are `owners`."""
        return [
            symbol
            for symbol in self.symbols
            if symbol.name == name and (not owners or symbol.owners[-len(owners) :] == owners)
        ]

    def around(self, offset: int) -> Symbol | None:
        """The innermost symbol that holds an offset."""
        before = bisect_right(self.symbols, offset, key=lambda symbol: symbol.start)
        symbol = self.symbols[before - 1] if before else None
        while symbol and symbol.end <= offset:
            symbol = symbol.parent
        return symbol

    def is_prose(self, offset: int) -> bool:
        """Whether an offset lies in a comment or in the text of a string."""
        before = bisect_right(self._prose, offset, key=lambda span: span[0])
        return before > 0 and offset < self._prose[before - 1][1]


class Outlines:
    """Parses a file when a reply first needs it, and again once its text has changed."""

    def __init__(self) -> None:
        self._kept: dict[str, tuple[int, Outline]] = {}

    def of(self, path: str, text: bytes) -> Outline:
        kept = self._kept.pop(path, None)
        if kept is None or kept[0] != hash(text):
            kept = hash(text), Outline(text, language_of(path))
        self._kept[path] = kept
        if len(self._kept) > _OUTLINES_KEPT:
            del self._kept[next(iter(self._kept))]
        return kept[1]

    def end_of(self, path: str, text: bytes, header: int) -> int | None:
        """Where the definition on the line at `header` ends. None if there is none after all.

        Indentation proposes an end. If that much parses cleanly by itself, as it nearly always
        does, the rest of the file need not be parsed: microseconds instead of milliseconds.
        """
        language = language_of(path)
        if language is None:
            return None
        end = body_end(text, header)
        alone = text[header:end] + b"\n"
        as_method = b"class _{%s}" % alone.rstrip(b",\n")
        if parse(alone, language.name).is_clean or parse(as_method, language.name).is_clean:
            return end
        line_end = text.find(b"\n", header)
        symbols = self.of(path, text).symbols
        return next((s.end for s in symbols if header <= s.name_start < line_end), None)
