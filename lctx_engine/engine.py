"""The engine's public face: search and read one folder."""

import heapq
import os
import sys
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Self

from lctx_engine.files.excerpts import Excerpt
from lctx_engine.files.globs import Scope
from lctx_engine.files.monitor import Monitor
from lctx_engine.files.text import read_text
from lctx_engine.files.tree import GONE, Tree, path_order
from lctx_engine.pattern.matcher import compile_pattern
from lctx_engine.results import EngineError, FileList, References, SearchResult, Spot, Surroundings
from lctx_engine.search.context import lines_around
from lctx_engine.search.resident import ResidentIndex
from lctx_engine.search.scan import search_texts
from lctx_engine.syntax.labels import MOST_LABELLED_HITS, labels, prepare_for

if TYPE_CHECKING:
    from lctx_engine.compose.codebase import CodeBase

# Searches in a tight loop would take the interpreter from the build. So each gives it this long.
BUILD_GRACE_SECONDS = 0.05
MOST_CONTEXT = 1000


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
        if code := vars(self).pop("_code", None):
            code.close()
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
        spots, served_by, skipped = self._find(pattern, path, include, max_results, False)
        hits = [spot[0] for spot in spots]
        if len(hits) > max_results:
            return SearchResult(hits[:-1], True, served_by)
        symbols = labels(spots) if len(spots) <= MOST_LABELLED_HITS else ()
        return SearchResult(hits, False, served_by, skipped, symbols)

    def search_around(
        self, pattern: str, context: int, path: str = "", include: str = "", max_results: int = 20
    ) -> Surroundings:
        """As `search`, with `context` lines on each side of a hit in place of its label."""
        if not 0 <= context <= MOST_CONTEXT:
            raise EngineError(f"context must be from 0 to {MOST_CONTEXT}. For more, read the file.")
        spots, served_by, skipped = self._find(pattern, path, include, max_results, False)
        hits, is_cut = [spot[0] for spot in spots[:max_results]], len(spots) > max_results
        found = SearchResult(hits, is_cut, served_by, () if is_cut else skipped)
        return Surroundings(found, lines_around(spots[:max_results], context))

    def search_files(
        self, pattern: str, path: str = "", include: str = "", max_results: int = 20
    ) -> FileList:
        """The first files that hold a match. With no pattern, empty and binary files count too."""
        if pattern or max_results < 1:
            spots, served_by, skipped = self._find(pattern, path, include, max_results, True)
            paths = [spot[0].path for spot in spots]
        else:
            paths, served_by, skipped = self._list(path, include, max_results + 1)
        is_cut = len(paths) > max_results
        return FileList(paths[:max_results], is_cut, served_by, () if is_cut else skipped)

    def _find(
        self, pattern: str, path: str, include: str, max_results: int, one_a_file: bool
    ) -> tuple[list[Spot], str, tuple[str, ...]]:
        """One hit more than is wanted, who served, and what was skipped."""
        if max_results < 1:
            raise EngineError("max_results must be at least 1.")
        matchers = compile_pattern(pattern)
        resident, scope = self._scope(path, include)
        if resident:
            spots = resident.index.search(matchers, scope, max_results + 1, one_a_file)
            return spots, "index", _within(scope, resident.skipped) if resident.skipped else ()
        skipped: list[str] = []
        spots = search_texts(matchers, self._walk(scope, skipped), max_results + 1, one_a_file)
        return spots, "walk", tuple(sorted(skipped))

    def _list(self, path: str, include: str, limit: int) -> tuple[list[str], str, tuple[str, ...]]:
        resident, scope = self._scope(path, include)
        if resident:
            paths = filter(scope.admits if scope else None, resident.monitor.files)
            unlisted = _within(scope, resident.monitor.unlisted)
            return heapq.nsmallest(limit, paths, path_order), "index", unlisted
        skipped: list[str] = []
        paths = filter(
            scope.admits if scope else None, self._tree.files(scope.path if scope else "", skipped)
        )
        return list(islice(paths, min(limit, sys.maxsize))), "walk", tuple(sorted(skipped))

    def _scope(self, path: str, include: str) -> tuple[ResidentIndex | None, Scope | None]:
        """The index comes only if it covers the scope."""
        resident = self._fresh_index(BUILD_GRACE_SECONDS)
        if not (path or include):
            return resident, None
        # A path that the monitor keeps is real already, and the disk need not be asked.
        plain = path.removeprefix(self._tree.root)
        if not (resident and resident.monitor.covers(plain)):
            plain = self._tree.resolve(path) if path else ""
        covered = resident and resident.monitor.covers(plain)
        return resident if covered else None, Scope(plain, include)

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
        return self.compose_within(task, None)[0]

    def compose_within(self, task: str, seconds: float | None) -> tuple[list[Excerpt], bool]:
        """With whether its index was ready. After `seconds`, a search answers in its place."""
        from lctx_engine.compose.composer import compose

        if not task.strip():
            raise EngineError("task is empty. Say in words what you are looking for.")
        with self._code.current(seconds) as is_ready:
            return compose(self._code, task), is_ready

    def references(self, symbol: str, max_results: int = 100) -> References:
        """The definitions of `name` or `Owner.name`, and uses of the name. Raises EngineError."""
        from lctx_engine.compose.refs import references

        if max_results < 1:
            raise EngineError("max_results must be at least 1.")
        with self._code.current(0):
            found = references(self._code, symbol, max_results)
        skipped = self._resident.skipped if self._resident else self._stat_monitor.unlisted
        return found._replace(skipped=tuple(sorted(skipped)))

    def unparsed(self, symbol: str, found: References) -> list[str]:
        """The files that mention a symbol, and of which `found` may therefore be wrong."""
        from lctx_engine.compose.refs import unparsed

        return unparsed(self._code, symbol, found)

    @cached_property
    def _code(self) -> "CodeBase":
        # Imported on first use, like all that lies behind it: the handshake must not wait.
        from lctx_engine.compose.codebase import CodeBase

        def search(pattern: str, limit: int) -> list[str]:
            self._fresh_monitor()  # so that `text` knows the files
            return self.search_files(pattern, max_results=limit).paths

        return CodeBase(self.text, self.change_feed(), search)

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

    def _walk(self, scope: Scope | None, skipped: list[str]) -> Iterator[tuple[str, bytes]]:
        root, paths = self._tree.root, self._tree.files(scope.path if scope else "", skipped)
        for path in filter(scope.admits if scope else None, paths):
            try:
                text = read_text(root + path)
            except GONE:
                continue
            except OSError:
                skipped.append(path)
                continue
            if text:
                yield path, text


def _within(scope: Scope | None, paths: set[str]) -> tuple[str, ...]:
    return tuple(sorted(filter(scope.admits if scope else None, paths)))
