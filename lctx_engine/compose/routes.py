"""Finds a chain of calls from one definition to another.

The search runs backwards from the goal, cheapest first, over the term index's record of which
passages call which names. A step costs more the more definitions share the name that it calls,
since it is then less likely to mean this one.
"""

import heapq
import math
import re
from collections.abc import Iterator
from itertools import count, islice

import numpy as np

from lctx_engine.compose.calls import CallStep, call_in
from lctx_engine.compose.codebase import CodeBase
from lctx_engine.compose.places import Place, Survey
from lctx_engine.compose.ranking import Scores
from lctx_engine.compose.roles import Role, folder_and_title
from lctx_engine.compose.term_index import TermIndex
from lctx_engine.compose.terms import Field, key, words
from lctx_engine.files.excerpts import Excerpt, lines_from

MOST_STEPS_TRIED = 1500
_GOALS = 30
_CALLERS_FOLLOWED = 60  # of one name; those in its file, or most like the start, go first
_FURTHEST_END = 8.0  # in units of fit, behind the definition that fits that end best
_ANY_IN_FILE = 3.0
_OTHER_WAYS = 4
_STEP = 0.5  # what one certain call costs, in the same units


def route(code: CodeBase, start: Survey, end: Survey) -> list[Excerpt]:
    """The first line of each definition on the way and its call of the next. Empty if none."""
    index = code.index
    distance, end_fit = _distance(index, start), end.fit()
    order = count()
    # Entries are a cost, a tie-break, a step, and a passage that may call that step.
    queue: list[tuple[float, int, CallStep, int]] = [
        (float(end_fit.max() - end_fit[goal.passage]), next(order), _goal(goal), -1)
        for goal in end.definitions(_GOALS, _FURTHEST_END)
    ]
    seen: set[tuple[str, int]] = set()
    best, best_cost = None, math.inf
    for _ in range(MOST_STEPS_TRIED):
        if not queue or queue[0][0] >= best_cost:
            break
        cost, _, callee, passage = heapq.heappop(queue)
        step = callee if passage < 0 else call_in(code, passage, callee)
        if step is None or (step.path, step.header) in seen:
            continue
        seen.add((step.path, step.header))
        for price, caller in _callers(code, step, distance):
            heapq.heappush(queue, (cost + price, next(order), step, caller))
            total = cost + price + distance[caller]
            if distance[caller] <= _FURTHEST_END and total < best_cost:
                first = call_in(code, caller, step)
                if first and first.header == index.header[caller]:
                    best, best_cost = first, total
    shown = list(_excerpts(code, best, with_inputs=not start.is_named))
    if best and not start.is_named:
        shown += _other_ways_in(code, best, distance)
    return shown


def _other_ways_in(code: CodeBase, step: CallStep, distance: Scores) -> list[Excerpt]:
    """Calls of the goal. A start that is only described may have meant one of these."""
    while step.next:
        step = step.next
    callers = (call_in(code, passage, step) for _, passage in _callers(code, step, distance))
    return [
        Excerpt(each.path, lines_from(code.text(each.path) or b"", each.call, 1), each.name)
        for each in islice(filter(None, callers), _OTHER_WAYS)
    ]


def _distance(index: TermIndex, start: Survey) -> Scores:
    """By passage: how far its definition is from being the start."""
    fit = start.fit()
    # A long definition is several passages, and any of them may hold the call.
    is_first = (np.diff(index.header, prepend=-2) != 0) | (np.diff(index.file, prepend=-1) != 0)
    fit = np.maximum.reduceat(fit, np.flatnonzero(is_first))[np.cumsum(is_first) - 1]
    distance = np.where(fit > 0, fit.max() - fit, np.inf)
    if start.is_named:
        return distance
    # A description may fit a file better than it fits any one function in it.
    files = start.file_scores[index.file]
    return np.minimum(distance, np.where(files > 0, files.max() - files + _ANY_IN_FILE, np.inf))


def _goal(place: Place) -> CallStep:
    return CallStep(place.path, place.header, place.name)


def _callers(code: CodeBase, step: CallStep, distance: Scores) -> list[tuple[float, int]]:
    """Passages of source that seem to call a step, each with the price of believing it."""
    index, name = code.index, step.name.lstrip("$")
    calls, namesakes = (
        found.passages[index.role[index.file[found.passages]] == Role.SOURCE]
        for found in index.postings([key(name + "(", Field.MENTION), key(name, Field.EXACT_NAME)])
    )
    doubt = math.log2(max(len(namesakes), 1))
    is_near = index.file[calls] == index.file_number(step.path)
    # A file that defines the name itself most likely means its own.
    has_own = np.isin(index.file[calls], index.file[namesakes])
    prices = _STEP + doubt * np.where(is_near, 0.1, np.where(has_own, 1.0, 0.5))
    likeliest = np.lexsort((prices, distance[calls] > _FURTHEST_END))[:_CALLERS_FOLLOWED]
    return list(zip(prices[likeliest].tolist(), calls[likeliest].tolist(), strict=True))


def _excerpts(code: CodeBase, step: CallStep | None, with_inputs: bool) -> Iterator[Excerpt]:
    """A start that is only described is often data: `with_inputs` shows where that is made."""
    while step:
        text = code.text(step.path) or b""
        inputs = _inputs(text, step) if with_inputs and step.next else {}
        shown = [step.header, *sorted(inputs), *([step.call] if step.next else [])]
        yield Excerpt(step.path, [line for at in shown for line in lines_from(text, at, 1)])
        for name in inputs.values():
            yield from _only_definition(code, name)
        step = step.next


def _inputs(text: bytes, step: CallStep) -> dict[int, bytes]:
    """The lines above a call that make its arguments, each with the function that it calls."""
    line = text[step.call : text.find(b"\n", step.call)]
    found = {}
    for argument in set(words(line.partition(b"(")[2])):
        made = re.compile(rb"\n[ \t]*+(?:\w++ ){0,2}%s = ((?:\w++(?:\.|::))*+\w++)\(" % argument)
        for match in list(made.finditer(text, step.header, step.call))[-1:]:
            found[match.start() + 1] = match[1]
    return dict(sorted(found.items()))


def _only_definition(code: CodeBase, written: bytes) -> Iterator[Excerpt]:
    """The first line of what `name` or `module::name` stands for, if only one thing fits."""
    index, (*modules, name) = code.index, words(written)
    [(passages, _)] = index.postings([key(name, Field.EXACT_NAME)])
    found = [(index.paths[index.file[at]], int(index.header[at])) for at in passages]
    if modules:
        found = [each for each in found if folder_and_title(each[0])[1] == modules[-1].decode()]
    if len(found) == 1:
        [(path, header)] = found
        yield Excerpt(path, lines_from(code.text(path) or b"", header, 1))
