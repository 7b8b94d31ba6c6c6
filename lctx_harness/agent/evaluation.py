"""Runs an agent over tasks and subjects, and gives the record."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Any

from lctx_harness.agent.scoring.rubric import BadEvidence, Rubric
from lctx_harness.agent.solvers.agents import Agent, AgentFailure, Scripted
from lctx_harness.agent.tasks.files import Task, TaskSet, load_tasks
from lctx_harness.agent.toolbox import OutOfBudget, Toolbox
from lctx_harness.agent.yardstick import yardstick
from lctx_harness.corpora.corpus import Corpus
from lctx_harness.errors import SubjectFailure, Unavailable, UsageError
from lctx_harness.measure.tokens import count_tokens, schema_tokens
from lctx_harness.records import Record
from lctx_harness.records.provenance import provenance
from lctx_harness.records.rows import EvalRow, MeasuredTask, ServerRow
from lctx_harness.subjects.session import DEFAULT_TIMEOUT, Session
from lctx_harness.subjects.subject import Subject
from lctx_harness.terminal import Progress

_WARM_UP = "warm_up_probe"
_FIGURES = ("calls", "wall_ms", "tokens", "billed_tokens", "passed")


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
    corpora, unavailable = _open_corpora(tasks)
    rubrics = _rubrics(tasks, corpora)
    settings = {**yardstick(tasks, agent.name, repeats), "timeout": timeout}
    digests = {name: corpus.digest for name, corpus in corpora.items()}
    record = Record("eval", provenance=provenance(settings, digests))
    measured = sum(task.corpus in corpora for task in tasks.tasks)
    progress = Progress("eval", len(subjects) * measured * repeats)
    try:
        for subject in subjects:
            for name in tasks.corpora:
                own = [task for task in tasks.tasks if task.corpus == name]
                runs = [(task, repeat) for task in own for repeat in range(1, repeats + 1)]
                if name in unavailable:
                    skipped = _unmeasured("skipped", unavailable[name])
                    record.rows += [EvalRow(**_names(subject, *run), **skipped) for run in runs]
                    continue
                with ExitStack() as cleanup:
                    server = _Server(subject, corpora[name], timeout, cleanup, record)
                    for task, repeat in runs:
                        progress.step(f"{subject.name}: {task.id}")
                        outcome = _attempt(server, agent, task, rubrics[task.id])
                        kind = MeasuredTask if outcome["status"] == "ok" else EvalRow
                        record.rows.append(kind(**_names(subject, task, repeat), **outcome))
    except KeyboardInterrupt:
        record.provenance["interrupted"] = True
    return record


def _check_no_key_is_passed(subjects: Sequence[Subject], agent: Agent) -> None:
    key = f"{agent.name.partition(':')[0].upper()}_API_KEY"
    for subject in subjects:
        if key in subject.pass_env:
            raise UsageError(
                f"{subject.name} would get the agent's own key through pass_env. Remove {key} "
                "there, and give the server a key under another name."
            )


def _open_corpora(tasks: TaskSet) -> tuple[dict[str, Corpus], dict[str, str]]:
    corpora, unavailable = {}, {}
    for name in tasks.corpora:
        try:
            corpora[name] = tasks.open(name)
        except Unavailable as error:
            unavailable[name] = str(error)
        except UsageError as error:
            task = next(task for task in tasks.tasks if task.corpus == name)
            raise UsageError(f"{tasks.name}, task '{task.id}', corpus: {error}") from None
    return corpora, unavailable


def _rubrics(tasks: TaskSet, corpora: dict[str, Corpus]) -> dict[str, Rubric]:
    try:
        return {t.id: Rubric(t, corpora[t.corpus]) for t in tasks.tasks if t.corpus in corpora}
    except BadEvidence as error:
        raise UsageError(f"{tasks.name}, {error}") from None


class _Server:
    """One resident server for all of a corpus's tasks, started again if a task ends it."""

    def __init__(
        self, subject: Subject, corpus: Corpus, timeout: float, cleanup: ExitStack, record: Record
    ) -> None:
        self._subject, self._corpus, self._timeout = subject, corpus, timeout
        self._cleanup, self._record = cleanup, record
        self._root: Path = cleanup.enter_context(corpus.copy())
        self._session: Session | None = None
        self._refusal: SubjectFailure | Unavailable | None = None
        self._fixed_tokens = 0

    def toolbox(self) -> Toolbox:
        if self._refusal:
            raise self._refusal
        if self._session is None or self._session.closed:
            try:
                self._session = self._start()
            except (SubjectFailure, Unavailable) as refusal:
                self._refusal = refusal
                raise
        return Toolbox(self._session, self._fixed_tokens)

    def _start(self) -> Session:
        session = Session(self._subject, self._root, timeout=self._timeout)
        self._cleanup.enter_context(session)
        # An index that a tool builds on first use is a cost of the process, not of the first task.
        warm_ms = session.search(_WARM_UP, 1).elapsed_ms
        for tool in (self._subject.compose, self._subject.refs):
            if tool and session.offers(tool):
                warm_ms += session.use(tool, task=_WARM_UP, symbol=_WARM_UP).elapsed_ms
        schemas, instructions = schema_tokens(session.tools), count_tokens(session.instructions)
        self._fixed_tokens = schemas + instructions
        self._record.servers.append(
            ServerRow(
                subject=self._subject.name,
                corpus=self._corpus.name,
                version=session.server_version,
                schema_tokens=schemas,
                instruction_tokens=instructions,
                warm_up_ms=round(warm_ms, 3),
            )
        )
        return session


def _attempt(server: _Server, agent: Agent, task: Task, rubric: Rubric) -> dict[str, Any]:
    try:
        tools = server.toolbox()
    except (SubjectFailure, Unavailable) as error:
        return _unmeasured("failed", str(error))
    figures: dict[str, Any] = {}
    try:
        agent.work(task.question, tools, figures)
    except OutOfBudget as limit:
        figures["stopped_at"] = str(limit)
    except (SubjectFailure, AgentFailure) as failure:
        return _unmeasured("failed", str(failure)) | _transcript(tools)
    if tools.turns and all(turn.error for turn in tools.turns) and "answer" not in figures:
        reason = f"every call was answered with an error, first: {tools.turns[0].reply[:400]}"
        return _unmeasured("failed", reason) | _transcript(tools)
    missing = rubric.missing(tools.view)
    if "answer" in figures:
        missing += rubric.missing_from_answer(figures["answer"])
    composed = next((turn for turn in tools.turns if turn.role == "compose"), None)
    return {
        "status": "ok",
        "calls": len(tools.turns),
        "wall_ms": round(sum(turn.ms for turn in tools.turns) + figures.get("model_ms", 0), 3),
        "tokens": tools.tokens,
        "billed_tokens": tools.billed_tokens,
        "passed": not missing,
        "missing": missing,
        "passed_first_three": not rubric.missing(tools.view, 3) if task.relevant else None,
        "files": list(tools.view.files),
        "compose_ndcg": rubric.ndcg(composed.files) if composed else None,
        "compose_tokens": composed.reply_tokens if composed else None,
        **figures,
        **_transcript(tools),
    }


def _names(subject: Subject, task: Task, repeat: int) -> dict[str, Any]:
    return {
        "subject": subject.name,
        "task": task.id,
        "repeat": repeat,
        "corpus": task.corpus,
        "question": task.question,
    }


def _unmeasured(status: str, reason: str) -> dict[str, Any]:
    return {"status": status, "reason": reason, **dict.fromkeys(_FIGURES)}


def _transcript(tools: Toolbox) -> dict[str, Any]:
    return {"transcript": [asdict(turn) for turn in tools.turns]}
