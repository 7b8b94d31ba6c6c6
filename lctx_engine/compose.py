"""`ctx_compose`: from a task in words to the code that bears on it."""

from lctx_engine.bodies import body
from lctx_engine.codebase import CodeBase
from lctx_engine.excerpts import Excerpt
from lctx_engine.indentation import body_end
from lctx_engine.places import Place, Survey
from lctx_engine.question import Intent, read_question

MOST_FILES = 8
# In units of the ranking's score: a file further behind the best has long odds.
FURTHEST_BEHIND = 5.0
# The longest body that is shown whole, in lines: when asked for, and when merely the best place.
LONGEST_ASKED_BODY = 300
LONGEST_BODY = 40
_BYTES_A_LINE = 100
_RIVALS = 3


def compose(code: CodeBase, task: str) -> list[Excerpt]:
    """What answers the task comes first, and whole where it is a definition."""
    index = code.index()
    if not index.live_passages:
        return []
    question = read_question(task)
    survey = Survey(index, code.text, question)
    if question.intent is not Intent.TOPIC and (found := survey.definitions(1 + _RIVALS)):
        best, *rivals = found
        longest = LONGEST_ASKED_BODY if question.intent is Intent.BODY else LONGEST_BODY
        shown = _whole(code, best, longest) or survey.glimpse(best)
        return [shown, *(survey.glimpse(rival, 1) for rival in rivals)]
    return _overview(code, survey)


def _overview(code: CodeBase, survey: Survey) -> list[Excerpt]:
    """A few lines from each of the likeliest files."""
    places = survey.places(MOST_FILES)
    shown = [survey.glimpse(p) for p in places if p.score >= places[0].score - FURTHEST_BEHIND]
    if places and (places[0].is_named or places[0].is_spelled):
        whole = _whole(code, places[0], LONGEST_BODY)
        if whole and len(whole.lines) >= len(shown[0].lines):
            shown[0] = whole
    return shown and [shown[0], *survey.neighbours(places[0], _RIVALS), *shown[1:]]


def _whole(code: CodeBase, place: Place, longest: int) -> Excerpt | None:
    path, text, header = place.path, place.text, place.header

    def fits(end: int) -> bool:
        return end - header <= longest * _BYTES_A_LINE and text.count(b"\n", header, end) < longest

    # Indentation alone rules out most long ones, before any parsing.
    end = code.outlines.end_of(path, text, header) if fits(body_end(text, header)) else None
    return body(path, text, place.name, header, end) if end and fits(end) else None
