"""An index that a tool builds on first use is a cost of the process, not of the first task."""

import re
import time

from lctx_harness.agent.toolbox import fixed_cost
from lctx_harness.errors import SubjectFailure
from lctx_harness.records import Record
from lctx_harness.records.rows import ServerRow
from lctx_harness.subjects.session import Session
from lctx_harness.subjects.subject import Tool

_PROBE = "warm_up_probe"
_VALUES = {"task": _PROBE, "symbol": _PROBE, "from": _PROBE, "to": f"{_PROBE}_end"}
_PAUSE_SECONDS = 0.2


def warm_up(record: Record, corpus: str, timeout: float, session: Session) -> None:
    """Calls each tool that may build something, and adds the server's row to the record."""
    subject = session.subject
    warm_ms = session.search(_PROBE, 1).elapsed_ms
    for tool in (subject.definition, subject.compose, subject.refs, subject.callers, subject.trace):
        if tool and session.offers(tool):
            warm_ms += _until_built(session, tool, timeout)
    schemas, instructions = fixed_cost(session)
    record.servers.append(
        ServerRow(
            subject=subject.name,
            corpus=corpus,
            version=session.server_version,
            schema_tokens=schemas,
            instruction_tokens=instructions,
            warm_up_ms=round(warm_ms, 3),
        )
    )


def _until_built(session: Session, tool: Tool, timeout: float) -> float:
    started = time.perf_counter()
    while True:
        waited = time.perf_counter() - started
        reply = session.use(tool, None, **_VALUES)
        if not (tool.building and re.search(tool.building, reply.with_meta, re.MULTILINE)):
            return 1000 * waited + reply.elapsed_ms
        if waited > timeout:
            raise SubjectFailure(
                f"{tool.tool} was still building after {timeout:g} s. Raise --timeout, or mend "
                f"the subject's `building` pattern. The last reply: {reply.excerpt()}"
            )
        time.sleep(max(_PAUSE_SECONDS, waited / 10))
