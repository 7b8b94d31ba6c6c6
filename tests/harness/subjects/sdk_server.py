"""A search server made with the MCP SDK, on Streamable HTTP: sdk_server.py PORT MODE."""

import json
import os
import re
import sys
import time
from pathlib import Path

import anyio
import uvicorn
from mcp import types
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.streamable_http import EventMessage, EventStore
from pydantic import BaseModel
from starlette.responses import JSONResponse

PORT, MODE = int(sys.argv[1]), sys.argv[2]
server = MCPServer("sdk")


class Consent(BaseModel):
    agreed: bool


class Events(EventStore):
    def __init__(self):
        self.kept = []

    async def store_event(self, stream_id, message):
        self.kept.append((stream_id, message))
        return str(len(self.kept))

    async def replay_events_after(self, last_event_id, send_callback):
        wanted = self.kept[int(last_event_id) - 1][0]
        for number, (stream, message) in enumerate(self.kept, 1):
            if number > int(last_event_id) and stream == wanted and message:
                await send_callback(EventMessage(message, str(number)))
        return wanted


@server.tool(structured_output=False)
def grep(pattern: str, limit: int) -> str:
    print("a log that nobody reads " * 5000, flush=True)
    hits = [
        f"{path}:{number} {line}"
        for path in sorted(Path().rglob("*"))
        if path.is_file()
        for number, line in enumerate(path.read_text().split("\n"), 1)
        if re.search(pattern, line)
    ]
    return "\n".join(hits[:limit]) or "nothing"


@server.tool(structured_output=False)
async def act(how: str, ctx: Context) -> str | types.InputRequiredResult:
    if how == "crash":
        print("out of memory", flush=True)
        os._exit(3)
    if how == "hang":
        time.sleep(600)
    if how == "huge":
        return "x" * 3_000_000
    if how == "header":
        return ctx.headers["x-key"]
    if how == "grow":
        server.add_tool(grep, name="later")
        await ctx.session.send_tool_list_changed()
    if how == "elicit":
        await ctx.elicit("May I?", Consent)
    if how == "break off":
        await ctx.close_sse_stream()
    if how == "roots" and ctx.input_responses:
        return str(ctx.input_responses["where"].roots[0].uri)
    if how == "roots":
        await anyio.sleep(0.1)
        return types.InputRequiredResult(input_requests={"where": types.ListRootsRequest()})
    if how == "again" and not ctx.request_state:
        return types.InputRequiredResult(request_state="working")
    if how == "form":
        form = types.ElicitRequestFormParams(
            message="May I?", requested_schema={"type": "object", "properties": {}}
        )
        return types.InputRequiredResult(input_requests={"ok": types.ElicitRequest(params=form)})
    await anyio.sleep(0.1)
    return "done"


resumable = {"event_store": Events(), "retry_interval": 10} if MODE == "resumable" else {}
app = server.streamable_http_app(json_response=MODE == "json", **resumable)


async def without_handshake(scope, receive, send):
    """The SDK serves both eras; this leaves only the stateless one."""
    if scope["type"] == "http" and b"mcp-method" not in dict(scope["headers"]):
        asked = json.loads((await receive())["body"])
        refusal = {"code": -32601, "message": "Method not found"}
        reply = JSONResponse({"jsonrpc": "2.0", "id": asked["id"], "error": refusal}, 404)
        return await reply(scope, receive, send)
    return await app(scope, receive, send)


uvicorn.run(without_handshake if MODE == "stateless" else app, port=PORT)
