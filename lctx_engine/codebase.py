"""The tree as compose sees it: an index that is built on first use and then follows each change."""

from collections.abc import Callable, Iterable

from lctx_engine.symbols import Outlines
from lctx_engine.term_index import TermIndex


class CodeBase:
    def __init__(
        self, text: Callable[[str], bytes | None], changes: Callable[[], Iterable[str]]
    ) -> None:
        self.text, self._changes = text, changes
        self.outlines = Outlines()
        self._index = TermIndex(text)

    def index(self) -> TermIndex:
        """The index, with every write so far taken in."""
        self._index.update(self._changes())
        return self._index
