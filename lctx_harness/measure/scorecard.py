"""Which server gives the right lines on awkward files, on hard patterns and after a change."""

import re
from collections.abc import Sequence

from lctx_harness.errors import SubjectFailure, Unavailable
from lctx_harness.measure import oracle, parity
from lctx_harness.measure.scorecard_cases import CASES, CONTROL, Case
from lctx_harness.records import Record
from lctx_harness.records.provenance import provenance
from lctx_harness.records.rows import CheckRow, Row, Status
from lctx_harness.scratch import scratch_folder
from lctx_harness.subjects.install import installed
from lctx_harness.subjects.replies import Reply
from lctx_harness.subjects.session import Session
from lctx_harness.subjects.subject import SearchTool, Subject
from lctx_harness.terminal import Progress

_MAX_RESULTS = 20
_USUAL_NOTICE = r"(?i)\b(skipped|truncated|too (large|long|big)|unsupported|not supported)\b"
_STATUS: dict[str, Status] = {
    "right": "ok",
    "limit": "skipped",
    "untried": "skipped",
    "wrong": "failed",
    "broken": "failed",
}


def score(subjects: Sequence[Subject], timeout: float, cases: Sequence[Case] = CASES) -> Record:
    """Each case has a tree and a process of its own, so that one cannot spoil another."""
    record = Record("check", provenance=provenance({"timeout": timeout}, {}))
    progress = Progress("check", len(subjects) * len(cases))
    with record.until_interrupted():
        for subject in subjects:
            examiner = _Examiner(subject, timeout)
            for case in cases:
                progress.step(f"{subject.name}: {case.name}")
                record.rows.append(examiner.row(case))
    return record


class _Examiner:
    def __init__(self, subject: Subject, timeout: float) -> None:
        self._subject, self._timeout = subject, timeout
        self._boilerplate: str | None = None
        self._unusable: str | None = None
        try:
            self._subject = installed(subject)
        except Unavailable as missing:
            self._unusable = str(missing)

    def row(self, case: Case) -> Row:
        outcome, reason = ("broken", self._unusable) if self._unusable else self._try(case)
        if case is CONTROL and outcome != "right":
            outcome, self._unusable = "broken", reason
        row = CheckRow(subject=self._subject.name, group=case.group, case=case.name)
        row.outcome, row.status, row.reason = outcome, _STATUS[outcome], reason
        return row

    def _try(self, case: Case) -> tuple[str, str | None]:
        with scratch_folder() as scratch:
            # The oracle has a twin of the tree, since a server may write into its own.
            root, twin = scratch / "corpus", scratch / "twin" / "corpus"
            try:
                case.build(root)
                case.build(twin)
                if case.change:
                    case.change(twin)
            except (OSError, Unavailable) as error:
                return "untried", f"this machine cannot set the case up: {error}"
            try:
                with Session(self._subject, root, timeout=self._timeout) as session:
                    if case.change:
                        session.search(case.pattern, _MAX_RESULTS)
                        case.change(root)
                    reply = parity.search_after_change(session, case.pattern, _MAX_RESULTS)
            except SubjectFailure as failure:
                return "broken", str(failure)
            return self._judge(case, reply, oracle.scan(twin, case.pattern))

    def _judge(self, case: Case, reply: Reply, expected: set[oracle.Hit]) -> tuple[str, str | None]:
        search = self._subject.search
        notice = _notice(search, reply)
        if case is CONTROL:
            self._boilerplate = notice
        # A notice that comes with every reply announces nothing about this one.
        announced = notice if notice != self._boilerplate else None
        if reply.error:
            refused = announced or case.group == "patterns"
            return "limit" if refused else "broken", f"an error reply: {reply.excerpt()}"
        hits = frozenset((line.path, line.line) for line in reply.lines(search))
        agreement = parity.against_oracle(parity.Answer(hits, reply), expected)
        if agreement.jaccard == 1:
            return "right", None
        differences = agreement.differences("the server", "the oracle")
        if announced and not agreement.extra:
            return "limit", f"{differences}\nthe server announced: {announced}"
        if case is CONTROL and not hits:
            return "wrong", parity.unread_reply(search, reply)
        return "wrong", differences


def _notice(search: SearchTool, reply: Reply) -> str | None:
    """The line in which the server says that it left something out."""
    signs = [sign for sign in (search.limit_notice or _USUAL_NOTICE, search.cut) if sign]
    lines = reply.text.split("\n")
    return next((line[:300] for line in lines for sign in signs if re.search(sign, line)), None)
