"""Two sets of logged runs as pairs, which then compare as tasks do."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import mean

from lctx_harness.records.logged import MeasuredLog
from lctx_harness.verdict.acceptance import TaskResult
from lctx_harness.verdict.task_costs import Tasks


def paired(rows: Sequence[MeasuredLog]) -> Tasks:
    """A run "passes" if it finished. Runs of one side that share a pair are its repeats."""
    runs: defaultdict[str, tuple[list[MeasuredLog], ...]] = defaultdict(lambda: ([], []))
    for row in rows:
        if row.pair is not None:
            runs[row.pair][not row.against].append(row)
    return {
        name: (_result(base), _result(new)) for name, (base, new) in runs.items() if base and new
    }


def _result(repeats: list[MeasuredLog]) -> TaskResult:
    counted = [row for row in repeats if row.finished] or repeats

    def mean_of(figure: str) -> float | None:
        values = [value for row in counted if (value := getattr(row, figure)) is not None]
        return mean(values) if values else None

    return TaskResult(
        passed=counted[0].finished,
        billed_tokens=mean_of("input_tokens"),
        **{figure: mean_of(figure) for figure in ("calls", "turns", "usd", "seconds")},  # type: ignore[arg-type]
    )
