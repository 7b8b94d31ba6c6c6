"""Runs of numbered lines, cut out of a file's text."""

from typing import NamedTuple

LONGEST_LINE = 240  # bytes shown of one line


class Excerpt(NamedTuple):
    """Consecutive lines of one file, with their numbers."""

    path: str
    lines: list[tuple[int, str]]


def line_start(text: bytes, offset: int) -> int:
    return text.rfind(b"\n", 0, offset) + 1


def line_number(text: bytes, offset: int) -> int:
    return text.count(b"\n", 0, offset) + 1


def lines_from(text: bytes, offset: int, count: int) -> list[tuple[int, str]]:
    """Up to `count` lines, starting with the one that holds `offset`."""
    start = line_start(text, offset)
    first = line_number(text, start)
    lines = []
    for number in range(first, first + count):
        end = text.find(b"\n", start)
        if end < 0:
            break
        shown = text[start : min(end, start + LONGEST_LINE)].decode(errors="replace")
        lines.append((number, shown + "…" if end - start > LONGEST_LINE else shown))
        start = end + 1
    return lines


def window(text: bytes, offset: int, count: int) -> list[tuple[int, str]]:
    """`count` lines from the one that holds `offset`; near the file's end, its last `count`."""
    last_start = len(text)
    for _ in range(count):
        last_start = line_start(text, max(last_start - 1, 0))
    return lines_from(text, min(offset, last_start), count)
