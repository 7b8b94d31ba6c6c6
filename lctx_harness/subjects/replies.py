"""A tool's reply, and the numbered lines in it."""

import json
import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from lctx_harness.subjects.subject import JsonHits, Tool

_NUMBERED = re.compile(r"(\d{1,12}):")
_CONTEXT = re.compile(r"(\d{1,12})-")
_CONTEXT_AFTER_PATH = re.compile(r"-(\d{1,12})(?=-)")
_AFTER_PATH = re.compile(r":(\d{1,12})(?:[: ]|$)")
_LOOKS_LIKE_A_PATH = re.compile(r"[^\s\[(]*(?:/[^\s/]+|\.[A-Za-z]\w*)")
_LONGEST_PATH = 4096
_JSON_START = re.compile(r"[{\[]")
_DECODER = json.JSONDecoder()
_FALSE_STARTS = 50  # each may read to the end of the text


class ReplyLine(NamedTuple):
    """`path` is relative to the corpus, and `line` counts from 1."""

    path: str
    line: int
    text: str


@dataclass
class Reply:
    """`text` is what a model reads, and `arguments` (JSON) what it would have written.

    In both, the corpus's folder is spelt ROOT wherever it really lies.
    """

    ROOT: ClassVar[str] = "/corpus"

    text: str
    structured: Any
    meta: dict[str, Any]
    error: bool
    elapsed_ms: float
    arguments: str
    root: Path
    has_context: bool = False
    """Whether the call asked for lines around its hits. Otherwise `12-30` is no numbered line."""

    def excerpt(self, size: int = 400) -> str:
        return self.text[:size] + (" ..." if len(self.text) > size else "") or "(an empty reply)"

    def lines(self, tool: Tool, path: str = "", *, context: bool = False) -> list[ReplyLine]:
        """The hits in order and, with `context`, the lines around them too.

        `path` is the file or folder that the call named.
        """
        reader = _Reader(self.root, path, self.has_context, context)
        if tool.json_hits:
            found = reader.from_json(self._documents(), tool.json_hits, reader.named_file)
        elif tool.hits:
            found = reader.from_pattern(self.text, tool.hits, tool.heading)
        else:
            found = reader.from_usual_forms(self.text)
        shift = 1 - tool.first_line
        return [ReplyLine(file, line + shift, text) for file, line, text in found]

    def files(self, path: str = "") -> list[str]:
        """The files that the reply lists, one to a line."""
        reader = _Reader(self.root, path)
        return list(dict.fromkeys(filter(None, map(reader.file_named, self.text.split("\n")))))

    def _documents(self) -> list[Any]:
        return list(_json_in(self.text)) or [self.structured]


def _json_in(text: str) -> Iterator[Any]:
    """The JSON objects and arrays in a text that may also hold sentences."""
    position, false_starts = 0, 0
    while false_starts < _FALSE_STARTS and (start := _JSON_START.search(text, position)):
        try:
            document, position = _DECODER.raw_decode(text, start.start())
            yield document
        except (ValueError, RecursionError):
            position, false_starts = start.end(), false_starts + 1


def describe_format(tool: Tool) -> str:
    """How the tool's replies are read, for a message about one that was not."""
    if tool.json_hits:
        return f"json = {{ path = '{tool.json_hits.path}', line = '{tool.json_hits.line}' }}"
    if tool.hits:
        return f"hits = '{tool.hits}'"
    return "the default forms, 'path:line text' and a path followed by 'line:text'"


class _Reader:
    def __init__(
        self, root: Path, scope: str, has_context: bool = False, keep_context: bool = False
    ) -> None:
        self._has_context, self._keep_context = has_context, keep_context
        self._root, self._scope = str(root), scope
        self._is_file = cache(lambda path: os.path.isfile(f"{root}/{path}"))
        self._relative = cache(self._to_relative)
        self.named_file = scope if scope and self._is_file(scope) else None

    def _to_relative(self, written: str) -> str:
        if len(written) > 2 and written[0] == written[-1] == '"' and not self._is_file(written):
            written = _unquoted(written)
        written = written.removeprefix("file://")
        for root in (self._root, Reply.ROOT):
            if written.startswith(root + "/"):
                return posixpath.normpath(written[len(root) + 1 :])
        path = posixpath.normpath(written)
        if self._scope:  # some servers give paths relative to the scope that was asked for
            inside = f"{path}/".startswith(f"{self._scope}/") and self._is_file(path)
            folder = posixpath.dirname(self._scope) if self.named_file else self._scope
            if not inside and self._is_file(rebased := posixpath.join(folder, path)):
                return rebased
        return path

    def file_named(self, row: str) -> str | None:
        path = self._relative(row) if 0 < len(row) < _LONGEST_PATH else None
        return path if path and self._is_file(path) else None

    def from_json(
        self, node: Any, keys: JsonHits, path: str | None
    ) -> Iterator[tuple[str, int, str]]:
        if isinstance(node, dict):
            if isinstance(named := node.get(keys.path), str):
                path = self._relative(named)
            if path and re.fullmatch("[0-9]{1,12}", line := str(node.get(keys.line))):
                yield path, int(line), str(node.get(keys.text, ""))
                return
            for key, inner in node.items():
                if isinstance(inner, dict | list):
                    keyed_by_file = self._is_file(self._relative(key))
                    yield from self.from_json(
                        inner, keys, self._relative(key) if keyed_by_file else path
                    )
                elif isinstance(inner, str) and f'"{keys.line}"' in inner:  # JSON in a string
                    yield from self.from_json(list(_json_in(inner)), keys, path)
        elif isinstance(node, list):
            for inner in node:
                yield from self.from_json(inner, keys, path)

    def from_pattern(
        self, text: str, hits: str, heading: str | None
    ) -> Iterator[tuple[str, int, str]]:
        hit, title = re.compile(hits), re.compile(heading) if heading else None
        path = self.named_file
        for row in text.split("\n"):
            if (found := hit.search(row)) and (found["line"] or "").isdecimal():
                groups = found.groupdict()
                file = self._relative(groups["path"]) if groups.get("path") else path
                if file and (self._keep_context or not groups.get("context")):
                    yield file, int(found["line"]), groups.get("text") or row[found.end() :]
            elif title and (found := title.search(row)):
                path = self._relative(found.groupdict().get("path") or found[0])

    def from_usual_forms(self, text: str) -> Iterator[tuple[str, int, str]]:
        """The two forms of the design. The files that exist settle what is ambiguous."""
        heading = self.named_file
        for row in text.split("\n"):
            numbered = _NUMBERED.match(row) if heading else None
            if numbered and heading:
                yield heading, int(numbered[1]), row[numbered.end() :]
            elif flat := self._flat(row, must_exist=True):
                yield flat
            elif file := self.file_named(row):
                heading = file
            elif self._has_context and (around := self._around(row, heading)):
                if self._keep_context:
                    yield around
            elif flat := self._flat(row, must_exist=False):
                yield flat  # a file that is not there is a wrong hit, not a notice
            elif len(row) < _LONGEST_PATH and _LOOKS_LIKE_A_PATH.fullmatch(row):
                heading = self._relative(row)

    def _around(self, row: str, heading: str | None) -> tuple[str, int, str] | None:
        """A line of context: `path-12-text`, or `12-text` under a path."""
        for split in _CONTEXT_AFTER_PATH.finditer(row, 0, _LONGEST_PATH):
            if path := self.file_named(row[: split.start()]):
                return path, int(split[1]), row[split.end() + 1 :]
        numbered = _CONTEXT.match(row)
        return (heading, int(numbered[1]), row[numbered.end() :]) if heading and numbered else None

    def _flat(self, row: str, must_exist: bool) -> tuple[str, int, str] | None:
        for split in _AFTER_PATH.finditer(row, 0, _LONGEST_PATH):
            written = row[: split.start()]
            path = self._relative(written)
            if self._is_file(path) if must_exist else _LOOKS_LIKE_A_PATH.fullmatch(written):
                return path, int(split[1]), row[split.end() :]
        return None


def _unquoted(written: str) -> str:
    try:
        return str(json.loads(written))
    except ValueError:
        return written
