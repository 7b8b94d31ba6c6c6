"""The rows of a gate's record, and the verdict that follows from them."""

import statistics
from collections.abc import Sequence
from typing import Any, Literal

from lctx_harness.records import Row
from lctx_harness.verdict.policy import allowed_rise

Verdict = Literal["pass", "regression", "failed", "inconclusive"]
EXIT_CODES: dict[Verdict, int] = {"pass": 0, "regression": 1, "failed": 1, "inconclusive": 3}


def new_row(figure: str, corpus: str = "", query: str = "", path: str = "", **values: Any) -> Row:
    """`judged` is false on a row that is reported and has no say in the verdict."""
    names = {"figure": figure, "corpus": corpus, "query": query, "path": path}
    state = {"status": "ok", "reason": None, "judged": True, "outcome": None}
    return {**names, **state, "base": None, "new": None, **values}


def failure(base: str | None, new: str | None) -> Row:
    """The fields of a row that failed, from each side's reason."""
    reasons = {side: reason for side, reason in (("base", base), ("new", new)) if reason}
    reason = "\n".join(f"{side}: {reason}" for side, reason in reasons.items())
    if base == new:
        reason = f"both sides: {base}"
    return {"status": "failed", "reason": reason, "failed_sides": list(reasons)}


def counts(base: Sequence[int], new: Sequence[int], allowed: int | str = 0) -> Row:
    """The fields of a row that compares a count, given once for each process.

    Most servers give every process the same count, and then one more is worse. Where a count
    varies, it has changed only if all of one side's lie beyond all of the other's.
    """
    if min(new) > max(base):
        within = min(new) - max(base) <= allowed_rise(allowed, max(base))
        outcome = "allowed" if within else "worse"
    elif max(new) < min(base):
        outcome = "better"
    else:
        outcome = "same" if len({*base, *new}) == 1 else "varies"
    return {
        "base": statistics.median_low(base),
        "new": statistics.median_low(new),
        "outcome": outcome,
    }


def verdict(rows: Sequence[Row]) -> Verdict:
    """A pass needs evidence: a row that was skipped or is undecided stands in its way."""
    judged = [row for row in rows if row["judged"]]
    if any(row["outcome"] == "worse" or row.get("failed_sides") == ["new"] for row in judged):
        return "regression"
    if any(row["status"] == "failed" for row in judged):
        return "failed"
    if not judged or any(row["outcome"] in (None, "undecided") for row in judged):
        return "inconclusive"
    return "pass"
