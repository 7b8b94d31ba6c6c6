"""One task's use of a server: every call is counted, kept, and read for the lines that it shows."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from lctx_harness.agent.solvers.view import Line, Shown, View
from lctx_harness.measure.tokens import count_tokens
from lctx_harness.subjects.replies import Reply
from lctx_harness.subjects.session import Session
from lctx_harness.subjects.subject import Tool

MAX_CALLS = 12
MAX_TOKENS = 20_000
ROLES = ("search", "read", "read_symbol", "compose", "refs")
_KEPT_CHARACTERS = 100_000


class OutOfBudget(Exception):
    """The task has used up its calls or its tokens."""


@dataclass(frozen=True)
class Turn:
    role: str
    tool: str
    arguments: str
    reply: str
    error: bool
    call_tokens: int
    reply_tokens: int
    ms: float
    files: list[str]


class Toolbox:
    """`fixed_tokens` is what the server's schemas and instructions put in every turn's context."""

    def __init__(self, session: Session, fixed_tokens: int) -> None:
        self.session, self._subject = session, session.subject
        self.view = View()
        self.turns: list[Turn] = []
        self.tokens = self.billed_tokens = fixed_tokens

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
        if len(self.turns) >= MAX_CALLS:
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
        search = self._subject.search
        partial = filter(None, [search.cut or r"^\[cut", search.not_fresh])
        cut = [re.compile(pattern, re.MULTILINE) for pattern in partial]
        lines = tuple(_with_notes(reply, tool, path, cut)) if fits and not reply.error else ()
        self.turns.append(
            Turn(
                role,
                tool.tool,
                reply.arguments,
                reply.excerpt(_KEPT_CHARACTERS),
                reply.error,
                call_tokens,
                reply_tokens,
                round(reply.elapsed_ms, 3),
                list(dict.fromkeys(line.path for line in lines)),
            )
        )
        if not fits:
            raise OutOfBudget(f"{MAX_TOKENS:,} tokens")
        shown = Shown(lines, any(notice.search(reply.text) for notice in cut))
        self.view.add(shown)
        return shown


def _with_notes(reply: Reply, tool: Tool, path: str, cut: list[re.Pattern[str]]) -> Iterator[Line]:
    """Each numbered line, with the last row above it in its file that is neither hit nor path.

    Where the subject has a `label`, the note is taken out of the hit's own text instead.
    """
    rows = iter(() if tool.json_hits else reply.text.split("\n"))
    note, previous = "", ""
    for file, number, text in reply.lines(tool, path):
        if file != previous:
            note, previous = "", file
        for row in rows:
            if (at := row.rfind(text)) >= 0 and str(number - 1 + tool.first_line) in row[:at]:
                break
            is_label = len(row) <= 200 and not any(notice.search(row) for notice in cut)
            note = row if is_label and not row.endswith(file) else ""
        if tool.label:
            label = re.search(tool.label, text)
            note, text = (
                (label[label.lastindex or 0], text[: label.start()]) if label else ("", text)
            )
        yield Line(file, number, text.removesuffix("\r"), note)
