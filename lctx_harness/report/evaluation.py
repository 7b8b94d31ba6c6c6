"""An eval record as Markdown: its tables, its difference from a baseline, its transcripts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean

from lctx_harness.errors import UsageError, suggest
from lctx_harness.records import Record
from lctx_harness.records.rows import EvalRow, MeasuredTask
from lctx_harness.report.markdown import NOT_MEASURED, escape, number, table, verbatim
from lctx_harness.verdict.acceptance import Acceptance

_FIGURES = ("calls", "tokens", "billed", "wall ms")


def render(record: Record) -> str:
    settings = record.provenance.settings
    title = f"Tasks: {settings.tasks}, agent {settings.agent}"
    rows = [
        [row.subject, _name(row), _result(row), *map(number, _figures(row))]
        for row in record.rows_of(EvalRow)
    ]
    parts = [
        f"## {escape(title)}",
        table(["subject", "task", "result", *_FIGURES], rows),
        _totals(record),
        _ranking(record),
        _usage(record),
        _error_replies(record),
        _shortfalls(record),
    ]
    return "\n\n".join(filter(None, parts))


def _error_replies(record: Record) -> str:
    """A tool that always errs leaves the agent to its others, and the figures look ordinary."""
    errors = Counter(
        f"{row.subject}'s {turn.tool}"
        for row in record.rows_of(EvalRow)
        for turn in row.transcript
        if turn.error
    )
    named = ", ".join(f"{count} from {tool}" for tool, count in errors.items())
    return escape(f"Error replies, counted as calls: {named}.") if errors else ""


def render_baseline(record: Record) -> str:
    about, machine = record.provenance, record.provenance.machine
    assert machine
    return (
        "# The frozen baseline\n\n"
        f"Phase 0 of the engine (commit {about.commit[:12]}) on the built-in tasks, with policy "
        f"{about.settings.policy} of the scripted agent. `lctx-bench baseline` wrote this "
        "page and its record; do not edit them. Compare with "
        "`lctx-bench eval --baseline results/baseline.json`.\n\n"
        "Calls, tokens and passes are the same on every machine. Wall times are from "
        f"{escape(machine.cpu)}, {machine.cores} cores, and acceptance does not use them.\n\n"
        + render(record)
    )


def render_acceptance(subject: str, acceptance: Acceptance) -> str:
    rows = [
        [
            task,
            " -> ".join(dict.fromkeys("pass" if side.passed else "FAIL" for side in sides)),
            *_change(*(side.calls for side in sides)),
            *_change(*(side.billed_tokens for side in sides)),
        ]
        for task, sides in acceptance.tasks.items()
    ]
    both = sum(base.passed and new.passed for base, new in acceptance.tasks.values())
    rows.append(
        [
            f"the {both} that both pass",
            "",
            *_change(*acceptance.calls),
            *_change(*acceptance.billed_tokens),
        ]
    )
    header = ["task", "result", "base calls", "calls", "change", "base billed", "billed", "change"]
    before, after = acceptance.passes
    lines = [
        f"{acceptance.verdict.capitalize()}: "
        + ("; ".join(acceptance.reasons) or f"{after} tasks pass, against {before} before")
        + "."
    ]
    if acceptance.lacks_evidence:
        lines.append("No task passes on both sides, so no cost was compared.")
    for label, tasks in (
        ("Newly failed", acceptance.newly_failed),
        ("Not compared, since a side did not run them", acceptance.not_compared),
    ):
        if tasks:
            lines.append(f"{label}: {escape(', '.join(tasks))}.")
    title = f"## {escape(subject)} against the baseline"
    return "\n\n".join([title, table(header, rows), *lines])


def render_transcripts(record: Record, task_id: str | None = None) -> str:
    """Every task, or one, call by call."""
    rows = [row for row in record.rows_of(EvalRow) if task_id in (None, row.task)]
    if task_id is not None and not rows:
        known = {row.task for row in record.rows_of(EvalRow)}
        raise UsageError(f"The record has no task '{task_id}'. {suggest(task_id, known)}")
    parts = []
    for row in rows:
        parts.append(f"## {escape(row.subject)}, {escape(_name(row))}: {_result(row)}")
        parts.append(f"Question: {escape(row.question)}")
        for count, turn in enumerate(row.transcript, 1):
            parts.append(
                f"### Call {count}: {escape(turn.tool)}, {turn.call_tokens} tokens out, "
                f"{turn.reply_tokens} back{' (an error)' if turn.error else ''}, "
                f"{number(turn.ms)} ms"
            )
            reply = "(the reply was not kept)" if turn.reply is None else turn.reply
            parts.append(verbatim(f"{turn.arguments}\n\n{reply}"))
        if isinstance(row, MeasuredTask) and row.answer is not None:
            parts += ["### Answer", verbatim(row.answer)]
        if why := _why(row):
            parts.append(escape(why))
    return "\n\n".join(parts)


def _figures(row: EvalRow) -> tuple[float | None, ...]:
    return row.calls, row.tokens, row.billed_tokens, row.wall_ms


def _totals(record: Record) -> str:
    rows = []
    for subject, attempts in Counter(row.subject for row in record.rows_of(EvalRow)).items():
        own = _measured(record).get(subject, [])
        calls = sum(row.calls for row in own)
        replies = sum(turn.reply_tokens for row in own for turn in row.transcript)
        passed = f"{sum(bool(row.passed) for row in own)} of {attempts}"
        reply = number(round(replies / calls) if calls and replies else None)
        totals = _sums(map(_figures, own)) or [NOT_MEASURED] * len(_FIGURES)
        rows.append([subject, passed, str(attempts - len(own)), *totals, reply])
    header = ["subject", "passed", "not measured", *_FIGURES, "tokens a reply"]
    return "### Totals\n\n" + table(header, rows)


def _ranking(record: Record) -> str:
    rows = []
    for subject, own in _measured(record).items():
        if named := [row for row in own if row.passed_first_three is not None]:
            early = sum(bool(row.passed_first_three) for row in named)
            composed = [
                (x.compose_ndcg, x.compose_tokens or 0) for x in named if x.compose_ndcg is not None
            ]
            means = [number(fmean(column)) for column in zip(*composed, strict=True)]
            rows.append([subject, f"{early} of {len(named)}", *(means or [NOT_MEASURED] * 2)])
    header = ["subject", "passed on the first 3 files", "compose NDCG@10", "compose tokens"]
    return "### Tasks that name relevant files\n\n" + table(header, rows) if rows else ""


def _usage(record: Record) -> str:
    rows = [
        [subject, *_sums((row.input_tokens, row.output_tokens, row.model_ms) for row in own)]
        for subject, own in _measured(record).items()
        if own[0].model_ms is not None
    ]
    header = ["subject", "input tokens", "output tokens", "model ms"]
    return "### Usage as the provider counts it\n\n" + table(header, rows) if rows else ""


def _sums(rows: Iterable[Sequence[float | None]]) -> list[str]:
    return [number(None if None in each else sum(each)) for each in zip(*rows, strict=True)]


def _shortfalls(record: Record) -> str:
    tasks = defaultdict(list)
    for row in record.rows_of(EvalRow):
        if why := _why(row):
            tasks[row.subject, why].append(_name(row))
    return "\n".join(
        f"- {escape(subject)}, {escape(', '.join(names))}: {escape(why)}"
        for (subject, why), names in tasks.items()
    )


def _why(row: EvalRow) -> str:
    if not isinstance(row, MeasuredTask):
        return f"{row.status}: {row.reason}"
    if not row.missing:
        return ""
    limit = f" (stopped at {row.stopped_at})" if row.stopped_at else ""
    return f"not shown: {'; '.join(row.missing)}{limit}"


def _measured(record: Record) -> dict[str, list[MeasuredTask]]:
    rows = defaultdict(list)
    for row in record.rows_of(MeasuredTask):
        rows[row.subject].append(row)
    return rows


def _name(row: EvalRow) -> str:
    return f"{row.task} #{row.repeat}" if row.repeat > 1 else row.task


def _result(row: EvalRow) -> str:
    if row.status == "ok":
        return "pass" if row.passed else "FAIL"
    return "skipped" if row.status == "skipped" else "ERROR"


def _change(base: float | None, new: float | None) -> list[str]:
    change = f"{new / base - 1:+.0%}" if base and new is not None else NOT_MEASURED
    return [number(base), number(new), change]
