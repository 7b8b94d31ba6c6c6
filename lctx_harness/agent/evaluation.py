"""Runs an agent over tasks and subjects, and gives the record."""

from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import Any

from lctx_harness.agent.scoring.rubric import BadEvidence, Rubric
from lctx_harness.agent.solvers.agents import Agent, AgentFailure, Scripted
from lctx_harness.agent.tasks.files import Task, TaskSet, load_tasks
from lctx_harness.agent.toolbox import OutOfBudget, Toolbox
from lctx_harness.agent.yardstick import yardstick
from lctx_harness.corpora import catalogue
from lctx_harness.corpora.corpus import Corpus
from lctx_harness.errors import SubjectFailure, Unavailable, UsageError
from lctx_harness.measure.tokens import count_tokens, schema_tokens
from lctx_harness.records import Record
from lctx_harness.records.provenance import provenance
from lctx_harness.records.rows import EvalRow, MeasuredTask, ServerRow, Status
from lctx_harness.subjects.resident import Resident
from lctx_harness.subjects.session import DEFAULT_TIMEOUT, Session
from lctx_harness.subjects.subject import Subject
from lctx_harness.terminal import Progress

_WARM_UP = "warm_up_probe"


def evaluate(
    subjects: Sequence[Subject],
    tasks: TaskSet | None = None,
    agent: Agent | None = None,
    *,
    repeats: int = 1,
    timeout: float = DEFAULT_TIMEOUT,
) -> Record:
    """By default, the scripted agent on the built-in tasks. Ctrl-C keeps the rows so far."""
    tasks, agent = tasks or load_tasks(), agent or Scripted()
    _check_no_key_is_passed(subjects, agent)
    corpora, unavailable = catalogue.open_each(tasks.corpora, tasks.open)
    rubrics = _rubrics(tasks, corpora)
    settings = {**yardstick(tasks, agent.name, repeats), "timeout": timeout}
    digests = {name: corpus.digest for name, corpus in corpora.items()}
    record = Record("eval", provenance=provenance(settings, digests))
    measured = sum(task.corpus in corpora for task in tasks.tasks)
    progress = Progress("eval", len(subjects) * measured * repeats)
    with record.until_interrupted():
        for subject, name in product(subjects, tasks.corpora):
            own = [task for task in tasks.tasks if task.corpus == name]
            runs = list(product(own, range(1, repeats + 1)))
            if name in unavailable:
                record.rows += [_row(subject, *run, "skipped", unavailable[name]) for run in runs]
                continue
            warm_up = partial(_warm_up, record, name)
            with (
                corpora[name].copy() as root,
                Resident(subject, root, timeout, False, on_start=warm_up) as server,
            ):
                for task, repeat in runs:
                    progress.step(f"{subject.name}: {task.id}")
                    record.rows.append(_attempt(server, agent, task, repeat, rubrics[task.id]))
    return record


def _check_no_key_is_passed(subjects: Sequence[Subject], agent: Agent) -> None:
    key = f"{agent.name.partition(':')[0].upper()}_API_KEY"
    for subject in subjects:
        if key in subject.pass_env:
            raise UsageError(
                f"{subject.name} would get the agent's own key through pass_env. Remove {key} "
                "there, and give the server a key under another name."
            )


def _rubrics(tasks: TaskSet, corpora: dict[str, Corpus]) -> dict[str, Rubric]:
    try:
        return {t.id: Rubric(t, corpora[t.corpus]) for t in tasks.tasks if t.corpus in corpora}
    except BadEvidence as error:
        raise UsageError(f"{tasks.name}, {error}") from None


def _warm_up(record: Record, corpus: str, session: Session) -> None:
    """An index that a tool builds on first use is a cost of the process, not of the first task."""
    warm_ms = session.search(_WARM_UP, 1).elapsed_ms
    for tool in (session.subject.compose, session.subject.refs):
        if tool and session.offers(tool):
            warm_ms += session.use(tool, task=_WARM_UP, symbol=_WARM_UP).elapsed_ms
    record.servers.append(
        ServerRow(
            subject=session.subject.name,
            corpus=corpus,
            version=session.server_version,
            schema_tokens=schema_tokens(session.tools),
            instruction_tokens=count_tokens(session.instructions),
            warm_up_ms=round(warm_ms, 3),
        )
    )


def _attempt(server: Resident, agent: Agent, task: Task, repeat: int, rubric: Rubric) -> EvalRow:
    row = partial(_row, server.subject, task, repeat)
    try:
        tools = Toolbox(server.session())
    except (SubjectFailure, Unavailable) as error:
        return row("failed", str(error))
    figures: dict[str, Any] = {}
    try:
        agent.work(task.question, tools, figures)
    except OutOfBudget as limit:
        figures["stopped_at"] = str(limit)
    except (SubjectFailure, AgentFailure) as failure:
        return row("failed", str(failure), transcript=tools.calls)
    if tools.calls and all(call.error for call in tools.calls) and "answer" not in figures:
        reason = f"every call was answered with an error, first: {tools.calls[0].reply:.400}"
        return row("failed", reason, transcript=tools.calls)
    missing = rubric.missing(tools.files)
    if "answer" in figures:
        missing += rubric.missing_from_answer(figures["answer"])
    composed = next((call for call in tools.calls if call.role == "compose"), None)
    return row(
        calls=len(tools.calls),
        wall_ms=round(sum(call.ms for call in tools.calls) + figures.get("model_ms", 0), 3),
        tokens=tools.tokens,
        billed_tokens=tools.billed_tokens,
        passed=not missing,
        missing=missing,
        passed_first_three=not rubric.missing(tools.files, 3) if task.relevant else None,
        files=list(tools.files),
        compose_ndcg=rubric.ndcg(composed.files) if composed else None,
        compose_tokens=composed.reply_tokens if composed else None,
        **figures,
        transcript=tools.calls,
    )


def _row(
    subject: Subject, task: Task, repeat: int, status: Status = "ok", reason: str = "", **rest: Any
) -> EvalRow:
    rest |= {"repeat": repeat, "corpus": task.corpus, "question": task.question}
    if status == "ok":
        return MeasuredTask(subject=subject.name, task=task.id, **rest)
    return EvalRow(subject=subject.name, task=task.id, status=status, reason=reason, **rest)
