"""Lines of an ignore file, and `include` globs, with ripgrep's meaning."""

import os
import re
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import re2

from lctx_engine.results import EngineError

_CLASS = re.compile(r"\[([!^]?+)(\]?+[^\]]*)\]")
_CLASS_ITEM = re.compile(r"(.)(?:-(.))?", re.DOTALL)
_SURE_TO_COMPILE = 200
_PLAIN_PATH = re.compile(r"[\w./-]+(?<!/)").fullmatch
# What a glob starts with, its wildcards, and what it ends with, perhaps with a choice.
_PLAIN_ENDS = re.compile(
    r"([\w./-]*+)(\*(?:[\w./*-]*\*)?)/?([\w.-][\w./-]*)?(?:\{([\w.-]+(?:,[\w.-]+)*)\})?(?<!/)"
).fullmatch


class Glob(NamedTuple):
    regex: str
    negated: bool
    folders_only: bool


def parse_glob(line: str) -> Glob | None:
    """One line in gitignore syntax; None for a blank or a comment. Raises ValueError."""
    if not line.endswith("\\ "):
        line = line.rstrip()
    if not line or line.startswith("#"):
        return None
    negated = line.startswith("!")
    line = line.removeprefix("!")
    anchored = line.startswith("/")
    line = line.removeprefix("/")
    folders_only = line.endswith("/")
    if folders_only:
        line = line[:-1].removesuffix("\\")
    if not anchored and "/" not in line and line != "**":
        line = "**/" + line
    if line.endswith("/**"):
        line += "/*"
    # Globs match bytes, so each byte becomes one Latin-1 character.
    return Glob(_translate(os.fsencode(line).decode("latin-1")), negated, folders_only)


def _translate(glob: str) -> str:
    if glob in ("**", "**/"):
        return ".*"
    groups: list[list[str]] = [[""]]  # the branches of each open brace
    at = 0
    while at < len(glob):
        char, step = glob[at], 1
        if glob.startswith("**/", at) and (not groups[-1][-1] or glob[at - 1] == "/"):
            piece, step = "(?:.*/)?", 3
        elif char == "*":
            step = 2 if glob.startswith("**", at) else 1
            ends_branch = len(groups) > 1 and glob[at + 2 : at + 3] in (",", "}")
            piece = ".*" if step == 2 and ends_branch and glob[at - 1] == "/" else "[^/]*"
        elif char == "?":
            piece = "[^/]"
        elif char == "[" and (found := _CLASS.match(glob, at)):
            piece, step = _translate_class(found[1], found[2]), len(found[0])
        elif char == "{":
            groups.append([""])
            piece = ""
        elif char == "," and len(groups) > 1:
            groups[-1].append("")
            piece = ""
        elif char == "}":
            if len(groups) == 1:
                raise ValueError("a } has no {")
            piece = f"(?:{'|'.join(filter(None, groups.pop()))})"
        elif char == "\\":
            if at + 1 == len(glob):
                raise ValueError("it ends with a backslash")
            piece, step = _byte(glob[at + 1]), 2
        else:
            piece = _byte(char)
        groups[-1][-1] += piece
        at += step
    if len(groups) > 1:
        raise ValueError("a { is not closed")
    return groups[0][0]


def _translate_class(negation: str, body: str) -> str:
    items = []
    for low, high in _CLASS_ITEM.findall(body):
        if high and high < low:
            raise ValueError("a range runs backwards")
        items.append(f"{_byte(low)}-{_byte(high or low)}")
    return f"[{'^' if negation else ''}{''.join(items)}]"


def _byte(char: str) -> str:
    return f"\\x{ord(char):02x}"


class GlobSet:
    """Globs matched together in linear time. The last one that matches decides."""

    def __init__(self, globs: Iterable[Glob]) -> None:
        self._globs = list(globs)
        options = re2.Options()
        options.encoding = re2.Options.Encoding.LATIN1
        options.dot_nl = True
        options.log_errors = False
        options.max_mem = 256 << 20
        self._set = re2.Set.FullMatchSet(options)
        for glob in self._globs:
            self._set.Add(glob.regex.encode())
        self._set.Compile()

    def verdict(self, path: bytes, is_folder: bool) -> bool | None:
        """True if a plain glob decides, False if a negated one does, None if none matches."""
        matched = self._set.Match(path)
        if matched:
            for number in sorted(matched, reverse=True):
                glob = self._globs[number]
                if is_folder or not glob.folders_only:
                    return not glob.negated
        return None


class Include:
    """The `include` argument: a file must match the glob, or with `!` must not lie under it.

    A glob's plain ends rule out most paths, and often settle all, before RE2 is compiled.
    """

    def __init__(self, line: str) -> None:
        self.line, line = line, line.removeprefix("./")
        try:
            if (glob := parse_glob(line)) is None:
                raise ValueError("it is blank or a comment")
        except ValueError as error:
            raise _bad_include(error) from None
        self._glob, self._start, self._inner, self._is_settled = glob, "", "", False
        self._endings: tuple[str, ...] = ("",)
        if len(line) > _SURE_TO_COMPILE:
            _ = self._globs
        elif _PLAIN_PATH(line):
            self._endings = (line.lstrip("/"),)
        elif not glob.negated and (ends := _PLAIN_ENDS(line)):
            start, middle, head, choices = ends.groups("")
            self._start = start.removeprefix("/") if "/" in start else ""
            self._inner = max((each.lstrip("/") for each in middle.split("*")), key=len)
            self._endings = tuple(head + each for each in choices.split(","))
            self._is_settled = line.startswith(("*.", "**/*.")) and "/" not in line[3:]
            self._is_settled &= middle in ("*", "**/*")

    def admits(self, path: str) -> bool:
        if not (path.endswith(self._endings) and path.startswith(self._start)):
            return False
        if self._is_settled:
            return True
        name = os.fsencode(path)
        matched = self._globs.verdict(name, False) is not None
        if not self._glob.negated:
            return matched
        while not matched and (name := name.rpartition(b"/")[0]):
            matched = self._globs.verdict(name, True) is not None
        return not matched

    def among(self, paths: Sequence[str]) -> list[int]:
        """The places of the paths that it admits."""
        endings, inner = self._endings, max(self._start, self._inner, key=len)
        found = [at for at, path in enumerate(paths) if inner in path and path.endswith(endings)]
        return found if self._is_settled else [at for at in found if self.admits(paths[at])]

    @cached_property
    def _globs(self) -> GlobSet:
        try:
            return GlobSet([self._glob])
        except re2.error as error:
            raise _bad_include(error) from None


def _bad_include(error: Exception) -> EngineError:
    return EngineError(f"Bad include glob: {error}. Use one like *.py or src/**.")


class Scope:
    """The files that `path` and `include` let through. `path` is resolved."""

    def __init__(self, path: str, include: str) -> None:
        self.path, self._prefix = path, path + "/"
        self.include = _include(include) if include else None

    def admits(self, path: str) -> bool:
        """A folder, which ends with a slash, is admitted if any file in it may be."""
        if self.path and path != self.path and not path.startswith(self._prefix):
            return False
        return not self.include or path[-1] == "/" or self.include.admits(path)


_include = lru_cache(maxsize=64)(Include)
