"""Runs of numbered lines, cut out of a file's text."""

from typing import NamedTuple

LONGEST_LINE = 240  # bytes shown of one line


class Excerpt(NamedTuple):
    """Lines of one file, with their numbers."""

    path: str
    lines: list[tuple[int, str]]
    symbol: str = ""  # the definition that the first line lies in, unless that line says so itself
    span: tuple[int, int] | None = None  # its first and last line, if all of it is shown
    notice: str = ""  # about the whole reply


def line_start(text: bytes, offset: int) -> int:
    return text.rfind(b"\n", 0, offset) + 1


def line_number(text: bytes, offset: int) -> int:
    return text.count(b"\n", 0, offset) + 1


def lines_from(
    text: bytes, offset: int, count: int, longest: int = LONGEST_LINE
) -> list[tuple[int, str]]:
    """Up to `count` lines, starting with the one that holds `offset`."""
    start = line_start(text, offset)
    first = line_number(text, start)
    lines = []
    for number in range(first, first + count):
        end = text.find(b"\n", start)
        if end < 0:
            break
        shown = text[start : min(end, start + longest)].decode(errors="replace")
        lines.append((number, shown + "…" if end - start > longest else shown))
        start = end + 1
    return lines


def window_start(text: bytes, start: int, count: int) -> int:
    """`start`, or an earlier line where fewer than `count` are left in the file."""
    last_start = len(text)
    for _ in range(count):
        last_start = line_start(text, max(last_start - 1, 0))
    return min(start, last_start)
