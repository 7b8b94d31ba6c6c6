"""Two sides' costs on the same tasks, such that neither gains by failing one."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from lctx_harness.records.rows import EvalRow
from lctx_harness.verdict.acceptance import TaskResult, accept
from lctx_harness.verdict.comparison import Comparison, Pair, compare_costs

Figure = Literal["usd", "billed_tokens", "turns", "calls", "seconds"]
Tasks = Mapping[str, tuple[TaskResult, TaskResult]]


@dataclass(frozen=True)
class TaskCosts:
    figure: Figure
    tasks: int
    """How many both sides attempted."""
    passes: tuple[int, int]
    costs: Comparison | None
    """Over the tasks that either side passes. A side that fails one pays at least what the other
    paid, since the work is still to do. None if no task passes, or a side lacks the figure."""
    where_both_pass: Comparison | None


def compare_tasks(
    base: Sequence[EvalRow], new: Sequence[EvalRow], figure: Figure = "usd"
) -> TaskCosts:
    """Each side is the eval rows of one subject."""
    return task_costs(accept(base, new).tasks, figure)


def task_costs(tasks: Tasks, figure: Figure) -> TaskCosts:
    passes = sum(x.passed for x, _ in tasks.values()), sum(x.passed for _, x in tasks.values())
    if not has_figure(tasks, figure):
        return TaskCosts(figure, len(tasks), passes, None, None)
    pairs, both = [], []
    for name, (base, new) in tasks.items():
        if base.passed or new.passed:
            pairs.append(Pair(name, _charged(base, new, figure), _charged(new, base, figure)))
        if base.passed and new.passed:
            both.append(pairs[-1])
    costs = compare_costs(pairs)
    shared = costs if len(both) == len(pairs) else compare_costs(both)
    return TaskCosts(figure, len(tasks), passes, costs, shared)


def has_figure(tasks: Tasks, figure: Figure) -> bool:
    """Older records have no dollars, turns or seconds."""
    measured = [side for sides in tasks.values() for side in sides if side.calls is not None]
    return all(getattr(side, figure) is not None for side in measured)


def grouped(tasks: Tasks, by: Literal["kind", "wording"]) -> dict[str, Tasks]:
    """Empty unless the tasks differ in it."""
    groups: defaultdict[str, dict[str, tuple[TaskResult, TaskResult]]] = defaultdict(dict)
    for name, (base, new) in tasks.items():
        groups[getattr(new, by) or getattr(base, by) or "other"][name] = base, new
    return dict(sorted(groups.items())) if len(groups) > 1 else {}


def _charged(side: TaskResult, other: TaskResult, figure: Figure) -> float:
    spent = float(getattr(side, figure) or 0)
    return spent if side.passed else max(spent, getattr(other, figure))
