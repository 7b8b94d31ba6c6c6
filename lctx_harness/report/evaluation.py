"""An eval record as Markdown: its tables, its difference from a baseline, its transcripts."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import mean

from lctx_harness.errors import UsageError, suggest
from lctx_harness.records import Record, Row
from lctx_harness.report.markdown import NOT_MEASURED, escape, number, table, verbatim
from lctx_harness.verdict.acceptance import Acceptance, Outcome

_FIGURES = {"calls": "calls", "tokens": "tokens", "billed_tokens": "billed", "wall_ms": "wall ms"}
_USAGE = {"input_tokens": "input tokens", "output_tokens": "output tokens", "model_ms": "model ms"}


def render(record: Record) -> str:
    settings = record.provenance.get("settings", {})
    title = f"Tasks: {settings.get('tasks', 'unnamed')}, agent {settings.get('agent', 'unknown')}"
    rows = [
        [row["subject"], _name(row), _result(row), *(number(row.get(key)) for key in _FIGURES)]
        for row in record.rows
    ]
    parts = [
        f"## {escape(title)}",
        table(["subject", "task", "result", *_FIGURES.values()], rows),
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
        f"{row['subject']}'s {turn['tool']}"
        for row in record.rows
        for turn in row.get("transcript", ())
        if turn["error"]
    )
    named = ", ".join(f"{count} from {tool}" for tool, count in errors.items())
    return escape(f"Error replies, counted as calls: {named}.") if errors else ""


def render_baseline(record: Record) -> str:
    about, machine = record.provenance, record.provenance["machine"]
    return (
        "# The frozen baseline\n\n"
        f"Phase 0 of the engine (commit {about['commit'][:12]}) on the built-in tasks, with policy "
        f"{about['settings']['policy']} of the scripted agent. `lctx-bench baseline` wrote this "
        "page and its record; do not edit them. Compare with "
        "`lctx-bench eval --baseline results/baseline.json`.\n\n"
        "Calls, tokens and passes are the same on every machine. Wall times are from "
        f"{escape(machine['cpu'])}, {machine['cores']} cores, and acceptance does not use them.\n\n"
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
    both = sum(map(_both_pass, acceptance.tasks.values()))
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
    rows = [row for row in record.rows if task_id in (None, row["task"])]
    if task_id is not None and not rows:
        known = {row["task"] for row in record.rows}
        raise UsageError(f"The record has no task '{task_id}'. {suggest(task_id, known)}")
    parts = []
    for row in rows:
        parts.append(f"## {escape(row['subject'])}, {escape(_name(row))}: {_result(row)}")
        parts.append(f"Question: {escape(row.get('question', ''))}")
        for count, turn in enumerate(row.get("transcript", ()), 1):
            parts.append(
                f"### Call {count}: {escape(turn['tool'])}, {turn['call_tokens']} tokens out, "
                f"{turn['reply_tokens']} back{' (an error)' if turn['error'] else ''}, "
                f"{number(turn['ms'])} ms"
            )
            reply = "(the reply was not kept)" if turn["reply"] is None else turn["reply"]
            parts.append(verbatim(f"{turn['arguments']}\n\n{reply}"))
        if "answer" in row:
            parts += ["### Answer", verbatim(row["answer"])]
        if why := _why(row):
            parts.append(escape(why))
    return "\n\n".join(parts)


def _totals(record: Record) -> str:
    rows = []
    for subject, own in _by_subject(record).items():
        measured = [row for row in own if row["status"] == "ok"]
        calls = sum(row["calls"] for row in measured)
        replies = sum(
            turn["reply_tokens"] for row in measured for turn in row.get("transcript", ())
        )
        rows.append(
            [
                subject,
                f"{sum(bool(row.get('passed')) for row in measured)} of {len(own)}",
                str(len(own) - len(measured)),
                *(
                    number(sum(row[key] for row in measured) if measured else None)
                    for key in _FIGURES
                ),
                number(round(replies / calls) if calls and replies else None),
            ]
        )
    header = ["subject", "passed", "not measured", *_FIGURES.values(), "tokens a reply"]
    return "### Totals\n\n" + table(header, rows)


def _ranking(record: Record) -> str:
    rows = []
    for subject, own in _by_subject(record).items():
        if named := [row for row in own if row.get("passed_first_three") is not None]:
            composed = [row for row in named if row.get("compose_ndcg") is not None]
            rows.append(
                [
                    subject,
                    f"{sum(row['passed_first_three'] for row in named)} of {len(named)}",
                    number(_mean(composed, "compose_ndcg")),
                    number(_mean(composed, "compose_tokens")),
                ]
            )
    header = ["subject", "passed on the first 3 files", "compose NDCG@10", "compose tokens"]
    return "### Tasks that name relevant files\n\n" + table(header, rows) if rows else ""


def _usage(record: Record) -> str:
    rows = []
    for subject, own in _by_subject(record).items():
        if live := [row for row in own if "model_ms" in row]:
            columns = ([row[key] for row in live] for key in _USAGE)
            rows.append([subject, *(number(None if None in x else sum(x)) for x in columns)])
    header = ["subject", *_USAGE.values()]
    return "### Usage as the provider counts it\n\n" + table(header, rows) if rows else ""


def _shortfalls(record: Record) -> str:
    tasks = defaultdict(list)
    for row in record.rows:
        if why := _why(row):
            tasks[row["subject"], why].append(_name(row))
    return "\n".join(
        f"- {escape(subject)}, {escape(', '.join(names))}: {escape(why)}"
        for (subject, why), names in tasks.items()
    )


def _why(row: Row) -> str:
    if row["status"] != "ok":
        return f"{row['status']}: {row.get('reason', '')}"
    if not row.get("missing"):
        return ""
    limit = f" (stopped at {row['stopped_at']})" if "stopped_at" in row else ""
    return f"not shown: {'; '.join(row['missing'])}{limit}"


def _by_subject(record: Record) -> dict[str, list[Row]]:
    rows = defaultdict(list)
    for row in record.rows:
        rows[row["subject"]].append(row)
    return rows


def _name(row: Row) -> str:
    return f"{row['task']} #{row['repeat']}" if row.get("repeat", 1) > 1 else str(row["task"])


def _result(row: Row) -> str:
    if row["status"] == "ok":
        return "pass" if row.get("passed") else "FAIL"
    return "skipped" if row["status"] == "skipped" else "ERROR"


def _mean(rows: Sequence[Row], key: str) -> float | None:
    return float(mean(row[key] for row in rows)) if rows else None


def _both_pass(sides: tuple[Outcome, Outcome]) -> bool:
    return all(side.passed for side in sides)


def _change(base: float | None, new: float | None) -> list[str]:
    change = f"{new / base - 1:+.0%}" if base and new is not None else NOT_MEASURED
    return [number(base), number(new), change]
