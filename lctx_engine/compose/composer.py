"""`ctx_compose`: from a task in words to the code that bears on it."""

import re

from lctx_engine.compose.codebase import CodeBase
from lctx_engine.compose.links import links
from lctx_engine.compose.places import Place, Survey
from lctx_engine.compose.question import Intent, read_question, route_ends, use_ends
from lctx_engine.compose.routes import route
from lctx_engine.compose.terms import Field, key
from lctx_engine.files.excerpts import Excerpt, lines_from
from lctx_engine.syntax.bodies import body
from lctx_engine.syntax.indentation import body_end

MOST_FILES = 8
# In units of the ranking's score: a file further behind the best has long odds.
FURTHEST_BEHIND = 5.0
# The longest body that is shown whole, in lines: when asked for, and when merely the best place.
LONGEST_ASKED_BODY = 300
LONGEST_BODY = 40
_BYTES_A_LINE = 100
_RIVALS = 3
_FILES_BESIDE_CALLS = 3
_CONSTANTS = 4
_CONSTANT = re.compile(r"\b[A-Z][A-Z0-9_]{2,}\b")


def compose(code: CodeBase, task: str) -> list[Excerpt]:
    """What answers the task comes first, and whole where it is a definition."""
    code.refresh()
    index = code.index
    if not index.live_passages:
        return []
    question = read_question(task)
    survey = Survey(index, code.text, question)
    calls = _route(code, ends) if (ends := route_ends(task)) else []
    if not calls and (ends := use_ends(task)):
        calls = links(code, *_surveys(code, ends))
    if calls:
        # With nothing named outright, the calls are only one reading of the task.
        return (
            calls if question.identifiers else _overview(code, survey, _FILES_BESIDE_CALLS) + calls
        )
    if question.intent is not Intent.TOPIC and (found := survey.definitions(1 + _RIVALS)):
        best, *rivals = found
        longest = LONGEST_ASKED_BODY if question.intent is Intent.BODY else LONGEST_BODY
        shown = _whole(code, best, longest) or survey.glimpse(best)
        return [
            shown,
            *_constants(code, best, shown),
            *(survey.glimpse(rival, 1) for rival in rivals),
        ]
    return _overview(code, survey)


def _surveys(code: CodeBase, ends: tuple[str, str]) -> list[Survey]:
    return [Survey(code.index, code.text, read_question(words)) for words in ends]


def _route(code: CodeBase, ends: tuple[str, str]) -> list[Excerpt]:
    """The calls from one end to the other. Failing that, the ends: to go on from by hand."""
    start, end = _surveys(code, ends)
    shown, notice = route(code, start, end), "calls, matched by name"
    if not shown:
        notice = "no calls found between these"
        shown = [
            _whole(code, found, LONGEST_BODY) or survey.glimpse(found)
            for survey in (start, end)
            for found in survey.definitions(1)
        ]
    return [shown[0]._replace(notice=notice), *shown[1:]] if shown else []


def _overview(code: CodeBase, survey: Survey, files: int = MOST_FILES) -> list[Excerpt]:
    """A few lines from each of the likeliest files."""
    places = survey.places(files)
    shown = [survey.glimpse(p) for p in places if p.score >= places[0].score - FURTHEST_BEHIND]
    if places and (places[0].is_named or places[0].is_spelled):
        whole = _whole(code, places[0], LONGEST_BODY)
        if whole and len(whole.lines) >= len(shown[0].lines):
            shown[0] = whole
    return shown and [shown[0], *survey.neighbours(places[0], _RIVALS), *shown[1:]]


def _constants(code: CodeBase, place: Place, shown: Excerpt) -> list[Excerpt]:
    """Where a body's own file defines the constants that it uses."""
    index = code.index
    names = dict.fromkeys(name for _, line in shown.lines for name in _CONSTANT.findall(line))
    headers = [
        header
        for found, _ in index.postings([key(name, Field.EXACT_NAME) for name in names])
        for header in index.header[found[index.file[found] == index.file[place.passage]]][:1]
    ]
    return [Excerpt(place.path, lines_from(place.text, at, 1)) for at in headers[:_CONSTANTS]]


def _whole(code: CodeBase, place: Place, longest: int) -> Excerpt | None:
    path, text, header = place.path, place.text, place.header

    def fits(end: int) -> bool:
        return end - header <= longest * _BYTES_A_LINE and text.count(b"\n", header, end) < longest

    # Indentation alone rules out most long ones, before any parsing.
    end = code.outlines.end_of(path, text, header) if fits(body_end(text, header)) else None
    return body(path, text, place.name, header, end) if end and fits(end) else None
