"""A small, fast code-search server for MCP, and the same search in process."""

from lctx_engine.engine import Engine
from lctx_engine.files.excerpts import Excerpt
from lctx_engine.results import (
    EngineError,
    FileList,
    Hit,
    Reference,
    References,
    SearchResult,
    Surroundings,
)

__all__ = [
    "Engine",
    "EngineError",
    "Excerpt",
    "FileList",
    "Hit",
    "Reference",
    "References",
    "SearchResult",
    "Surroundings",
]
