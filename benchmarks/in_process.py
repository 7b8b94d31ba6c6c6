"""The engine's search alone, with no MCP and no pipe."""

from lctx_harness.history import in_process


class Synthetic2000(in_process.InProcess):
    corpus = "synthetic-2000"


class Self(in_process.InProcess):
    corpus = "self"
