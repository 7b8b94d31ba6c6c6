"""The MCP tools: their schemas, and the way from a call to the engine."""

from collections.abc import Callable
from typing import Any, NamedTuple

from lctx_engine.engine import Engine
from lctx_engine.mcp import replies
from lctx_engine.results import EngineError

Result = dict[str, Any]
JSON_TYPES = {"string": str, "integer": int}


class ServedTool(NamedTuple):
    run: Callable[..., Result]
    description: str
    properties: dict[str, dict[str, Any]]
    required: tuple[str, ...]


def _text(text: str) -> Result:
    return {"content": [{"type": "text", "text": text}]}


def _search(
    engine: Engine, pattern: str, path: str = "", include: str = "", max_results: int = 20
) -> Result:
    state = engine.index_state  # read first: "ready" promises that the index was there to ask
    found = engine.search(pattern, replies.unquote_path(path), include, max_results)
    result = _text(replies.format_search(found))
    result["_meta"] = {
        "served_by": found.served_by,
        "index": "ready" if found.served_by == "index" else state,
    }
    return result


def _read(
    engine: Engine, path: str, start_line: int = 1, end_line: int | None = None, symbol: str = ""
) -> Result:
    if symbol:
        return _text(replies.format_bodies(engine.read_symbol(replies.unquote_path(path), symbol)))
    lines = engine.read(replies.unquote_path(path), start_line, end_line)
    return _text(replies.format_lines(lines))


def _compose(engine: Engine, task: str) -> Result:
    return _text(replies.format_excerpts(engine.compose(task)))


def _refs(engine: Engine, symbol: str, max_results: int = 100) -> Result:
    return _text(replies.format_references(engine.references(symbol, max_results)))


_STRING, _INTEGER = {"type": "string"}, {"type": "integer"}
# Every word here is paid for again on each turn of a conversation.
TOOLS = {
    "ctx_compose": ServedTool(
        _compose,
        "Start here: a task in words -> ranked code, a body, or the calls from A to B.",
        {"task": _STRING},
        ("task",),
    ),
    "ctx_search": ServedTool(
        _search,
        "Regex search (ripgrep syntax). include: a glob. max_results: default 20.",
        {"pattern": _STRING, "path": _STRING, "include": _STRING, "max_results": _INTEGER},
        ("pattern",),
    ),
    "ctx_read": ServedTool(
        _read,
        "Read a file, its lines, or one symbol's body.",
        {"path": _STRING, "start_line": _INTEGER, "end_line": _INTEGER, "symbol": _STRING},
        ("path",),
    ),
    "ctx_refs": ServedTool(
        _refs,
        "A symbol's definitions and every use, by name.",
        {"symbol": _STRING, "max_results": _INTEGER},
        ("symbol",),
    ),
}


def schemas() -> list[dict[str, Any]]:
    """The entries of `tools/list`."""
    return [
        {
            "name": name,
            "description": tool.description,
            "inputSchema": {
                "type": "object",
                "properties": tool.properties,
                "required": tool.required,
            },
        }
        for name, tool in TOOLS.items()
    ]


def call(engine: Engine, name: str, arguments: object) -> Result:
    """Run a tool. A bad argument is a tool error, so that the model can read it and retry."""
    tool = TOOLS[name]
    try:
        return tool.run(engine, **_checked(tool, {} if arguments is None else arguments))
    except EngineError as error:
        return _text(replies.printable(str(error))) | {"isError": True}


def _checked(tool: ServedTool, arguments: object) -> dict[str, Any]:
    if not isinstance(arguments, dict):
        raise EngineError("arguments must be an object.")
    given = {}
    for key, value in arguments.items():
        if key not in tool.properties:
            raise EngineError(f"Unknown argument {key!r}. Use {', '.join(tool.properties)}.")
        if value is None:
            continue
        if type(value) is float and value.is_integer():
            value = int(value)
        kind = tool.properties[key]["type"]
        if type(value) is not JSON_TYPES[kind]:
            raise EngineError(f"{key} must be of type {kind}.")
        given[key] = value
    for key in tool.required:
        if key not in given:
            raise EngineError(f"{key} is required.")
    return given
