"""A gate's rows for the tasks: the acceptance rule, with the rises that a policy allows."""

from collections.abc import Iterator, Sequence

from lctx_harness.records import Row
from lctx_harness.verdict import gate
from lctx_harness.verdict.acceptance import accept
from lctx_harness.verdict.policy import Allow


def task_rows(base: Sequence[Row], new: Sequence[Row], allow: Allow, all_needed: bool) -> list[Row]:
    """Each side is the eval rows of one subject.

    A task whose corpus cannot be had is always named. It prevents a pass if `all_needed`, or if
    no task at all could be compared.
    """
    acceptance = accept(base, new)
    rows = list(_failed(base, new))
    skipped = {row["task"]: row for row in (*base, *new) if row["status"] == "skipped"}
    missing: dict[tuple[str, str], int] = {}
    for task in dict.fromkeys([*skipped, *acceptance.not_compared]):
        row = skipped.get(task, {"corpus": "", "reason": "one side did not attempt them"})
        missing[row["corpus"], row["reason"]] = missing.get((row["corpus"], row["reason"]), 0) + 1
    for (corpus, reason), count in missing.items():
        named = f"{count} task{'s' * (count > 1)}"
        fields = {"status": "skipped", "reason": reason}
        judged = all_needed or not acceptance.tasks
        rows.append(gate.new_row("tasks", corpus, named, judged=judged, **fields))
    if not acceptance.tasks:
        return rows
    before, after = acceptance.passes
    outcome = "worse" if after < before else "better" if after > before else "same"
    passed: Row = {"base": before, "new": after, "newly_failed": acceptance.newly_failed}
    rows.append(gate.new_row("tasks_passed", query="tasks", outcome=outcome, **passed))
    if acceptance.lacks_evidence:
        reason = "No task passes on both sides, so their cost is unknown. See `lctx-bench eval`."
        return [*rows, gate.new_row("tasks", status="skipped", reason=reason)]
    for figure in ("calls", "billed_tokens"):
        totals = [[round(total)] for total in getattr(acceptance, figure)]
        compared = gate.counts(totals[0], totals[1], getattr(allow, figure))
        rows.append(gate.new_row(figure, query="tasks that both pass", **compared))
    return rows


def _failed(base: Sequence[Row], new: Sequence[Row]) -> Iterator[Row]:
    """A crash or a time-out is a failed row, even in a task that neither side would pass."""
    before, after = (
        {(row["corpus"], row["task"]): row["reason"] for row in rows if row["status"] == "failed"}
        for rows in (base, new)
    )
    for task in before | after:
        yield gate.new_row("tasks", *task, **gate.failure(before.get(task), after.get(task)))
