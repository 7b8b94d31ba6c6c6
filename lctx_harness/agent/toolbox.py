"""One task's use of a server: every call is counted, kept, and read for the lines that it shows."""

from collections.abc import Mapping
from typing import Any

from lctx_harness.agent.shown import Files, Shown, shown_by
from lctx_harness.measure.tokens import count_tokens, schema_tokens
from lctx_harness.records.rows import CallMade
from lctx_harness.subjects.replies import Reply
from lctx_harness.subjects.session import Session
from lctx_harness.subjects.subject import Tool

MAX_CALLS = 12
MAX_TOKENS = 20_000
ROLES = ("search", "read", "read_symbol", "compose", "refs")
_KEPT_CHARACTERS = 100_000


class OutOfBudget(Exception):
    """The task has used up its calls or its tokens."""


class Toolbox:
    """The server's schemas and instructions are in every turn's context."""

    def __init__(self, session: Session) -> None:
        self.session, self._subject = session, session.subject
        self.files: Files = {}
        self.calls: list[CallMade] = []
        self.tokens = self.billed_tokens = schema_tokens(session.tools) + count_tokens(
            session.instructions
        )

    def can(self, ability: str) -> bool:
        if ability in ROLES:
            return self.session.offers(getattr(self._subject, ability))
        search = self._subject.search
        return (search.scope if ability == "path" else search.include) is not None

    def search(self, pattern: str, limit: int, path: str = "", include: str = "") -> Shown:
        self._check_budget()
        reply = self.session.search(pattern, limit, path, include)
        shown = self._take("search", self._subject.search, reply, path)
        return Shown(shown.lines, shown.cut or len(shown.lines) == limit)

    def read(self, path: str, start: int, end: int) -> Shown:
        return self._use("read", path=path, start_line=start, end_line=end)

    def read_symbol(self, path: str, symbol: str) -> Shown:
        return self._use("read_symbol", path=path, symbol=symbol)

    def compose(self, task: str) -> Shown:
        return self._use("compose", task=task)

    def refs(self, symbol: str) -> Shown:
        return self._use("refs", symbol=symbol)

    def call(self, name: str, arguments: Mapping[str, Any]) -> str:
        """Any of the server's tools, as a model asked for it. Gives the reply's text."""
        self._check_budget()
        reply = self.session.call(name, arguments)
        tables = ((role, getattr(self._subject, role)) for role in ROLES)
        role, tool = next(
            ((role, tool) for role, tool in tables if tool and tool.tool == name),
            ("other", Tool.model_validate({"tool": name})),
        )
        key = next((key for key, value in tool.arguments.items() if value == "{path}"), "path")
        path = str(arguments.get(key) or "").removeprefix(f"{Reply.ROOT}/").removeprefix("./")
        self._take(role, tool, reply, path)
        return reply.text

    def _use(self, role: str, **values: Any) -> Shown:
        self._check_budget()
        tool = getattr(self._subject, role)
        return self._take(role, tool, self.session.use(tool, **values), values.get("path", ""))

    def _check_budget(self) -> None:
        if len(self.calls) >= MAX_CALLS:
            raise OutOfBudget(f"{MAX_CALLS} calls")
        if self.tokens > MAX_TOKENS:
            raise OutOfBudget(f"{MAX_TOKENS:,} tokens")

    def _take(self, role: str, tool: Tool, reply: Reply, path: str) -> Shown:
        call_tokens = count_tokens(f"{tool.tool} {reply.arguments}")
        reply_tokens = count_tokens(reply.text)
        self.tokens += call_tokens + reply_tokens
        self.billed_tokens += self.tokens
        # A reply that overflows the budget is paid for, but the agent has no room to read it.
        fits = self.tokens <= MAX_TOKENS
        shown = shown_by(reply, self._subject, tool, path) if fits else Shown()
        self.calls.append(
            CallMade(
                role=role,
                tool=tool.tool,
                arguments=reply.arguments,
                reply=reply.excerpt(_KEPT_CHARACTERS),
                error=reply.error,
                call_tokens=call_tokens,
                reply_tokens=reply_tokens,
                ms=round(reply.elapsed_ms, 3),
                files=list(dict.fromkeys(line.path for line in shown.lines)),
            )
        )
        if not fits:
            raise OutOfBudget(f"{MAX_TOKENS:,} tokens")
        shown.add_to(self.files)
        return shown
