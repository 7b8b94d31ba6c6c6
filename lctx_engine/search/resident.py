"""The index of one tree: built in the background, and brought up to date before each use."""

import contextlib
import sys
import threading
from collections.abc import Callable

from lctx_engine.files.monitor import Monitor
from lctx_engine.files.text import read_text
from lctx_engine.files.tree import GONE, Tree
from lctx_engine.pattern.charset import load_common_tables
from lctx_engine.search import machine

_TOO_LARGE = "lctx-engine: the text needs over a third of the memory, so the walk answers."


class _ClosedError(Exception):
    """Unwinds a build that is no longer wanted."""


class ResidentIndex:
    """Until `wait` returns True, all of this belongs to the building thread.

    That thread gives `on_built` the files' paths, for other work that a first search would wait on.
    """

    def __init__(self, tree: Tree, on_built: Callable[[set[str]], None]) -> None:
        self._on_built = on_built
        self.state = "building"
        self.monitor = Monitor(tree, not machine.has_remote_files(tree.root), self._checkpoint)
        self.skipped: set[str] = set()
        self._root = tree.root
        self._unreadable: set[str] = set()
        self._room = machine.text_budget()
        self._sizes: dict[str, int] = {}
        self._closed = False
        self._changing = threading.Lock()
        self._all_ascii = True
        self._thread = threading.Thread(target=self._build, name="index", daemon=True)
        self._thread.start()

    def wait(self, seconds: float | None = None) -> bool:
        """Whether the index is ready, after waiting that long for the build."""
        if self.state == "building":
            self._thread.join(seconds)
        return self.state == "ready"

    def close(self) -> None:
        self._closed = True
        self._thread.join()
        self._give_up()

    def refresh(self) -> set[str]:
        """Read the files that changed, and return their paths. It may turn `state` to "off"."""
        changed: set[str] = set()
        try:
            changed = self.monitor.poll()
            if changed:
                with self._changing:
                    for path in changed:
                        self._room += self._sizes.pop(path, 0)
                    self.index.update(changed, self._read)
        except BaseException as error:
            self._give_up()  # half an update would lose hits
            if not isinstance(error, MemoryError):
                raise
            print(_TOO_LARGE, file=sys.stderr)
        self.skipped = self._unreadable | self.monitor.unlisted
        return changed

    def text(self, path: str) -> bytes | None:
        """Another thread may ask."""
        with self._changing:
            return self.index.text(path) or (b"" if path in self._sizes else None)

    def _read(self, path: str) -> bytes | None:
        self._checkpoint()
        self._unreadable.discard(path)
        try:
            text = read_text(self._root + path) if path in self.monitor.files else None
        except GONE:
            return None
        except OSError:
            self._unreadable.add(path)
            return None
        if text is not None:
            self._sizes[path] = len(text)
            self._room -= len(text)
            if self._room < 0:
                raise MemoryError
            if self._all_ascii and not text.isascii():
                self._all_ascii = False
                load_common_tables()  # or the first search that needs them waits
        return text

    def _build(self) -> None:
        try:
            # numpy takes 0.1 s to import, which the handshake should not wait for.
            from lctx_engine.search.index import GramIndex

            self.index = GramIndex()
            with contextlib.suppress(_ClosedError):
                self._on_built(self.refresh())
                if self.state == "building":
                    self.state = "ready"
        finally:
            if self.state != "ready":
                self._give_up()

    def _give_up(self) -> None:
        self.state = "off"
        self.monitor.close()
        vars(self).pop("index", None)

    def _checkpoint(self) -> None:
        if self._closed:
            raise _ClosedError
