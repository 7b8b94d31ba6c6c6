"""One query on one path of a subject: first its parity, then its timed calls, then its row."""

import statistics
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from lctx_harness.corpora.corpus import Corpus, Query
from lctx_harness.errors import SubjectFailure
from lctx_harness.measure import parity
from lctx_harness.measure.oracle import Hit
from lctx_harness.measure.tokens import count_tokens
from lctx_harness.measure.workload import Settings
from lctx_harness.records import Row
from lctx_harness.subjects.replies import Reply
from lctx_harness.subjects.resident import Resident
from lctx_harness.subjects.session import Session
from lctx_harness.subjects.subject import Subject

# Some replies hold a million tokens, so a repeated query's are counted on a few calls only.
_REPLIES_COUNTED = 5
# Warms a server for first calls without asking any of their queries.
_WARM_UP = "warm_up_only"


def empty_row(subject: str, corpus: str, query: str, path: str, status: str, reason: str) -> Row:
    figures = ("p50_ms", "p95_ms", "p99_ms", "samples_ms", "tokens", "jaccard", "parity_misses")
    names = {"subject": subject, "corpus": corpus, "query": query, "path": path}
    return {**names, "status": status, "reason": reason, **dict.fromkeys(figures)}


@dataclass
class Trial:
    subject: Subject
    query: Query
    walk: bool
    settings: Settings
    failure: str | None = None
    jaccard: float | None = None
    compared: int = 0
    misses: int | None = None
    samples_ms: list[float] = field(default_factory=list)
    tokens: list[int] = field(default_factory=list)
    served_by: set[str] = field(default_factory=set)
    # For each pattern, the lines that a timed reply may hold, and how many the server finds.
    _allowed: dict[str, tuple[Set[Hit], int]] = field(default_factory=dict)

    @contextmanager
    def catching(self) -> Iterator[None]:
        try:
            yield
        except SubjectFailure as failure:
            self.failure = self.failure or str(failure)

    def judge(self, agreement: parity.Agreement, pattern: str, other: str, hint: str = "") -> None:
        """Take in one comparison; the worst one stands for the row."""
        self.jaccard = min(agreement.jaccard, 1.0 if self.jaccard is None else self.jaccard)
        needed = parity.threshold(self.subject.search)
        if agreement.jaccard < needed:
            side = "the walk" if self.walk else "the index" if self.subject.walk else "the server"
            shown = int(agreement.jaccard * 10_000) / 10_000  # never rounded up to a pass
            self.failure = self.failure or (
                f"parity miss on '{pattern}': Jaccard {shown:g} between {side} and {other}, where "
                f"{needed:g} is needed.\n{agreement.differences(side, other)}\n{hint}".rstrip()
            )

    def check_answer(
        self, session: Session, corpus: Corpus, pattern: str, expected: Set[Hit]
    ) -> parity.Answer:
        answer = parity.whole_answer(session, corpus, pattern, expected)
        agreement = parity.against_oracle(answer, expected)
        self.compared += agreement.compared
        self.misses = (self.misses or 0) + len(agreement.missing) + len(agreement.extra)
        unread = "" if answer.hits else parity.unread_reply(self.subject.search, answer.reply)
        self.judge(agreement, pattern, "the oracle", unread)
        allowed = expected | answer.hits if agreement.extra else expected
        self._allowed[pattern] = allowed, len(answer.hits)
        return answer

    def calls(self) -> list[str]:
        """The pattern of each timed call."""
        return list(self.query.patterns) * (1 if self.query.first_call else self.settings.iters)

    def time(self, session: Session, patterns: Sequence[str]) -> None:
        """One untimed call, then the timed ones back to back, and only then their checks."""
        self.warm(session)
        replies = [session.search(pattern, self.settings.max_results) for pattern in patterns]
        self.keep(session, patterns, replies)

    def warm(self, session: Session) -> None:
        pattern = _WARM_UP if self.query.first_call else self.query.patterns[0]
        session.search(pattern, self.settings.max_results)

    def keep(self, session: Session, patterns: Sequence[str], replies: Sequence[Reply]) -> None:
        """Check timed replies, and take in their times and tokens."""
        checked = set()
        for pattern, reply in zip(patterns, replies, strict=True):
            if reply.error or (pattern, reply.text) not in checked:
                self._check_timed(session, pattern, reply)
                checked.add((pattern, reply.text))
            if key := self.subject.search.served_by:
                self.served_by.add(str(reply.meta.get(key)))
            if self.query.first_call or len(self.tokens) < _REPLIES_COUNTED:
                self.tokens.append(count_tokens(reply.text))
            self.samples_ms.append(reply.elapsed_ms)
        if len(self.served_by) > 1 or (self.walk and "index" in self.served_by):
            raise SubjectFailure(
                f"its replies say that they were served by: {', '.join(sorted(self.served_by))}. "
                "One row times one path; check the subject's [walk] and [ready] tables."
            )

    def _check_timed(self, session: Session, pattern: str, reply: Reply) -> None:
        allowed, findable = self._allowed[pattern]
        hits = parity.hits_in(session, reply)
        due = min(self.settings.max_results, findable)
        wrong = sorted(hits - allowed)
        if wrong or len(hits) < due:
            named = "".join(f"\nnot a hit: {path}:{line}" for path, line in wrong[:8])
            raise SubjectFailure(
                f"a timed reply to '{pattern}' had {len(hits) - len(wrong)} right hits where "
                f"{due} were due, and {len(wrong)} wrong.{named}\n{reply.excerpt()}"
            )

    def row(self, corpus: str, path: str) -> Row:
        row = empty_row(self.subject.name, corpus, self.query.name, path, "failed", "")
        row |= {
            "reason": self.failure,
            "patterns": list(self.query.patterns),
            "first_call": self.query.first_call,
            "jaccard": self.jaccard,
            "lines_compared": self.compared,
            "parity_misses": self.misses,
        }
        if self.failure is None:
            p50, p95, p99 = np.percentile(self.samples_ms, (50, 95, 99)).tolist()
            average = statistics.mean if self.query.first_call else statistics.median_low
            row |= {"status": "ok", "p50_ms": p50, "p95_ms": p95, "p99_ms": p99}
            row |= {"samples_ms": self.samples_ms, "tokens": round(average(self.tokens))}
        return row


def check_parity(
    paths: Sequence[tuple[Trial, Resident]], corpus: Corpus, expected: Mapping[str, Set[Hit]]
) -> None:
    """Rule 1 for one query of one subject: each path against the oracle, and against the other."""
    trials = [trial for trial, _ in paths]
    for pattern in trials[0].query.patterns:
        answers = []
        for trial, resident in paths:
            with trial.catching():
                session = resident.session()
                answers.append(trial.check_answer(session, corpus, pattern, expected[pattern]))
        if len(answers) == 2 and not any(trial.failure for trial in trials):
            trials[0].judge(parity.between(*answers), pattern, "the walk")
        if failed := next((trial for trial in trials if trial.failure), None):
            for trial in trials:
                trial.failure = trial.failure or (
                    f"not timed: the {'walk' if failed.walk else 'index'} path failed its parity "
                    "check, and a query needs both paths to agree."
                )
            return
