"""Base classes for asv that track the scripted agent's tasks. Both read one evaluation."""

from functools import cache
from typing import Any

from lctx_harness.agent.tasks.files import DEFAULT, TaskSet, built_in_sets, load_tasks
from lctx_harness.agent.yardstick import yardstick
from lctx_harness.errors import SubjectFailure
from lctx_harness.history import suite
from lctx_harness.history.classes import corpus_pin
from lctx_harness.history.suite import tracked
from lctx_harness.records import Record
from lctx_harness.records.rows import EvalRow


@cache
def _task_set(spec: str) -> TaskSet:
    target = suite.target()
    if spec not in built_in_sets():
        return load_tasks(target.folder / spec)
    tasks = load_tasks(spec)
    # `self` is a commit of lctx-bench, which another server's repository does not hold.
    return tasks.only([t.id for t in tasks.tasks if target.is_engine or t.corpus != "self"])


class _Evaluated:
    tasks = DEFAULT
    """A built-in set, or a task file's path from the asv configuration."""

    @property
    def version(self) -> str:
        tasks = _task_set(self.tasks)
        pins = [
            tasks.open(name).digest if tasks.folder_of(name) else corpus_pin(name)
            for name in tasks.corpora
            if name not in tasks.archives
        ]
        return suite.version(yardstick(tasks), pins)

    def setup_cache(self) -> Record:
        with suite.loading():  # not above: asv forks for each point, so that process stays small
            from lctx_harness.agent.evaluation import evaluate

        record = evaluate([suite.subject()], _task_set(self.tasks))
        if record.provenance.interrupted:
            raise KeyboardInterrupt
        for row in _rows(record):  # the calls stay; the replies are other projects' code
            for call in row.transcript:
                call.reply = None
                call.pop("files", None)
        suite.keep(self.version, record)
        for row in _rows(record):  # asv loads the record again for every point
            row.pop("transcript", None)
        return record

    def setup(self, record: Record, *task: str) -> None:
        # A total over fewer tasks would look like a gain, so it is left out with them.
        for row in _rows(record, *task):
            if row.status == "skipped":
                raise NotImplementedError(row.reason)


class Total(_Evaluated):
    """Sums over all tasks, passed or not: read them beside the failed tasks."""

    @tracked("dollars", "Modelled dollars at frozen prices, all tasks")
    def track_usd(self, record: Record) -> float:
        return round(float(_sum(_rows(record), "usd")), 6)

    @tracked("turns", "Turns of the model, all tasks")
    def track_turns(self, record: Record) -> int:
        return int(_sum(_rows(record), "turns"))

    @tracked("seconds", "Modelled time, all tasks")
    def track_seconds(self, record: Record) -> float:
        return float(_sum(_rows(record), "seconds"))

    @tracked("calls", "Tool calls, all tasks")
    def track_calls(self, record: Record) -> int:
        return int(_sum(_rows(record), "calls"))

    @tracked("tokens", "Tokens, all tasks")
    def track_tokens(self, record: Record) -> int:
        return int(_sum(_rows(record), "tokens"))

    @tracked("tokens", "Billed tokens, all tasks")
    def track_billed_tokens(self, record: Record) -> int:
        return int(_sum(_rows(record), "billed_tokens"))

    @tracked("seconds", "Wall time in tool calls, all tasks")
    def track_wall_time(self, record: Record) -> dict[str, Any]:
        return suite.once(_sum(_rows(record), "wall_ms") / 1e3)

    @tracked("tasks", "Failed tasks")
    def track_failed_tasks(self, record: Record) -> int:
        return len(record.rows) - int(_sum(_rows(record), "passed"))


class EachTask(_Evaluated):
    param_names = ["task"]

    @property
    def params(self) -> list[list[str]]:
        return [[task.id for task in _task_set(self.tasks).tasks]]

    @tracked("dollars", "Modelled dollars of a task, at frozen prices")
    def track_usd(self, record: Record, task: str) -> float:
        return float(_sum(_rows(record, task), "usd"))

    @tracked("calls", "Tool calls of a task")
    def track_calls(self, record: Record, task: str) -> int:
        return int(_sum(_rows(record, task), "calls"))

    @tracked("tokens", "Billed tokens of a task")
    def track_billed_tokens(self, record: Record, task: str) -> int:
        return int(_sum(_rows(record, task), "billed_tokens"))

    @tracked("tasks", "A task failed")
    def track_failed(self, record: Record, task: str) -> int:
        return 1 - int(_sum(_rows(record, task), "passed"))


def _rows(record: Record, task: str | None = None) -> list[EvalRow]:
    return [row for row in record.rows_of(EvalRow) if task in (None, row.task)]


def _sum(rows: list[EvalRow], figure: str) -> Any:
    for row in rows:
        if row.status != "ok":
            raise SubjectFailure(f"{row.task}: {row.reason}")
    return sum(getattr(row, figure) for row in rows)
