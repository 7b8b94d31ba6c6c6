"""`ctx_compose`: from a task in words to the code that bears on it."""

from lctx_engine.codebase import CodeBase
from lctx_engine.excerpts import Excerpt
from lctx_engine.places import Survey
from lctx_engine.question import read_question

MOST_FILES = 8
# In units of the ranking's score: a file further behind the best has long odds.
FURTHEST_BEHIND = 5.0
_RIVALS = 3


def compose(code: CodeBase, task: str) -> list[Excerpt]:
    """A few lines from each of the likeliest files, best first."""
    index = code.index()
    if not index.live_passages:
        return []
    survey = Survey(index, code.text, read_question(task))
    places = survey.places(MOST_FILES)
    shown = [survey.glimpse(p) for p in places if p.score >= places[0].score - FURTHEST_BEHIND]
    return shown and [shown[0], *survey.neighbours(places[0], _RIVALS), *shown[1:]]
