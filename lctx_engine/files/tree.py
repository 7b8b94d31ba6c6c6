"""Which files lie under the root, in the order that hits are reported.

Paths are relative to the root. A folder's prefix is its path plus a slash; the root's is empty.
"""

import os
from collections.abc import Callable, Iterator

from lctx_engine.files.ignores import Rules, is_ignored, rules_in
from lctx_engine.results import EngineError

GONE = (FileNotFoundError, NotADirectoryError, IsADirectoryError)


def path_order(path: str) -> bytes:
    """The sort key of the walk: depth first, names by their bytes."""
    return os.fsencode(path).replace(b"/", b"\0")


class Tree:
    """The folder being served. Links are never followed while walking."""

    def __init__(self, root: str | os.PathLike[str]) -> None:
        if not os.path.isdir(root):
            raise EngineError(f"{os.fspath(root)!r} is not a folder. Give the project's root.")
        self.root = os.path.join(os.path.realpath(root), "")

    def resolve(self, path: str) -> str:
        """The real path of a file or folder that a client named, relative to the root."""
        try:
            target = os.path.realpath(os.path.join(self.root, path))
        except ValueError:
            raise EngineError(f"{path!r} is not a valid path.") from None
        if not (target + "/").startswith(self.root):
            raise EngineError(f"{path!r} is outside the project. Give a path inside its root.")
        if not os.path.isfile(target) and not os.path.isdir(target):
            raise EngineError(f"No file or folder {path!r}. Give a path relative to the root.")
        return target[len(self.root) :]

    def files(self, scope: str, skipped: list[str]) -> Iterator[str]:
        """The files at or under a resolved path, which is searched even if it is ignored."""
        if os.path.isfile(self.root + scope):
            return iter([scope])
        rules: Rules = ()
        prefix = ""
        for name in scope.split("/") if scope else ():
            rules = rules_in(self.root, prefix, _EveryName(), rules)
            prefix += name + "/"
            if is_ignored(rules, prefix[:-1], True):
                rules = ()
        return self.walk(prefix, rules, skipped)

    def walk(
        self,
        prefix: str,
        inherited: Rules,
        skipped: list[str],
        list_folder: Callable[[str, Rules], tuple[Rules, list[str]]] | None = None,
    ) -> Iterator[str]:
        """The files under a folder. Folders that cannot be listed are added to `skipped`."""
        list_folder = list_folder or self.list_folder
        stack = [(inherited, iter([prefix]))]
        while stack:
            rules, entries = stack[-1]
            for path in entries:
                if path and path[-1] != "/":
                    yield path
                    continue
                try:
                    inner_rules, children = list_folder(path, rules)
                except GONE:
                    continue
                except OSError:
                    skipped.append(path or "./")
                    continue
                stack.append((inner_rules, iter(children)))
                break
            else:
                stack.pop()

    def list_folder(self, prefix: str, inherited: Rules) -> tuple[Rules, list[str]]:
        """A folder's rules, and the paths of its files and prefixes of its folders, in order."""
        with os.scandir(self.root + prefix) as listing:
            entries = {entry.name: entry for entry in listing}
        rules = rules_in(self.root, prefix, entries, inherited)
        entries.pop(".git", None)
        children = []
        for name in sorted(entries, key=None if "".join(entries).isascii() else os.fsencode):
            entry, path = entries[name], prefix + name
            if entry.is_file(follow_symlinks=False):
                if not (rules and is_ignored(rules, path, False)):
                    children.append(path)
            elif entry.is_dir(follow_symlinks=False) and not is_ignored(rules, path, True):
                children.append(path + "/")
        return rules, children


class _EveryName:
    """Stands in for the listing of a folder that was not listed."""

    def __contains__(self, name: object) -> bool:
        return True
