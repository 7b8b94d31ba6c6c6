"""The paths that a reply writes, as files of the corpus."""

import json
import os
import posixpath
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

SHOWN_ROOT = "/corpus"
LONGEST_PATH = 4096

_BESIDE_A_PATH = r"""\s"'`*()\[\]<>,:;|=#@"""
_PATH_START = re.compile(rf"(?<![^{_BESIDE_A_PATH}])\S")
_PATH_END = re.compile(rf"(?:\.\w+|/[\w-]+|^[\w-]+)(?![^{_BESIDE_A_PATH}])")
# Of one row of prose, this much is searched for a path, and a path has this many words at most.
_CHARACTERS_TRIED = 600
_STARTS_TRIED = 8


class Paths:
    """`scope` is the file or folder that the call named."""

    def __init__(self, root: Path, scope: str = "") -> None:
        self.root, self._scope = root, scope
        self.is_file = cache(self._is_file)
        self.relative = cache(self._relative)
        self.named_file = scope if scope and self.is_file(scope) else None

    def file(self, written: str) -> str | None:
        """The corpus's file that is written so, if there is one."""
        if not 0 < len(written) < LONGEST_PATH or "\n" in written:
            return None
        path = self.relative(written)
        return path if self.is_file(path) else None

    def first_in(self, row: str) -> tuple[str, str, str] | None:
        """The first file that a row names, whatever its markup, between what stands around it."""
        head = row[:_CHARACTERS_TRIED]
        starts = [found.start() for found in _PATH_START.finditer(head)]
        for end in _PATH_END.finditer(head):
            for start in [each for each in starts if each <= end.start()][-_STARTS_TRIED:]:
                if path := self.file(row[start : end.end()]):
                    return row[:start], path, row[end.end() :]
        return None

    def _is_file(self, path: str) -> bool:
        return not f"{path}/".startswith(("../", "/")) and os.path.isfile(f"{self.root}/{path}")

    def _relative(self, written: str) -> str:
        if len(written) > 2 and written[0] == written[-1] == '"' and not self.is_file(written):
            written = _unquoted(written)
        written = written.removeprefix("file://")
        for root in (str(self.root), SHOWN_ROOT):
            if written.startswith(root + "/"):
                return posixpath.normpath(written[len(root) + 1 :])
        path = posixpath.normpath(written)
        if self._scope:  # some servers give paths relative to the scope that was asked for
            inside = f"{path}/".startswith(f"{self._scope}/") and self.is_file(path)
            folder = posixpath.dirname(self._scope) if self.named_file else self._scope
            if not inside and self.is_file(rebased := posixpath.join(folder, path)):
                return rebased
        return path


def named_among(values: Iterable[object], root: Path) -> str:
    """The file, or else the folder, that a call's arguments name. "" stands for the root."""
    paths = Paths(root)
    written = [each for each in values if isinstance(each, str) and 0 < len(each) < LONGEST_PATH]
    inside = [path for path in map(paths.relative, written) if not path.startswith((".", "/"))]
    folders = (path for path in inside if os.path.isdir(root / path))
    return next(filter(None, map(paths.file, written)), None) or next(folders, "")


def _unquoted(written: str) -> str:
    try:
        return str(json.loads(written))
    except ValueError:
        return written
