"""The rows of `logs`. They hold counts and the names of tools and models, and no text of a log."""

from lctx_harness.records.fields import Fields
from lctx_harness.records.rows import Row


class ToolUse(Fields):
    calls: int
    reply_tokens: int


class LogRow(Row):
    always = ("status", "turns", "calls", "seconds", "usd", "modelled_usd")
    log: str
    client: str = ""
    against: bool = False
    """It is one of the runs that the others are compared with."""
    pair: str | None = None
    turns: int | None = None
    calls: int | None = None
    seconds: float | None = None
    usd: float | None = None
    modelled_usd: float | None = None
    notes: dict[str, int] = {}


class MeasuredLog(LogRow):
    turns: int
    calls: int
    finished: bool = True
    models: list[str] = []
    subagents: int = 0
    reported_usd: float | None = None
    priced_usd: float | None = None
    held_out_usd: float | None = None
    """`modelled_usd` with a fit to the other runs only."""
    usd_by_source: dict[str, float] = {}
    input_tokens: int | None = None
    cache_read_tokens: int | None = None
    output_tokens: int | None = None
    tools: dict[str, ToolUse] = {}
    servers: dict[str, int] = {}
    """Calls by MCP server, with 0 for one that was connected and never called."""
