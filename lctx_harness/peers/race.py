"""One query, or one class of queries, put to several contenders in turns and then checked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from lctx_harness.corpora.corpus import Query
from lctx_harness.errors import SubjectFailure
from lctx_harness.measure.oracle import Hit
from lctx_harness.measure.parity import hits_in
from lctx_harness.measure.schedule import turns
from lctx_harness.measure.workload import Settings
from lctx_harness.peers.programs import Asked, Ripgrep
from lctx_harness.records import Row
from lctx_harness.subjects.session import Session

# Up to here a hit set is compared whole; a larger one, on the files that timed answers named.
WHOLE_SET = 5000
_WARM_UP = "warm_up_only"

Ask = Callable[[str, int], Asked]


@dataclass(frozen=True)
class Contender:
    """A `resident` one gets an untimed call at the start of each turn.

    An `exact` one fails on any wrong answer, and is asked for whole hit sets too. Another loses
    only that query, as does each ratio against it. A `floor` searches nothing.
    """

    name: str
    ask: Ask
    resident: bool = False
    exact: bool = False
    floor: bool = False


def over_mcp(session: Session, path: str = "") -> Ask:
    """`path` is the one that must serve each reply, where the server says which did."""

    def ask(pattern: str, limit: int) -> Asked:
        reply = session.search(pattern, limit)
        hits = hits_in(session, reply)
        if path and (served_by := reply.meta.get("served_by")) != path:
            raise SubjectFailure(f"'{pattern}' was served by the {served_by}, not the {path}")
        return Asked(reply.elapsed_ms, hits)

    return ask


def figures(samples_ms: Sequence[float]) -> Row:
    values = np.percentile(samples_ms, (50, 95, 99)).tolist() if samples_ms else [None] * 3
    names = ("p50_ms", "p95_ms", "p99_ms")
    return {**dict(zip(names, values, strict=True)), "samples_ms": list(samples_ms) or None}


def without_figures(subject: str, corpus: str, query: str, status: str, reason: str) -> Row:
    names = {"subject": subject, "corpus": corpus, "query": query}
    return {**names, "status": status, "reason": reason, **figures(())}


class Race:
    """ripgrep's hits are the reference: the oracle would take hours over the largest corpus."""

    def __init__(
        self, contenders: Sequence[Contender], query: Query, judge: Ripgrep, settings: Settings
    ) -> None:
        self._contenders, self._query, self._judge = contenders, query, judge
        self._limit = settings.max_results
        self._calls = list(query.patterns) * (1 if query.first_call else settings.iters)
        self._answers: dict[str, list[tuple[str, Asked]]] = {each.name: [] for each in contenders}
        self._wrong: dict[str, dict[str, str]] = {each.name: {} for each in contenders}
        self._failures: dict[str, str] = {}
        self._compared = 0

    def time(self) -> None:
        for contender, patterns in turns(self._contenders, self._calls):
            if contender.name not in self._failures:
                self._take_turn(contender, patterns)

    def _take_turn(self, contender: Contender, patterns: list[str]) -> None:
        try:
            if contender.resident:
                contender.ask(_WARM_UP if self._query.first_call else patterns[0], self._limit)
            for pattern in patterns:
                self._answers[contender.name].append((pattern, contender.ask(pattern, self._limit)))
        except SubjectFailure as failure:
            self._failures[contender.name] = str(failure)

    def rows(self, corpus: str) -> list[Row]:
        """Check every timed answer, and give a row for each contender."""
        try:
            for pattern in self._query.patterns:
                self._check(pattern)
        except SubjectFailure as failure:
            self._failures = dict.fromkeys(self._answers, f"no answer was checked: {failure}")
        return [self._row(each, corpus) for each in self._contenders]

    def _check(self, pattern: str) -> None:
        given = {
            each: {asked.hits for text, asked in self._answers[each.name] if text == pattern}
            for each in self._contenders
            if not each.floor and each.name not in self._failures
        }
        # A timed answer of ripgrep's that was not stopped is the whole set already.
        whole = (hits for each in given if each.ask == self._judge.ask for hits in given[each])
        expected = next((hits for hits in whole if len(hits) < self._limit), None)
        if expected is None:
            expected = self._judge.ask(pattern, WHOLE_SET + 1).hits
        due, files = min(len(expected), self._limit), None
        if len(expected) > WHOLE_SET:
            named = {path for sets in given.values() for hits in sets for path, _ in hits}
            files = sorted(path for path in named if (self._judge.root / path).is_file())
            expected = self._judge.in_files(pattern, files) if files else frozenset()
        self._compared += len(expected)
        for each, answers in given.items():
            faults = [_fault(hits, expected, due) for hits in answers]
            if each.exact and files is None:
                try:
                    faults.append(_fault(each.ask(pattern, WHOLE_SET + 1).hits, expected, None))
                except SubjectFailure as failure:
                    self._failures[each.name] = str(failure)
            if fault := next(filter(None, faults), None):
                self._wrong[each.name][pattern] = f"on '{pattern}' it gave {fault}"

    def _row(self, contender: Contender, corpus: str) -> Row:
        name, wrong = contender.name, self._wrong[contender.name]
        kept = [answer for answer in self._answers[name] if answer[0] not in wrong]
        if name in self._failures or (wrong and contender.exact):
            reason = self._failures.get(name) or next(iter(wrong.values()))
            return without_figures(name, corpus, self._query.name, "failed", reason)
        if not kept:
            reason = f"its hits are not ripgrep's: {next(iter(wrong.values()))}"
            return without_figures(name, corpus, self._query.name, "skipped", reason)
        return {
            "subject": name,
            "corpus": corpus,
            "query": self._query.name,
            "status": "ok",
            **figures([asked.elapsed_ms for _, asked in kept]),
            "patterns": [pattern for pattern, _ in kept],
            "first_call": self._query.first_call,
            "left_out": list(wrong.values()),
            "lines_compared": None if contender.floor else self._compared,
        }


def _fault(hits: frozenset[Hit], expected: frozenset[Hit], due: int | None) -> str | None:
    if extra := hits - expected:
        return "{}:{}, which is no hit".format(*min(extra))
    due = len(expected) if due is None else due
    return f"{len(hits)} hits where {due} were due" if len(hits) < due else None
