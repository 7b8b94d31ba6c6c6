"""Which files of a tree are searched: ripgrep's ignore rules, applied by a plain walk.

It shares no code with the engine's walk, so it can judge it.
"""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from wcmatch import glob

# In order of precedence: any rule of an earlier kind beats any rule of a later one.
_IGNORE_FILES = (".rgignore", ".ignore", ".gitignore", ".git/info/exclude")
_GLOB_FLAGS = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE | glob.FORCEUNIX


@dataclass(frozen=True)
class _Rule:
    kind: int
    base: str
    pattern: re.Pattern[bytes]
    folders_only: bool
    keeps: bool


def searched_files(root: Path) -> list[str]:
    """Sorted relative paths of the regular files that are not ignored. Links are not followed."""
    found: list[str] = []
    pending: list[tuple[str, list[_Rule]]] = [("", [])]
    while pending:
        base, rules = pending.pop()
        try:
            entries = list(os.scandir(root / base))
        except OSError:
            continue
        if own := _rules_in(root, base):
            rules = sorted(own + rules, key=lambda rule: rule.kind)
        for entry in entries:
            path, is_folder = base + entry.name, entry.is_dir(follow_symlinks=False)
            if entry.name == ".git" or _ignored(rules, path, is_folder):
                continue
            if is_folder:
                pending.append((path + "/", rules))
            elif entry.is_file(follow_symlinks=False):
                found.append(path)
    return sorted(found)


def in_scope(path: str, include: str) -> Callable[[str], bool]:
    """Whether a file lies at or under `path`, and passes ripgrep's `-g INCLUDE`."""
    rule = _rule(0, "", os.fsencode(include))

    def admits(file: str) -> bool:
        if path and file != path and not file.startswith(f"{path}/"):
            return False
        if rule is None or not rule.keeps:
            return rule is None or _ignored([rule], file, False)
        # What `!` keeps in an ignore file, it leaves out here, with all that lies under it.
        parts = os.fsencode(file).split(b"/")
        depths = range(1, len(parts) + (not rule.folders_only))
        return not any(rule.pattern.fullmatch(b"/".join(parts[:depth])) for depth in depths)

    return admits


def _ignored(rules: list[_Rule], path: str, is_folder: bool) -> bool:
    for rule in rules:
        applies = is_folder or not rule.folders_only
        if applies and rule.pattern.fullmatch(os.fsencode(path[len(rule.base) :])):
            return not rule.keeps
    return False


def _rules_in(root: Path, base: str) -> list[_Rule]:
    """The folder's own rules, the one that wins first."""
    rules = []
    for kind, name in enumerate(_IGNORE_FILES):
        file = root / base / name
        if not (os.path.isfile(file) and os.access(file, os.R_OK)):
            continue
        for line in reversed(file.read_bytes().removeprefix(b"\xef\xbb\xbf").splitlines()):
            if rule := _rule(kind, base, line):
                rules.append(rule)
    return rules


def _rule(kind: int, base: str, line: bytes) -> _Rule | None:
    line = line if line.endswith(b"\\ ") else line.rstrip()
    keeps, folders_only = line.startswith(b"!"), line.endswith(b"/")
    body = line.removeprefix(b"!").removesuffix(b"/")
    if line.startswith(b"#") or not body.strip(b"/"):
        return None
    body = body.removeprefix(b"/") if b"/" in body else b"**/" + body
    body += b"/*" if body.endswith(b"/**") else b""
    choices = glob.translate(body, flags=_GLOB_FLAGS)[0]
    return _Rule(kind, base, re.compile(b"|".join(choices)), folders_only, keeps)
