"""The engine's public face: search and read one folder."""

import os
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Self

from lctx_engine.files.excerpts import Excerpt
from lctx_engine.files.globs import Include
from lctx_engine.files.monitor import Monitor
from lctx_engine.files.text import read_text
from lctx_engine.files.tree import GONE, Tree, path_order
from lctx_engine.pattern.matcher import compile_pattern
from lctx_engine.results import EngineError, References, SearchResult
from lctx_engine.search.resident import ResidentIndex
from lctx_engine.search.scan import search_texts
from lctx_engine.syntax.labels import MOST_LABELLED_HITS, labels, prepare_for

if TYPE_CHECKING:
    from lctx_engine.compose.codebase import CodeBase

# Searches in a tight loop would take the interpreter from the build. So each gives it this long.
BUILD_GRACE_SECONDS = 0.05


class Engine:
    """Code search under `root`. Use it from one thread at a time.

    With `index`, an n-gram index is built in the background, and the walk answers until then.
    """

    def __init__(self, root: str | os.PathLike[str], index: bool = True) -> None:
        self._tree = Tree(root)
        self._resident = ResidentIndex(self._tree, prepare_for) if index else None
        self._stat_monitor = Monitor(self._tree, False, lambda: None)
        self._feeds: list[set[str]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop the build and free the index."""
        if self._resident:
            self._resident.close()
            self._resident = None

    def wait_ready(self) -> None:
        """Return once the index serves, or at once if there is none."""
        if self._resident:
            self._resident.wait()

    @property
    def index_state(self) -> str:
        """One of `building`, `ready` and `off`."""
        return self._resident.state if self._resident else "off"

    def search(
        self, pattern: str, path: str = "", include: str = "", max_results: int = 20
    ) -> SearchResult:
        """The first `max_results` lines that match, in path order. Raises EngineError."""
        if max_results < 1:
            raise EngineError("max_results must be at least 1.")
        matcher = compile_pattern(pattern)
        scope = self._tree.resolve(path) if path else ""
        wanted = _path_filter(scope, include) if scope or include else None
        resident = self._fresh_index(BUILD_GRACE_SECONDS)
        skipped: list[str] = []
        if resident and (not scope or resident.monitor.covers(scope)):
            served_by = "index"
            spots = resident.index.search(matcher, scope, wanted, max_results + 1)
            if resident.skipped:
                skipped += filter(wanted, resident.skipped)
        else:
            served_by = "walk"
            spots = search_texts(matcher, self._walk(scope, wanted, skipped), max_results + 1)
        if not spots and not skipped:
            return SearchResult([], False, served_by, (), [])
        hits = [spot[0] for spot in spots]
        if len(hits) > max_results:
            return SearchResult(hits[:-1], True, served_by)
        symbols = labels(spots) if len(spots) <= MOST_LABELLED_HITS else ()
        return SearchResult(hits, False, served_by, tuple(sorted(skipped)), symbols)

    def read(
        self, path: str, start_line: int = 1, end_line: int | None = None
    ) -> list[tuple[int, str]]:
        """A file's lines with their numbers, both ends included. Raises EngineError."""
        if start_line < 1 or (end_line is not None and end_line < start_line):
            raise EngineError("Lines count from 1, and end_line cannot come before start_line.")
        lines = self._named_text(path).split(b"\n")[:-1]
        if start_line > max(len(lines), 1):
            raise EngineError(f"{path!r} ends at line {len(lines)}. Lower start_line.")
        wanted = enumerate(lines[start_line - 1 : end_line], start_line)
        return [(number, line.decode(errors="replace")) for number, line in wanted]

    def read_symbol(self, path: str, symbol: str) -> list[Excerpt]:
        """Each definition of `name` or `Owner.name` in a file, whole. Raises EngineError."""
        from lctx_engine.syntax.bodies import read_symbol

        text, path = self._named_text(path), self._tree.resolve(path)
        return read_symbol(path, text, self._code.outlines.of(path, text), symbol)

    def _named_text(self, path: str) -> bytes:
        try:
            text = read_text(self._tree.root + self._tree.resolve(path))
        except OSError as error:
            raise EngineError(f"Cannot read {path!r}: {error.strerror}.") from None
        if text is None:
            raise EngineError(f"{path!r} is a binary file.")
        return text

    def compose(self, task: str) -> list[Excerpt]:
        """The code that bears on a task in words, best first. Raises EngineError."""
        from lctx_engine.compose.composer import compose

        if not task.strip():
            raise EngineError("task is empty. Say in words what you are looking for.")
        return compose(self._code, task)

    def references(self, symbol: str, max_results: int = 100) -> References:
        """The definitions of `name` or `Owner.name`, and uses of the name. Raises EngineError."""
        from lctx_engine.compose.refs import references

        if max_results < 1:
            raise EngineError("max_results must be at least 1.")
        found = references(self._code, symbol, max_results)
        skipped = self._resident.skipped if self._resident else self._stat_monitor.unlisted
        return found._replace(skipped=tuple(sorted(skipped)))

    @cached_property
    def _code(self) -> "CodeBase":
        # Imported on first use, like all that lies behind it: the handshake must not wait.
        from lctx_engine.compose.codebase import CodeBase

        return CodeBase(self.text, self.change_feed())

    def files(self) -> list[str]:
        """Every file that a search looks at, in path order."""
        return sorted(self._fresh_monitor().files, key=path_order)

    def text(self, path: str) -> bytes | None:
        """The text of a path from `files` or a change feed, as of their last call or later.

        Lines end with LF. None stands for a file that is gone, ignored, binary or unreadable.
        """
        if self._resident and self._resident.wait():
            return self._resident.text(path)
        try:
            return read_text(self._tree.root + path) if path in self._stat_monitor.files else None
        except OSError:
            return None

    def change_feed(self) -> Callable[[], set[str]]:
        """A function that returns the paths added, changed or removed since it was last called.

        Its first call returns every file. It may name a file whose text is the same.
        """
        pending: set[str] = set()

        def take() -> set[str]:
            monitor = self._fresh_monitor()
            if not any(feed is pending for feed in self._feeds):
                self._feeds.append(pending)
                pending.update(monitor.files)
            changed = set(pending)
            pending.clear()
            return changed

        return take

    def _fresh_index(self, patience: float | None) -> ResidentIndex | None:
        resident = self._resident
        if not resident or (resident.state != "ready" and not resident.wait(patience)):
            return None
        if resident.monitor.is_current():
            return resident
        self._announce(resident.refresh())
        return resident if resident.state == "ready" else None

    def _fresh_monitor(self) -> Monitor:
        if resident := self._fresh_index(None):
            return resident.monitor
        self._announce(self._stat_monitor.poll())
        return self._stat_monitor

    def _announce(self, changed: set[str]) -> None:
        for feed in self._feeds:
            feed |= changed

    def _walk(
        self, scope: str, wanted: Callable[[str], bool] | None, skipped: list[str]
    ) -> Iterator[tuple[str, bytes]]:
        root = self._tree.root
        for path in filter(wanted, self._tree.files(scope, skipped)):
            try:
                text = read_text(root + path)
            except GONE:
                continue
            except OSError:
                skipped.append(path)
                continue
            if text:
                yield path, text


def _path_filter(scope: str, include: str) -> Callable[[str], bool]:
    """Whether `path` and `include` let a file through, or may let through those of a folder."""
    glob, prefix = Include(include) if include else None, scope + "/"

    def wanted(path: str) -> bool:
        if scope and path != scope and not path.startswith(prefix):
            return False
        return not glob or path[-1] == "/" or glob.admits(path)

    return wanted
