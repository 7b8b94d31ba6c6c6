"""Finds the lines that hold all of a pattern's literals, so that only those are matched.

Each literal is sought from the line where the last one was found. So the rarest sets the pace,
and nobody needs to know which that is.
"""

from collections.abc import Callable, Sequence

from stringzilla import find

Finder = Callable[[bytes, int, int], int]

# A miss costs as much as RE2 takes for this many bytes. Where misses are denser, RE2 takes over.
_BYTES_A_MISS = 250
_PATIENCE = 12
_DENSE_BYTES = 1 << 16


def find_by_needles(
    text: bytes, start: int, stop: int, needles: Sequence[bytes], in_line: Finder, scan: Finder
) -> int:
    """`in_line` matches one line, and `scan` many."""
    origin, misses = start, 0
    while start < stop:
        end = -1
        for needle in needles:
            at = find(text, needle, start, stop)
            if at < 0:
                return -1
            if at > end:
                start = text.rfind(b"\n", start, at) + 1 or start
                if end >= 0:
                    break
                end = text.find(b"\n", at)
        else:
            if (match := in_line(text, start, end + 1)) >= 0:
                return match
            start = end + 1
        misses += 1
        if misses > _PATIENCE and start - origin < misses * _BYTES_A_MISS:
            end = text.find(b"\n", start + _DENSE_BYTES, stop) + 1 or stop
            if (match := scan(text, start, end)) >= 0:
                return match
            origin, start, misses = end, end, 0
    return -1
