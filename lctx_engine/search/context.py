"""The lines around hits."""

from lctx_engine.files.text import MAX_HIT_BYTES, shown_line
from lctx_engine.results import Hit, Spot

_new = tuple.__new__


def lines_around(spots: list[Spot], context: int) -> list[Hit]:
    """Each line once, and none of the hits' own."""
    around: list[Hit] = []
    last_path, shown_to = "", 0
    for number, ((path, line, _), text, start, end, file_start, file_end) in enumerate(spots):
        floor = shown_to if path == last_path else file_start
        top, above = start, 0
        while above < context and top > floor:
            top, above = text.rfind(b"\n", 0, top - 1) + 1, above + 1
        if above:
            around += _numbered(path, line - above, text[top : start - 1])
        following = spots[number + 1] if number + 1 < len(spots) else None
        ceiling = following[2] if following and following[0][0] == path else file_end
        last_path, shown_to = path, end + 1
        for _ in range(context):
            if shown_to >= ceiling:
                break
            shown_to = text.find(b"\n", shown_to) + 1
        if shown_to > end + 1:
            around += _numbered(path, line + 1, text[end + 1 : shown_to - 1])
    return around


def _numbered(path: str, first: int, run: bytes) -> list[Hit]:
    lines = run.decode("utf-8", "replace").split("\n")
    if len(run) > MAX_HIT_BYTES and max(map(len, lines)) > MAX_HIT_BYTES:
        lines = [shown_line(line, 0, 0, len(line)) for line in run.split(b"\n")]
    return [_new(Hit, (path, number, line)) for number, line in enumerate(lines, first)]
