"""The engine's public face: search and read one folder."""

import os
import sys
from collections.abc import Iterator
from itertools import islice
from typing import Self

from lctx_engine.globs import Include
from lctx_engine.pattern.matcher import Matcher
from lctx_engine.results import EngineError, Hit, SearchResult
from lctx_engine.text import hits_in, read_text
from lctx_engine.tree import GONE, Tree


class Engine:
    """Code search under `root`. Use it from one thread at a time."""

    def __init__(self, root: str | os.PathLike[str], index: bool = True) -> None:
        self._tree = Tree(root)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Release what the engine holds. The walk holds nothing."""

    def wait_ready(self) -> None:
        """Return once searches run at full speed. The walk always does."""

    @property
    def index_state(self) -> str:
        return "off"

    def search(
        self, pattern: str, path: str = "", include: str = "", max_results: int = 20
    ) -> SearchResult:
        """The first `max_results` lines that match, in path order. Raises EngineError."""
        if max_results < 1:
            raise EngineError("max_results must be at least 1.")
        matcher = Matcher(pattern)
        scope = self._tree.resolve(path) if path else ""
        skipped: list[str] = []
        found = self._walk(matcher, scope, Include(include) if include else None, skipped)
        hits = list(islice(found, min(max_results + 1, sys.maxsize)))
        if len(hits) > max_results:
            return SearchResult(hits[:max_results], True, "walk")
        return SearchResult(hits, False, "walk", tuple(sorted(skipped)))

    def read(
        self, path: str, start_line: int = 1, end_line: int | None = None
    ) -> list[tuple[int, str]]:
        """A file's lines with their numbers, both ends included. Raises EngineError."""
        if start_line < 1 or (end_line is not None and end_line < start_line):
            raise EngineError("Lines count from 1, and end_line cannot come before start_line.")
        try:
            text = read_text(self._tree.root + self._tree.resolve(path))
        except OSError as error:
            raise EngineError(f"Cannot read {path!r}: {error.strerror}.") from None
        if text is None:
            raise EngineError(f"{path!r} is a binary file.")
        lines = text.split(b"\n")[:-1]
        if start_line > max(len(lines), 1):
            raise EngineError(f"{path!r} ends at line {len(lines)}. Lower start_line.")
        wanted = enumerate(lines[start_line - 1 : end_line], start_line)
        return [(number, line.decode(errors="replace")) for number, line in wanted]

    def _walk(
        self, matcher: Matcher, scope: str, include: Include | None, skipped: list[str]
    ) -> Iterator[Hit]:
        root = self._tree.root
        for path in self._tree.files(scope, skipped):
            if include and not include.admits(path):
                continue
            try:
                text = read_text(root + path)
            except GONE:
                continue
            except OSError:
                skipped.append(path)
                continue
            if text and matcher.may_match(text):
                yield from hits_in(path, text, matcher)
