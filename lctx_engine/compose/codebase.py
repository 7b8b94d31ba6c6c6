"""The tree as compose sees it: an index that is built on first use and then follows each change."""

from collections.abc import Callable, Iterable

from lctx_engine.compose.term_index import TermIndex
from lctx_engine.syntax.symbols import Outlines


class CodeBase:
    def __init__(
        self, text: Callable[[str], bytes | None], changes: Callable[[], Iterable[str]]
    ) -> None:
        self.text, self._changes = text, changes
        self.outlines = Outlines()
        self.index = TermIndex(text)

    def refresh(self) -> None:
        """Takes every write so far into the index. Once a call: it renumbers the passages."""
        self.index.update(self._changes())
