"""The rows of a gate's record, and the verdict that follows from them."""

import statistics
from collections.abc import Sequence

from lctx_harness.records.rows import GateRow, Verdict
from lctx_harness.verdict.policy import count_outcome

EXIT_CODES: dict[Verdict, int] = {"pass": 0, "regression": 1, "failed": 1, "inconclusive": 3}


def failed(row: GateRow, base: str | None, new: str | None) -> GateRow:
    """The row as a failure, from each side's reason."""
    reasons = {side: reason for side, reason in (("base", base), ("new", new)) if reason}
    each = "\n".join(f"{side}: {reason}" for side, reason in reasons.items())
    row.reason = f"both sides: {base}" if base == new else each
    row.status, row.failed_sides = "failed", list(reasons)
    return row


def counted(
    row: GateRow, base: Sequence[float], new: Sequence[float], allowed: int | str = 0
) -> GateRow:
    """The row with a count compared, which is given once for each process."""
    row.base, row.new = statistics.median_low(base), statistics.median_low(new)
    row.outcome = count_outcome(base, new, allowed)
    return row


def verdict(rows: Sequence[GateRow]) -> Verdict:
    """A pass needs evidence: a row that was skipped or is undecided stands in its way."""
    judged = [row for row in rows if row.judged]
    if any(row.outcome == "worse" or row.failed_sides == ["new"] for row in judged):
        return "regression"
    if any(row.status == "failed" for row in judged):
        return "failed"
    if not judged or any(row.outcome in (None, "undecided") for row in judged):
        return "inconclusive"
    return "pass"
