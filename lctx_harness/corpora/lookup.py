"""One thing that an agent asks of a tree: a search, a listing or a read."""

import shlex
from dataclasses import dataclass, field, replace

# What Claude Code's own search gives when a call sets no limit.
AGENT_LIMIT = 250


@dataclass(frozen=True)
class Lookup:
    """`path` is a file or a folder, and `include` a glob; both as ripgrep takes them at the root.

    With no pattern, `files_only` lists the files in scope, and `span` reads those lines of `path`.
    `limit` counts hits, or files; 0 leaves it to the run's settings.
    """

    pattern: str
    path: str = ""
    include: str = ""
    before: int = 0
    after: int = 0
    files_only: bool = False
    span: tuple[int, int] | None = None
    limit: int = 0
    alias: str = field(default="", compare=False, repr=False)
    """Set on a private one: all that a record or a message may call it."""

    @classmethod
    def of(cls, asked: "str | Lookup") -> "Lookup":
        return cls(asked) if isinstance(asked, str) else asked

    @classmethod
    def read(cls, path: str, first: int, last: int) -> "Lookup":
        return cls("", path, span=(first, last), limit=last - first + 1)

    @property
    def kind(self) -> str:
        return "read" if self.span else "search" if self.pattern else "listing"

    @property
    def is_bare(self) -> bool:
        return self == Lookup(self.pattern, limit=self.limit)

    def without_context(self) -> "Lookup":
        return replace(self, before=0, after=0)

    def ripgrep_options(self) -> list[str]:
        around = {"-B": self.before, "-A": self.after}
        around = {"-C": self.after} if self.before == self.after else around
        return [
            *(["-l"] if self.files_only else []),
            *(f"{flag}{lines}" for flag, lines in around.items() if lines),
            *(["-g", self.include] if self.include else []),
        ]

    def unless_private(self, detail: str) -> str:
        return "(--show-calls gives the details.)" if self.alias else detail

    def __str__(self) -> str:
        if self.alias or self.is_bare:
            return self.alias or self.pattern
        if self.span:
            return f"{self.path}:{self.span[0]}-{self.span[1]}"
        return shlex.join([*self.ripgrep_options(), self.pattern, self.path or "."])
