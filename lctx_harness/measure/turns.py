"""The one loop in which contenders take turns, so that the machine's drift falls on all alike.

Between identical engine processes the log ratio has a standard deviation of 0.02 with single
calls as turns, 0.04 with turns of 5, and 0.14 with turns of 40. But single calls cool the caches,
so a time that stands alone is taken in turns of ten.
"""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import contextmanager
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from lctx_harness.corpora.corpus import Query
from lctx_harness.corpora.lookup import Lookup
from lctx_harness.errors import SubjectFailure
from lctx_harness.measure.cores import on_one_core
from lctx_harness.measure.oracle import Hit

_CALLS_A_TURN = 10
# Calls this short depend on the core that they land on. Longer ones may use several cores.
_QUICK_MS = 2.0
# Warms a server for first calls without asking any of their queries.
_WARM_UP = Lookup("warm_up_only")


class Timed(Protocol):
    @property
    def elapsed_ms(self) -> float: ...


A = TypeVar("A", bound=Timed)


class Contender(ABC, Generic[A]):
    """One side on one query. Its first failure stands, and ends its turns."""

    failure: str | None = None
    stays_up = True
    """Then an untimed call comes before its timed ones."""

    @abstractmethod
    def ask(self, lookup: Lookup) -> A: ...

    @abstractmethod
    def keep(self, answers: Sequence[tuple[Lookup, A]]) -> None:
        """Take in timed answers, off the clock."""

    def pids(self) -> list[int]:
        return []

    @contextmanager
    def catching(self) -> Iterator[None]:
        try:
            yield
        except SubjectFailure as failure:
            self.failure = self.failure or str(failure)


def take_turns(
    contenders: Sequence[Contender[Any]],
    query: Query,
    iters: int,
    call_by_call: bool = False,
    enough: Callable[[int, float], bool] = lambda calls, spent_ms: False,
) -> None:
    """Each makes the query's calls, until `enough` says so or all are made.

    `call_by_call` is for ratios: the calls at one position are made back to back, on one core if
    they are quick, and checked only at the end.
    """
    calls = list(query.lookups) * (1 if query.first_call else iters)
    warm_up = _WARM_UP if query.first_call else calls[0]
    unkept: dict[int, list[tuple[Lookup, Any]]] = {id(each): [] for each in contenders}

    def one_round(lookups: list[Lookup], warm: bool) -> list[float]:
        times = []
        for each in random.sample(contenders, len(contenders)):
            if each.failure is None:
                with each.catching():
                    if warm and each.stays_up:
                        each.ask(warm_up)
                    answers = [(lookup, each.ask(lookup)) for lookup in lookups]
                    times += [answer.elapsed_ms for _, answer in answers]
                    unkept[id(each)] += answers
        return times

    def keep(timed: bool = True) -> None:
        for each in contenders:
            answers, unkept[id(each)] = unkept[id(each)], []
            if timed and each.failure is None:
                with each.catching():
                    each.keep(answers)

    quick = False
    if call_by_call:
        probes = one_round([warm_up], warm=True)
        quick = not query.first_call and max(probes, default=0) < _QUICK_MS
        keep(timed=False)
    size, spent_ms = 1 if call_by_call else _CALLS_A_TURN, 0.0
    with on_one_core([pid for each in contenders if quick for pid in each.pids()]):
        for start in range(0, len(calls), size):
            spent_ms += sum(one_round(calls[start : start + size], warm=not call_by_call))
            if not call_by_call:
                keep()
            if enough(start + size, spent_ms):
                break
    keep()


def fault_in(hits: Set[Hit], allowed: Set[Hit], due: int) -> str | None:
    """The one check of a timed answer: no wrong hit, and no fewer than are due."""
    wrong = sorted(hits - allowed)
    if not wrong and len(hits) >= due:
        return None
    named = "".join(f"\nnot a hit: {path}:{line}" for path, line in wrong[:8])
    return (
        f"{len(hits) - len(wrong)} right hits where {due} were due, and {len(wrong)} wrong.{named}"
    )


def percentiles(samples_ms: Sequence[float]) -> list[float]:
    """p50, p95 and p99."""
    return [float(each) for each in np.percentile(samples_ms, (50, 95, 99))]
