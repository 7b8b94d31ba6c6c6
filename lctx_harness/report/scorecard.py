"""A `check` record as Markdown."""

from collections import Counter

from lctx_harness.records import Record
from lctx_harness.records.rows import CheckRow
from lctx_harness.report.latency import reasons
from lctx_harness.report.markdown import NOT_MEASURED, table

_OUTCOMES = ("right", "limit", "wrong", "broken", "untried")
_BY_STATUS = {"ok": "right", "failed": "wrong", "skipped": "untried"}


def render(record: Record) -> str:
    rows = record.rows_of(CheckRow)
    subjects = list(dict.fromkeys(row.subject for row in rows))
    cases = dict.fromkeys((row.group, row.case) for row in rows)
    outcomes = {(row.subject, row.case): _outcome(row) for row in rows}
    totals = Counter((row.subject, _outcome(row)) for row in rows)
    summary = [[name, *(str(totals[name, each]) for each in _OUTCOMES)] for name in subjects]
    grid = [
        [group, case, *(outcomes.get((name, case), NOT_MEASURED) for name in subjects)]
        for group, case in cases
    ]
    return "\n\n".join(
        [
            "## Scorecard",
            table(["subject", *_OUTCOMES], summary),
            "Right is what ripgrep finds. A limit is a missing hit or a refusal that the server "
            "announced. Wrong is unannounced. Broken is a crash, a hang or an error.",
            table(["group", "case", *subjects], grid),
            *reasons(rows, lambda row: (row.subject, row.case)),
        ]
    )


def _outcome(row: CheckRow) -> str:
    return row.outcome or _BY_STATUS[row.status]
