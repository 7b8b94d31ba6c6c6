"""Finds a chain of calls from one definition to another.

The search runs backwards from the goal, cheapest first, over the term index's record of which
passages call which names. A step costs more the more definitions share the name that it calls,
since it is then less likely to mean this one.
"""

import heapq
import math
from collections.abc import Callable, Iterator
from itertools import count

import numpy as np

from lctx_engine.compose.calls import CallStep, calls_in
from lctx_engine.compose.codebase import CodeBase
from lctx_engine.compose.names import Definition
from lctx_engine.compose.places import Survey
from lctx_engine.compose.ranking import Scores
from lctx_engine.compose.roles import Role
from lctx_engine.compose.term_index import TermIndex
from lctx_engine.compose.terms import Field, core_of, key
from lctx_engine.files.excerpts import Excerpt, lines_from

MOST_STEPS_TRIED = 1500
_GOALS = 30
_CALLERS_FOLLOWED = 60  # of one name; those in its file, or most like the start, go first
_FURTHEST_END = 8.0  # in units of fit, behind the definition that fits that end best
_ANY_IN_FILE = 3.0
_NAMESAKES = 5
_STEP = 0.5  # what one certain call costs, in the same units


def route(code: CodeBase, start: Survey, end: Survey) -> list[Excerpt]:
    """Between two ends that may only be described."""
    fit = end.fit()
    goals = [
        (float(fit.max() - fit[goal.passage]), CallStep(goal.path, goal.header, goal.name))
        for goal in end.definitions(_GOALS, _FURTHEST_END)
    ]
    distance = _distance(code.index, start)

    def start_in(passage: int, step: CallStep) -> bool:
        return bool(step.header == code.index.header[passage])

    return _search(code, goals, distance, start_in, MOST_STEPS_TRIED)


def route_between(
    code: CodeBase, starts: list[Definition], ends: list[Definition], steps: int
) -> list[Excerpt]:
    index, distance = code.index, np.full(len(code.index.file), np.inf)
    for rank, (path, _, symbol) in enumerate(starts[:_NAMESAKES]):
        first, stop = index.first_passage[index.file_number(path) :][:2]
        inside = (index.start[first:stop] < symbol.end) & (index.end[first:stop] > symbol.start)
        distance[first:stop][inside] = np.minimum(distance[first:stop][inside], rank * _STEP)
    goals = [
        (rank * _STEP, CallStep(each.path, each.header, each.symbol.name))
        for rank, each in enumerate(ends[:_NAMESAKES])
    ]
    headers = {(each.path, each.header) for each in starts}
    return _search(
        code, goals, distance, lambda _, step: (step.path, step.header) in headers, steps
    )


def _search(
    code: CodeBase,
    goals: list[tuple[float, CallStep]],
    distance: Scores,
    is_start: Callable[[int, CallStep], bool],
    steps: int,
) -> list[Excerpt]:
    """The first line of each definition on the way and its call of the next. Empty if none."""
    order = count()
    # Entries are a cost, a tie-break, a step, and a passage that may call that step.
    queue = sorted((cost, next(order), goal, -1) for cost, goal in goals)
    seen: set[tuple[str, int]] = set()
    best, best_cost = None, math.inf
    for _ in range(steps):
        if not queue or queue[0][0] >= best_cost:
            break
        cost, _, callee, passage = heapq.heappop(queue)
        for step in calls_in(code, passage, callee) if passage >= 0 else [callee]:
            if (step.path, step.header) in seen:
                continue
            seen.add((step.path, step.header))
            for price, caller in _callers(code, step, distance):
                heapq.heappush(queue, (cost + price, next(order), step, caller))
                total = cost + price + distance[caller]
                if distance[caller] <= _FURTHEST_END and total < best_cost:
                    firsts = (x for x in calls_in(code, caller, step) if is_start(caller, x))
                    if first := next(firsts, None):
                        best, best_cost = first, total
    return list(_excerpts(code, best))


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


def _callers(code: CodeBase, step: CallStep, distance: Scores) -> list[tuple[float, int]]:
    """Passages of source that seem to call a step, each with the price of believing it."""
    index, name = code.index, core_of(step.name.encode())
    keys = [key(name + b"(", Field.MENTION), key(name, Field.EXACT_NAME), key(name, Field.MENTION)]
    calls, namesakes, mentions = (
        found[(index.role[index.file[found]] == Role.SOURCE) | (distance[found] == 0)]
        for found, _ in index.postings(keys)
    )
    if len(mentions) <= _CALLERS_FOLLOWED:  # `name (x)` and `name<T>(x)` are among these
        calls = np.union1d(calls, mentions)
    doubt = math.log2(max(len(namesakes), 1))
    is_near = index.file[calls] == index.file_number(step.path)
    # A file that defines the name itself most likely means its own.
    has_own = np.isin(index.file[calls], index.file[namesakes])
    prices = _STEP + doubt * np.where(is_near, 0.1, np.where(has_own, 1.0, 0.5))
    likeliest = np.lexsort((prices, distance[calls] > _FURTHEST_END))[:_CALLERS_FOLLOWED]
    return list(zip(prices[likeliest].tolist(), calls[likeliest].tolist(), strict=True))


def _excerpts(code: CodeBase, step: CallStep | None) -> Iterator[Excerpt]:
    while step:
        text = code.text(step.path) or b""
        shown = dict.fromkeys([step.header, step.call] if step.next else [step.header])
        lines = [line for at in shown for line in lines_from(text, at, 1)]
        yield Excerpt(step.path, lines, step.name)
        step = step.next
