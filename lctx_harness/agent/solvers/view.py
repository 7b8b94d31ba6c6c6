"""What replies have shown so far. The agent decides from this, and the rubric judges it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from lctx_harness.agent.solvers import source

_SPAN = re.compile(r"(\d+)\s*[-–]\s*L?(\d+)")
_LABEL = re.compile(r"\W*(?:\w+\s+){0,2}(?:[\w$<>]+(?:\.|::))*([A-Za-z_$][\w$]*)\W*")


@dataclass(frozen=True)
class Line:
    """A numbered line of a reply, and the note (not a hit, not a path) that stood above it."""

    path: str
    number: int
    text: str
    note: str = ""


@dataclass(frozen=True)
class Shown:
    """One reply: its lines in order, and whether it said that it was cut."""

    lines: tuple[Line, ...] = ()
    cut: bool = False


@dataclass(frozen=True)
class Definition:
    path: str
    number: int
    name: str


@dataclass
class View:
    files: dict[str, dict[int, str]] = field(default_factory=dict)
    """Each file's lines by number. Files are in the order in which they were first shown."""
    _functions: dict[tuple[str, int], str] = field(default_factory=dict)
    _ends: dict[tuple[str, int], int] = field(default_factory=dict)

    def add(self, shown: Shown, *, outlined: bool = False) -> None:
        """Take in a reply. In an `outlined` one, a definition's line heads the lines inside it."""
        heading: Line | None = None
        for line in shown.lines:
            lines = self.files.setdefault(line.path, {})
            # A hit may have lost its indentation or its end; the fuller copy stands.
            if len(line.text) >= len(lines.get(line.number, "")):
                lines[line.number] = line.text
            if source.defined_function(line.text):
                heading = line
            elif outlined and heading and _may_hold(heading, line):
                self._functions[line.path, line.number] = (
                    source.defined_function(heading.text) or ""
                )
            self._take_note(line)

    def _take_note(self, line: Line) -> None:
        span = _SPAN.search(line.note)
        if span and not int(span[1]) <= line.number <= int(span[2]):
            return
        label = _LABEL.fullmatch(_SPAN.sub("", line.note))
        name = source.defined_name(line.note) or (label[1] if label else None)
        if name:
            self._functions[line.path, line.number] = name
            if span and source.defined_name(line.text) == name:
                self._ends[line.path, line.number] = int(span[2])

    def lines(self) -> Iterator[Line]:
        for path, lines in self.files.items():
            yield from (Line(path, number, text) for number, text in lines.items())

    def definitions(self) -> Iterator[Definition]:
        for line in self.lines():
            if name := source.defined_name(line.text):
                yield Definition(line.path, line.number, name)

    def run_around(self, path: str, number: int) -> range:
        """The unbroken stretch of shown lines that holds this one."""
        lines = self.files.get(path, {})
        first = last = number
        while first - 1 in lines:
            first -= 1
        while last + 1 in lines:
            last += 1
        return range(first, last + 1)

    def in_docstring(self, line: Line) -> bool:
        """Prose may write `name()` too. Quotes are counted from the definition above, if shown."""
        lines, quotes = self.files[line.path], 0
        for above in reversed(range(self.run_around(line.path, line.number).start, line.number)):
            if source.defined_function(lines[above]):
                break
            quotes += lines[above].count('"""')
        else:
            quotes = 0
        return quotes % 2 == 1 or line.text.lstrip().startswith('"""')

    def has_body(self, definition: Definition) -> bool:
        path, start = definition.path, definition.number
        end = self._ends.get((path, start)) or source.body_end(path, self.files[path], start)
        return end is not None and end in self.run_around(path, start)

    def function_around(self, path: str, number: int) -> str | None:
        """The function that holds a line: "" at the top level, None where no reply says."""
        if (path, number) in self._functions:
            return self._functions[path, number]
        lines = self.files[path]
        depth = source.indentation(lines[number])
        for above in reversed(range(self.run_around(path, number).start, number)):
            text = lines[above]
            if not text.strip() or source.indentation(text) >= depth:
                continue
            if name := source.defined_function(text):
                return name
            if text.lstrip()[0] not in ")]{#/" and not text.startswith("where"):
                depth = source.indentation(text)
                if depth == 0:
                    return ""
        return None


def _may_hold(heading: Line, line: Line) -> bool:
    outer, inner = source.indentation(heading.text), source.indentation(line.text)
    inside = inner > outer or inner == outer == 0
    return heading.path == line.path and heading.number < line.number and inside
