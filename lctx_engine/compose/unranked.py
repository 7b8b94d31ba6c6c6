"""What a plain search can tell of a task, while the index that ranks is being built."""

import re
from collections import Counter
from itertools import pairwise

from lctx_engine.compose.codebase import CodeBase
from lctx_engine.compose.question import ReadTask
from lctx_engine.compose.roles import Role, role_of
from lctx_engine.files.excerpts import Excerpt, lines_from

_WORDS = 5
_FILES_A_WORD = 400
_FILES_READ, _FILES_SHOWN, _LINES_SHOWN = 20, 5, 6
_BYTES_READ = 256 << 10


def matches(code: CodeBase, question: ReadTask) -> list[Excerpt]:
    """The line with most of the task's words, in each of the files that have the rarest."""
    # The stemmer ends some stems in an `i` that the word does not have.
    stems = sorted({x.removesuffix("i") for x in question.subject}, key=lambda x: (-len(x), x))
    stems = [re.escape(each) for each in stems[:_WORDS] if len(each) > 2]
    scores: Counter[str] = Counter()
    pairs = [f"{a}.*{b}|{b}.*{a}" for a, b in pairwise(stems)]
    for pattern in (*pairs, *stems):
        paths = code.search(f"(?i){pattern}", _FILES_A_WORD)
        scores.update(dict.fromkeys(paths, _FILES_A_WORD // max(len(paths), 1)))
    word = re.compile("|".join(stems).encode())
    found = []
    for path, _ in scores.most_common(_FILES_READ):
        text = (code.text(path) or b"")[:_BYTES_READ]
        held: dict[int, set[bytes]] = {}
        for match in word.finditer(text.lower()):
            held.setdefault(text.rfind(b"\n", 0, match.start()) + 1, set()).add(match[0])
        if held:
            best = max(held, key=lambda start: len(held[start]))
            order = role_of(path) != Role.SOURCE, -len(held[best]), -scores[path]
            found.append((order, Excerpt(path, lines_from(text, best, _LINES_SHOWN))))
    return [excerpt for _, excerpt in sorted(found) if excerpt.lines][:_FILES_SHOWN]
