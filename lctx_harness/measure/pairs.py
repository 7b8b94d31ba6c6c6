"""Two subjects on one corpus, timed in pairs of fresh processes that take turns call by call.

Between identical engine processes the log ratio has a standard deviation of 0.02 with single
calls as turns, 0.04 with turns of 5, and 0.14 with turns of 40.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from multiprocessing.pool import ThreadPool
from typing import TypeVar

from lctx_harness.corpora.corpus import Corpus, Query
from lctx_harness.errors import SubjectFailure
from lctx_harness.measure.cores import on_one_core
from lctx_harness.measure.latency import Side, checked_sides, finish_side
from lctx_harness.measure.oracle import expected_hits
from lctx_harness.measure.trial import Trial
from lctx_harness.measure.workload import Settings
from lctx_harness.records import Row
from lctx_harness.subjects.replies import Reply
from lctx_harness.subjects.subject import Subject

# A slow query needs few calls: the machine's jitter is small beside it.
ENOUGH_MS = 400.0
MIN_CALLS = 5
# Calls this short depend on the core that they land on. Longer ones may use several cores.
QUICK_MS = 2.0

T = TypeVar("T")
R = TypeVar("R")


@dataclass
class PairedRow:
    """One query on one path. Every tuple is (base, new), and every list has an entry a pair."""

    corpus: str
    query: Query
    path: str
    sides: tuple[Side, ...]
    trials: tuple[Trial, ...]
    samples_ms: tuple[list[list[float]], ...] = field(default_factory=lambda: ([], []))
    tokens: tuple[list[int], ...] = field(default_factory=lambda: ([], []))

    @property
    def failed(self) -> bool:
        return any(trial.failure for trial in self.trials)


class Pairs:
    """Parity is checked once, here. `settings.walk` says whether the walk is also timed.

    With `all_calls` false, a pair ends a slow query before `settings.iters` calls.
    """

    def __init__(
        self,
        subjects: Sequence[Subject],
        corpus: Corpus,
        queries: Sequence[Query],
        settings: Settings,
        all_calls: bool,
        stack: ExitStack,
    ) -> None:
        self._corpus, self._settings, self._all_calls = corpus, settings, all_calls
        self._random = random.Random()
        patterns = [pattern for query in queries for pattern in query.patterns]
        self._expected = expected_hits(corpus, list(dict.fromkeys(patterns)))
        # A copy each, since a server may keep state in the corpus.
        placed = [(subject, stack.enter_context(corpus.copy())) for subject in subjects]
        both_paths = replace(settings, walk=True)
        checked = _at_once(
            lambda each: checked_sides(*each, corpus, queries, self._expected, both_paths), placed
        )
        if not settings.walk:
            for paths in checked:
                _explain_by_the_walk(paths)
        self._paths = list(zip(*checked, strict=False))[: 2 if settings.walk else 1]
        self.rows = [
            PairedRow(corpus.name, query, path, sides, tuple(side.trials[number] for side in sides))
            for path, sides in zip(("default", "walk"), self._paths, strict=False)
            for number, query in enumerate(queries)
        ]
        self._running: list[Side] = []
        stack.callback(self.stop)

    def take_pair(self, rows: Sequence[PairedRow]) -> None:
        """Time these rows on processes that have served no other pair."""
        for sides in self._paths:
            if due := [row for row in rows if row.sides is sides and not row.failed]:
                self.stop()
                self._running = self._random.sample(sides, 2)
                _at_once(_start, self._running)
                for row in self._random.sample(due, len(due)):
                    with suppress(SubjectFailure):  # the trial that failed has kept the reason
                        self._time(row)

    def stop(self) -> None:
        running, self._running = self._running, []
        _at_once(lambda side: side.resident.__exit__(), running)

    def finish(self) -> list[list[Row]]:
        """Probe for answer caches. Gives each side's description of its default path's server."""
        described = []
        for sides in self._paths:
            self._running += [side for side in sides if side not in self._running]
            described.append(
                [finish_side(side, self._corpus, self._expected, self._settings) for side in sides]
            )
        self.stop()
        return described[0]

    def _time(self, row: PairedRow) -> None:
        sessions = {}
        for number in self._random.sample((0, 1), 2):
            with _blamed_on(row.trials[number]):
                sessions[number] = row.sides[number].resident.session()
                row.trials[number].warm(sessions[number])

        def one_call_each(pattern: str) -> list[Reply]:
            replies = {}
            for number in self._random.sample((0, 1), 2):
                with _blamed_on(row.trials[number]):
                    replies[number] = sessions[number].search(pattern, self._settings.max_results)
            return [replies[0], replies[1]]

        patterns, repeated = row.trials[0].calls(), not row.query.first_call
        quick = repeated and all(each.elapsed_ms < QUICK_MS for each in one_call_each(patterns[0]))
        turns, spent_ms = [], 0.0
        with on_one_core([each.process.child.pid for each in sessions.values() if quick]):
            for pattern in patterns:
                turns.append(one_call_each(pattern))
                spent_ms += sum(reply.elapsed_ms for reply in turns[-1])
                enough = len(turns) >= MIN_CALLS and spent_ms > ENOUGH_MS
                if enough and repeated and not self._all_calls:
                    break
        for number, trial in enumerate(row.trials):
            trial.samples_ms, trial.tokens = [], []
            with trial.catching():
                trial.keep(
                    sessions[number], patterns[: len(turns)], [each[number] for each in turns]
                )
                row.samples_ms[number].append(trial.samples_ms)
                # A class counts its total: one more token would vanish in a rounded mean.
                middle = sorted(trial.tokens)[len(trial.tokens) // 2]
                row.tokens[number].append(sum(trial.tokens) if row.query.first_call else middle)


@contextmanager
def _blamed_on(trial: Trial) -> Iterator[None]:
    try:
        yield
    except SubjectFailure as failure:
        trial.failure = trial.failure or str(failure)
        raise


def _start(side: Side) -> None:
    with suppress(SubjectFailure):  # the resident raises it again for each row
        side.resident.session()


def _explain_by_the_walk(paths: Sequence[Side]) -> None:
    """The walk has no rows of its own here, so its reasons go to the default path's."""
    for walk in paths[1:]:
        for default, walked in zip(paths[0].trials, walk.trials, strict=True):
            if default.failure and default.failure.startswith("not timed"):
                default.failure = f"with the index off: {walked.failure}"


def _at_once(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Untimed work for both sides. These threads are daemons, so Ctrl-C waits for no server."""
    if not items:
        return []
    with ThreadPool(len(items)) as pool:
        return pool.map(work, items, chunksize=1)
