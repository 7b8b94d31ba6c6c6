"""Shows how one part of the code uses another: its calls of what the other's file defines."""

import numpy as np

from lctx_engine.compose.calls import CallStep, call_in
from lctx_engine.compose.codebase import CodeBase
from lctx_engine.compose.passages import passages
from lctx_engine.compose.places import Survey
from lctx_engine.compose.terms import Field, key
from lctx_engine.files.excerpts import Excerpt, line_start, lines_from
from lctx_engine.syntax.languages import language_of

MOST_LINKS = 6
_USER_FILES = 3
_DEFINITIONS_TRIED = 300


def links(code: CodeBase, user: Survey, used: Survey) -> list[Excerpt]:
    """What is used, the definitions that the user calls, and the calls. Empty if there are none."""
    index, found = code.index, used.definitions(2)
    if not found:
        return []
    path, text = found[0].path, found[0].text
    defined = [
        CallStep(path, passage.header, passage.name.decode(errors="replace"))
        for passage in passages(text, language_of(path))
        if passage.name
    ][:_DEFINITIONS_TRIED]
    callers = index.postings([key(f"{step.name}(", Field.MENTION) for step in defined])
    # A user that is named outright is one definition; one that is described is a few files.
    by_name = [place for place in user.definitions(1) if place.is_named]
    for place in by_name + [p for p in user.places(_USER_FILES) if p.path != path]:
        file = index.file[place.passage]
        mine = (index.file == file) & (index.header == place.header if place in by_name else True)
        calls = [
            call
            for step, postings in zip(defined, callers, strict=True)
            for passage in postings.passages[mine[postings.passages]][:1]
            if (call := call_in(code, passage, step))
        ]
        if calls:
            # A name that many files define, such as `new`, is the least sure to mean this one.
            names = [key(call.next.name, Field.EXACT_NAME) for call in calls if call.next]
            doubt = [len(namesakes.passages) for namesakes in index.postings(names)]
            surest = [calls[at] for at in np.argsort(doubt, kind="stable")[:MOST_LINKS]]
            return [
                *(used.glimpse(each) for each in found if each.path == path),
                *(Excerpt(path, lines_from(text, c.next.header, 1)) for c in surest if c.next),
                *(_around(place.text, call) for call in sorted(surest, key=lambda c: c.call)),
            ]
    return []


def _around(text: bytes, call: CallStep) -> Excerpt:
    return Excerpt(call.path, lines_from(text, line_start(text, call.call - 1), 3), call.name)
