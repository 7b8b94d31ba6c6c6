"""The site's first page as data: one row for each measured commit, read from asv's graphs."""

import ast
import itertools
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from lctx_harness.records.rows import EvalRow, MeasuredTask
from lctx_harness.repo import git, phases
from lctx_harness.verdict.acceptance import accept

# One process measures each time, and two processes of the same code can differ twofold.
TIME_LEVEL = 1.25
TIME_NOISE = 2

_TASK_BENCHMARKS = [f"tasks.EachTask.track_{name}" for name in ("calls", "billed_tokens", "failed")]
_TASKS_NAMED = 4

# revision -> parameters, as asv writes them -> value
Points = dict[int, dict[tuple[str, ...], float | None]]


@dataclass(frozen=True)
class Column:
    title: str
    note: str
    benchmark: str
    params: tuple[str, ...] = ()
    charted: bool = True


COLUMNS = [
    Column(
        "Search latency",
        "p50, rare word",
        "search.Synthetic2000.track_p50",
        ("default", "rare"),
    ),
    Column("Real queries", "p95 on django", "search.DjangoSample.track_p95", ("all",)),
    Column("Task tokens", "billed, all tasks", "tasks.Total.track_billed_tokens"),
    Column("Tool calls", "all tasks", "tasks.Total.track_calls"),
    Column("Task time", "in the tools", "tasks.Total.track_wall_time", charted=False),
    Column("Failed tasks", "of all tasks", "tasks.Total.track_failed_tasks", charted=False),
]


@dataclass(frozen=True)
class Step:
    text: str
    tone: str  # "better", "worse" or "level"


@dataclass(frozen=True)
class Cell:
    text: str
    value: float | None = None
    step: Step | None = None
    link: str = ""


@dataclass
class Series:
    column: Column
    link: str
    is_time: bool
    machine: str
    cells: list[Cell] = field(default_factory=list)

    @property
    def measured(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.value is not None]

    @property
    def is_log(self) -> bool:
        values = [cell.value for cell in self.cells if cell.value is not None]
        return self.is_time and 0 < 10 * min(values) <= max(values)

    @property
    def overall(self) -> Step | None:
        values = [cell.value for cell in self.cells if cell.value is not None]
        return step(values[0], values[-1], self.is_time) if len(values) > 1 else None


@dataclass(frozen=True)
class Entry:
    label: str
    name: str
    commit: str
    verdict: Step | None
    reasons: list[str]


@dataclass(frozen=True)
class Epic:
    project: str
    kind: str  # what a row is: "Phase" or "Version"
    rows: list[Entry]
    series: list[Series]
    machines: dict[str, str]
    time_level: float = TIME_LEVEL
    time_noise: float = TIME_NOISE


def longest(graphs: list[Any]) -> Any:
    """Of one benchmark's graphs (one for each machine), the one that tells the most."""
    return max(graphs, key=lambda graph: (len(graph.get_data()), graph.path))


def step(before: float, after: float, is_time: bool) -> Step:
    tone = "better" if after < before else "worse"
    if is_time and before > 0 and after > 0:
        factor = max(before / after, after / before)
        if factor < TIME_LEVEL:
            return Step("level", "level")
        times = f"{factor:,.0f}" if factor >= 10 else f"{factor:.1f}"
        text = f"{times}× {'faster' if after < before else 'slower'}"
        return Step(f"{text}?", "level") if factor < TIME_NOISE else Step(text, tone)
    if after == before:
        return Step("same", "level")
    if before < 20:
        return Step(f"{after - before:+,.0f}".replace("-", "−"), tone)
    change = after / before - 1
    text = f"{change:+.0%}" if abs(change) >= 0.01 else f"{after - before:+,.0f}"
    return Step(text.replace("-", "−"), tone)


def _format(value: float, is_time: bool) -> str:
    if not is_time:
        return f"{value:,.0f}"
    number, unit = (value, "s") if value >= 1 else (value * 1000, "ms")
    return f"{number:.{0 if number >= 100 else 1 if number >= 10 else 2}f} {unit}"


def _points(benchmark: Any, graph: Any) -> Points:
    combinations = list(itertools.product(*benchmark["params"]))
    return {
        revision: {
            params: None if value is None or math.isnan(value) else value
            for params, value in zip(
                combinations, values if isinstance(values, list) else [values], strict=False
            )
        }
        for revision, values, _ in graph.get_data()
    }


def _points_anywhere(benchmark: Any, group: list[Any]) -> Points:
    """From every machine, the main one first. For counts, which are the same on all."""
    graphs = [*group, longest(group)]
    return {key: row for graph in graphs for key, row in _points(benchmark, graph).items()}


def _task_rows(benchmarks: Any, graphs: Any, revisions: list[int]) -> list[list[EvalRow]]:
    """Each revision's figures for single tasks, as rows of an eval record."""
    points = []
    for name in _TASK_BENCHMARKS:
        if not (group := graphs.get_graph_group(name)):
            return []
        points.append(_points_anywhere(benchmarks[name], group))

    def row(revision: int, task: str) -> EvalRow:
        calls, billed, failed = (each.get(revision, {}).get((task,)) for each in points)
        names = {"subject": "", "task": ast.literal_eval(task)}
        if calls is None or billed is None or failed is None:
            return EvalRow(**names, status="skipped")
        return MeasuredTask(
            **names,
            calls=int(calls),
            billed_tokens=int(billed),
            passed=not failed,
            tokens=0,
            wall_ms=0,
        )

    (tasks,) = benchmarks[_TASK_BENCHMARKS[0]]["params"]
    return [[row(revision, task) for task in tasks] for revision in revisions]


def _verdict(base: list[EvalRow], new: list[EvalRow]) -> tuple[Step, list[str]]:
    judged = accept(base, new)
    reasons = judged.reasons
    for label, tasks in ("newly fails", judged.newly_failed), ("no figure", judged.not_compared):
        if tasks:
            more = f" and {len(tasks) - _TASKS_NAMED} more" if len(tasks) > _TASKS_NAMED else ""
            reasons.append(f"{label}: {', '.join(tasks[:_TASKS_NAMED])}{more}")
    tone = {"accepted": "better", "rejected": "worse"}.get(judged.verdict, "level")
    return Step(judged.verdict.capitalize(), tone), reasons


def _series(column: Column, benchmark: Any, group: list[Any], shown: dict[int, str]) -> Series:
    is_time = benchmark["unit"] == "seconds"
    params = tuple(map(repr, column.params))
    main = longest(group)
    # The last parameter is fixed, so that the graph shows the default path beside the walk.
    query = {f"p-{benchmark['param_names'][-1]}": params[-1]} if params else {}
    series = Series(
        column, f"#{column.benchmark}?{urlencode(query)}", is_time, main.params["machine"]
    )
    own = _points(benchmark, main)
    anywhere = _points_anywhere(benchmark, group)
    before = None
    for revision, commit in shown.items():
        link = f"#{column.benchmark}?{urlencode(query | {'commits': commit})}"
        value = anywhere.get(revision, {}).get(params)
        if value is None:
            series.cells.append(Cell("no figure"))
        elif is_time and revision not in own:
            series.cells.append(Cell("another machine", link=link))
            value = None
        else:
            change = None if before is None else step(before, value, is_time)
            series.cells.append(Cell(_format(value, is_time), value, change, link))
        before = value
    return series


def read(conf: Any, repo: Any, benchmarks: Any, graphs: Any, revisions: dict[str, int]) -> Epic:
    root = Path(conf.repo)
    measured = {revision for _, graph in graphs for revision in graph.data_points}
    shown = {rank: commit for commit, rank in revisions.items() if rank in measured}
    phase_of = {commit: number for number, commit in phases.find(root).items()}
    in_phases = {rank: commit for rank, commit in shown.items() if commit in phase_of}
    is_epic = conf.project == "lctx-bench" and bool(in_phases)
    shown = dict(sorted((in_phases if is_epic else shown).items()))
    tag_of = {commit: tag for tag, commit in repo.get_tags().items()}

    verdicts: list[tuple[Step | None, list[str]]] = [(None, [])] * len(shown)
    if tasks := _task_rows(benchmarks, graphs, list(shown)):
        verdicts[0] = Step("Baseline", "level"), []
        verdicts[1:] = itertools.starmap(_verdict, itertools.pairwise(tasks))

    rows = []
    for commit, verdict in zip(shown.values(), verdicts, strict=True):
        label = tag_of.get(commit, commit[:8])
        name = git.run(root, "log", "-1", "--format=%s", commit)
        if is_epic:
            label, name = str(phase_of[commit]), phases.NAMES.get(phase_of[commit], name)
        rows.append(Entry(label, name, commit[:8], *verdict))
    series = [
        _series(column, benchmarks[column.benchmark], group, shown)
        for column in COLUMNS
        if (group := graphs.get_graph_group(column.benchmark))
    ]
    machines = {
        graph.params["machine"]: "{cpu}, {num_cpu} cores, Python {python}".format(**graph.params)
        for _, graph in graphs
    }
    kind = "Phase" if is_epic else "Version"
    return Epic(conf.project, kind, rows, [each for each in series if each.measured], machines)
