"""The ignore rules in force in a folder."""

import os
from collections.abc import Container
from functools import lru_cache
from typing import NamedTuple

from lctx_engine.files.globs import GlobSet, parse_glob

# Strongest first. Among files of one kind, the deepest one with a matching line decides.
IGNORE_FILES = (".rgignore", ".ignore", ".gitignore", ".git/info/exclude")
_ENTRIES = tuple(name.partition("/")[0] for name in IGNORE_FILES)


class Layer(NamedTuple):
    """One ignore file. `offset` is the length in bytes of its folder's prefix."""

    kind: int
    offset: int
    globs: GlobSet


Rules = tuple[Layer, ...]


def rules_in(root: str, prefix: str, names: Container[str], inherited: Rules) -> Rules:
    """The inherited rules plus those of the folder at `prefix`, which holds `names`."""
    layers = [
        Layer(kind, len(os.fsencode(prefix)), _compiled(content))
        for kind, entry in enumerate(_ENTRIES)
        if entry in names and (content := _read(root, prefix + IGNORE_FILES[kind]))
    ]
    if not layers:
        return inherited
    return tuple(sorted([*inherited, *layers], key=lambda layer: (layer.kind, -layer.offset)))


def is_ignored(rules: Rules, path: str, is_folder: bool) -> bool:
    name = os.fsencode(path)
    for _, offset, globs in rules:
        verdict = globs.verdict(name[offset:], is_folder)
        if verdict is not None:
            return verdict
    return False


def _read(root: str, path: str) -> bytes:
    target = os.path.realpath(root + path)
    if not target.startswith(root) or not os.path.isfile(target):
        return b""
    try:
        with open(target, "rb") as file:
            return file.read()
    except OSError:
        return b""


@lru_cache(maxsize=1024)
def _compiled(content: bytes) -> GlobSet:
    globs = []
    for line in content.removeprefix(b"\xef\xbb\xbf").split(b"\n"):
        try:
            glob = parse_glob(line.removesuffix(b"\r").decode())
        except UnicodeDecodeError:
            break  # ripgrep reads no further
        except ValueError:
            continue
        if glob:
            globs.append(glob)
    return GlobSet(globs)
