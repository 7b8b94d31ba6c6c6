"""A small, fast code-search server for MCP, and the same search in process."""

from lctx_engine.engine import Engine
from lctx_engine.results import EngineError, Hit, SearchResult

__all__ = ["Engine", "EngineError", "Hit", "SearchResult"]
