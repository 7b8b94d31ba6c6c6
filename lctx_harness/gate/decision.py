"""One run of the gate, from two names to a record with its verdict."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from lctx_harness.gate.searches import Plan, compare_searches, open_corpora
from lctx_harness.gate.sides import check_same_workload, open_sides, workload_notes
from lctx_harness.records import Record
from lctx_harness.verdict.gate import verdict


def decide(specs: Sequence[str], plan: Plan, tasks: str | None, start: Path) -> Record:
    corpora, skipped = open_corpora(plan.workload)
    with ExitStack() as stack:
        base, new = open_sides(specs, start, stack)
        check_same_workload(base, new, plan.settings.walk)
        record = compare_searches([base, new], corpora, plan)
    record.rows += skipped
    record.provenance |= {"notes": workload_notes(specs, start), "verdict": verdict(record.rows)}
    return record
