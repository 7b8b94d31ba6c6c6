"""One resident server behind a blocking MCP client."""

import asyncio
import itertools
import json
import logging
import re
import time
from collections.abc import Coroutine, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self, TypeVar

from mcp import ClientSession, MCPError, types

from lctx_harness import interrupts
from lctx_harness.errors import SubjectFailure
from lctx_harness.scratch import scratch_folder
from lctx_harness.subjects.install import installed
from lctx_harness.subjects.launch import Launcher
from lctx_harness.subjects.pipe import TimedPipe
from lctx_harness.subjects.readiness import wait_until_built, wait_until_ready
from lctx_harness.subjects.replies import Reply
from lctx_harness.subjects.subject import Call, Subject, Tool, fill

DEFAULT_TIMEOUT = 60.0
_MAX_TOOL_PAGES = 200
# A short --timeout is meant for calls: an interpreter may need longer than that just to start.
_MIN_START_TIMEOUT = 5.0
# Some servers choose their tools by the client's name, so it never changes.
_CLIENT = types.Implementation(name="lctx-bench", version="1")

T = TypeVar("T")

logging.getLogger("mcp").addHandler(logging.NullHandler())
logging.getLogger("client").addHandler(logging.NullHandler())


class Session:
    """Starts `subject` in `root`, a throwaway copy, and waits until its index serves.

    `walk` and `parity` apply the subject's tables of those names. A crash or a time-out raises
    SubjectFailure and ends the session; an error reply is a Reply with `error` set.
    """

    def __init__(
        self,
        subject: Subject,
        root: Path,
        *,
        walk: bool = False,
        parity: bool = False,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> None:
        self.subject, self.root, self._timeout = installed(subject), root, timeout
        self._walk, self._parity = walk, parity
        self.closed = False
        self.tools: list[dict[str, Any]] = []
        self.build_ms: float | None = None
        self._nonces = itertools.count(1)
        self._cleanup = ExitStack()
        try:
            self._start_process(walk, parity)
            self._connect()
            self._prepare(walk)
        except SubjectFailure as failure:
            raise (failure if self.closed else self.abandon(str(failure))) from None
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @interrupts.held()
    def close(self) -> None:
        self.closed = True
        self._cleanup.close()

    def like_this_in(self, root: Path) -> "Session":
        """The same server, started afresh on another folder."""
        return Session(
            self.subject, root, walk=self._walk, parity=self._parity, timeout=self._timeout
        )

    def abandon(self, reason: str) -> SubjectFailure:
        """End the server, and give the failure to raise, with the tail of its stderr."""
        self.close()
        interrupts.check()  # whatever an interrupt broke is not the server's failure
        tail = self.process.stderr_tail if hasattr(self, "process") else ""
        return SubjectFailure(f"{reason}\nThe end of its stderr:\n{tail}" if tail else reason)

    def call(self, tool: str, arguments: Mapping[str, Any]) -> Reply:
        """Call any tool by name."""
        try:
            result = self._run(self._client.call_tool(tool, dict(arguments)))
        except MCPError as refusal:
            return self._reply(arguments, str(refusal), None, {}, is_error=True)
        assert isinstance(result, types.CallToolResult)
        texts = [text for part in result.content if (text := _text_of(part))]
        structured = result.structured_content
        if not texts and structured is not None:
            texts = [json.dumps(structured, ensure_ascii=False, separators=(",", ":"))]
        return self._reply(
            arguments, "\n".join(texts), structured, result.meta or {}, result.is_error
        )

    def use(self, call: Call, extra: Mapping[str, Any] | None = None, **values: Any) -> Reply:
        """Call one of the subject's tables (`subject.read`, ...) with its placeholders filled."""
        if "start_line" in values and "end_line" in values:
            values.setdefault("line_count", values["end_line"] - values["start_line"] + 1)
        if isinstance(call, Tool):
            for end in values.keys() & {"start_line", "end_line"}:
                values[end] += call.first_line - 1
        values = {"path": ".", **self._places, "nonce": next(self._nonces), **values}
        reply = self.call(call.tool, fill({**call.arguments, **(extra or {})}, values))
        if isinstance(call, Tool) and call.error and re.search(call.error, reply.text, re.M):
            reply.error = True
        return reply

    def use_when_built(self, tool: Tool, **values: Any) -> float:
        """Call a tool until it no longer says that it is `building`. Gives the milliseconds."""
        return wait_until_built(tool, lambda: self.use(tool, None, **values), self._timeout)

    def search(
        self,
        pattern: str,
        max_results: int,
        path: str = "",
        include: str = "",
        context: int = 0,
        files_only: bool = False,
        *,
        before: int = 0,
        after: int = 0,
    ) -> Reply:
        """An option is sent only where the subject says how. Ask `supports` first."""
        search = self.subject.search
        around = {"context": context, "before": before, "after": after}
        options = {"path": path, "include": include, "files_only": files_only, **around}
        extra: dict[str, Any] = {}
        for name in filter(options.get, options):
            extra |= search.option(name) or {}
        options["path"] = path or "."
        return self.use(search, extra, pattern=pattern, max_results=max_results, **options)

    def supports(self, option: str) -> bool:
        """Whether the subject declares this option of `search`, and this release lists it."""
        search = self.subject.search
        added = search.option(option)
        if added is None or option in ("path", "include"):  # servers take these unlisted too
            return added is not None
        listed = next((tool for tool in self.tools if tool["name"] == search.tool), {})
        return set(added) <= set(listed.get("inputSchema", {}).get("properties", {}))

    def offers(self, call: Call | None) -> bool:
        """Whether the server lists this tool, with every argument that carries a question."""
        listed = next((tool for tool in self.tools if call and tool["name"] == call.tool), None)
        if call is None or listed is None:
            return False
        accepted = listed["inputSchema"].get("properties")
        asked = (key for key, value in call.arguments.items() if value in ("{symbol}", "{task}"))
        return not accepted or all(key in accepted for key in asked)

    def ping_ms(self) -> float:
        """The round trip of MCP's `ping`: the floor under any call to this server."""
        try:
            self._run(self._client.send_ping())
        except MCPError as refusal:
            raise self.abandon(f"ping was refused: {refusal}") from None
        return self._elapsed_ms()

    def _start_process(self, walk: bool, parity: bool) -> None:
        self._home = self._cleanup.enter_context(scratch_folder()) / "home"
        launcher = Launcher(self.subject, self.root, self._home, walk, parity)
        self._places = launcher.places
        if self.subject.build and not walk:
            self.build_ms = launcher.build(self.subject.build)
        self.process = launcher.start_server()
        self._cleanup.callback(self.process.stop)

    def _connect(self) -> None:
        self._pipe = TimedPipe(self.process.child, max(self._timeout, _MIN_START_TIMEOUT))
        self._loop = asyncio.new_event_loop()
        self._loop.set_exception_handler(lambda _loop, _context: None)
        self._cleanup.callback(self._loop.close)
        self._client = ClientSession(
            self._pipe.incoming,
            self._pipe,
            client_info=_CLIENT,
            list_roots_callback=self._list_roots,
            validate_tool_results=False,
        )
        opened = self._loop.create_future()
        self._holder = self._loop.create_task(self._hold_open(opened))
        self._cleanup.callback(self._disconnect)
        self._loop.run_until_complete(opened)
        try:
            try:
                self._run(self._client.initialize())
            except MCPError as refusal:
                try:
                    self._run(self._client.discover())  # servers of the stateless revisions
                except MCPError:
                    raise refusal from None
            self._greeted_ns = self._pipe.received_ns
            self.startup_ms = (self._greeted_ns - self.process.started_ns) / 1e6
            self._list_tools()
        except MCPError as refusal:
            raise SubjectFailure(f"the server refused the MCP handshake: {refusal}") from None
        self._pipe.timeout = self._timeout
        self.instructions = self._without_places(self._client.instructions or "")
        about = self._client.server_info
        self.server_version = f"{about.name} {about.version}" if about else None

    async def _hold_open(self, opened: "asyncio.Future[None]") -> None:
        """The SDK's session must be entered and left by one task."""
        async with self._client:
            opened.set_result(None)
            await asyncio.Event().wait()

    def _disconnect(self) -> None:
        tasks = asyncio.all_tasks(self._loop)
        for task in tasks:
            task.cancel()
        if tasks:
            with suppress(Exception):
                self._loop.run_until_complete(asyncio.wait(tasks, timeout=1))

    async def _list_roots(self, context: object) -> types.ListRootsResult:
        return types.ListRootsResult.model_validate({"roots": [{"uri": self.root.as_uri()}]})

    def _list_tools(self) -> None:
        page = None
        for _ in range(_MAX_TOOL_PAGES):
            listed = self._run(self._client.list_tools(params=page))
            for tool in listed.tools:
                described = tool.model_dump_json(by_alias=True, exclude_none=True)
                self.tools.append(json.loads(self._without_places(described)))
            if not listed.next_cursor:
                break
            page = types.PaginatedRequestParams(cursor=listed.next_cursor)
        else:
            raise SubjectFailure(f"its tool list does not end within {_MAX_TOOL_PAGES} pages")
        names = [tool["name"] for tool in self.tools]
        if self.subject.search.tool not in names:
            raise SubjectFailure(
                f"the server has no tool '{self.subject.search.tool}'. "
                f"Set search.tool to one of its tools: {', '.join(names) or '(it lists none)'}."
            )

    def _prepare(self, walk: bool) -> None:
        for call in self.subject.setup:
            if (reply := self.use(call)).error:
                raise SubjectFailure(f"the setup call {call.tool} failed: {reply.excerpt()}")
        ready = self.subject.ready
        if walk or not (ready or self.subject.setup):
            return
        self.build_ms = (self.build_ms or 0) + (time.perf_counter_ns() - self._greeted_ns) / 1e6
        if ready:
            self.build_ms += 1000 * wait_until_ready(
                ready,
                lambda: self.use(ready.call) if ready.call else self.search(ready.pattern, 1),
                self.process.cpu_seconds,
                self._timeout,
            )

    @interrupts.held()
    def _run(self, request: Coroutine[Any, Any, T]) -> T:
        """Ctrl-C is held: inside the SDK it would pass for a closed connection."""
        if self.closed or interrupts.asked():
            request.close()
            interrupts.check()
            raise SubjectFailure("the server had already failed")
        try:
            return self._loop.run_until_complete(request)
        except Exception as error:
            failure = self._pipe.failure
            if isinstance(failure, KeyboardInterrupt):
                raise failure from None
            if failure is None and isinstance(error, MCPError):
                raise
            reason = failure or f"a reply breaks the MCP specification: {str(error)[:400]}"
            raise self.abandon(str(reason)) from None

    def _reply(
        self,
        arguments: Mapping[str, Any],
        text: str,
        structured: Any,
        meta: dict[str, Any],
        is_error: bool,
    ) -> Reply:
        asked = self._without_places(json.dumps(dict(arguments), ensure_ascii=False))
        text = self._without_places(text)
        reply = Reply(text, structured, meta, is_error, self._elapsed_ms(), asked, self.root)
        around = (self.subject.search.option(name) or {} for name in ("context", "before", "after"))
        reply.has_context = any(arguments.get(key) for added in around for key in added)
        return reply

    def _elapsed_ms(self) -> float:
        return (self._pipe.received_ns - self._pipe.sent_ns) / 1e6

    def _without_places(self, text: str) -> str:
        """Token counts must not depend on where the throwaway folders happen to lie."""
        return text.replace(str(self.root), Reply.ROOT).replace(str(self._home), "/home")


def _text_of(part: object) -> str:
    if isinstance(part, types.EmbeddedResource):
        part = part.resource
    return part.text if isinstance(part, types.TextContent | types.TextResourceContents) else ""
