"""The index of one tree: built in the background, and brought up to date before each use."""

import threading
from collections.abc import Iterator

from lctx_engine.monitor import Monitor
from lctx_engine.pattern.plan import Plan
from lctx_engine.text import read_text
from lctx_engine.tree import GONE, Tree, path_order


class _ClosedError(Exception):
    """Unwinds a build that is no longer wanted."""


class Resident:
    """Until `wait` returns True, all of this belongs to the building thread."""

    def __init__(self, tree: Tree) -> None:
        self.state = "building"
        self.monitor = Monitor(tree, True, self._checkpoint)
        self._root = tree.root
        self._unreadable: set[str] = set()
        self._closed = False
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
        self.state = "off"
        self.monitor.close()

    def refresh(self) -> set[str]:
        """Read the files that changed, and return their paths."""
        changed = self.monitor.poll()
        for path in sorted(changed, key=path_order):
            self._checkpoint()
            self._unreadable.discard(path)
            text = None
            try:
                if path in self.monitor.files:
                    text = read_text(self._root + path)
            except GONE:
                pass
            except OSError:
                self._unreadable.add(path)
            self._index.put(path, text)
        return changed

    def text(self, path: str) -> bytes | None:
        return self._index.text(path)

    def candidates(self, plan: Plan) -> Iterator[tuple[str, bytes]]:
        return self._index.candidates(plan)

    def skipped(self) -> set[str]:
        return self._unreadable | self.monitor.unlisted

    def _build(self) -> None:
        try:
            # numpy takes 0.1 s to import, which the handshake should not wait for.
            from lctx_engine.index import TrigramIndex

            self._index = TrigramIndex()
            self.refresh()
            self.state = "ready"
        except _ClosedError:
            pass
        finally:
            if self.state != "ready":
                self.state = "off"

    def _checkpoint(self) -> None:
        if self._closed:
            raise _ClosedError
