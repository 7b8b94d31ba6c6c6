"""Keeps the list of files current, and tells which of them changed.

The kernel queues an inotify event before the write that caused it returns. Draining the queue
when asked therefore sees every finished write, which a watcher thread cannot promise. Without
inotify, or after it lost events, the tree is walked and compared by `stat`.
"""

import os
import stat
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

from lctx_engine.files.ignores import IGNORE_FILES, Rules, is_ignored
from lctx_engine.files.tree import GONE, Tree
from lctx_engine.files.watcher import Watcher

# A folder's watch misses writes through a hard link elsewhere. So files get watches of their own:
# all of them while the engine holds fewer watches than this, then those with several links.
SPARE_WATCHES = 8192
_SECOND_NS = 10**9
_CLOCK_TICK_NS = 20_000_000
_RULE_ENTRIES = {name.partition("/")[0] for name in IGNORE_FILES}
_RULE_PATHS = (*IGNORE_FILES, ".git/info", ".git")
# A watch's key is a role and a path. The roles other than these are the _RULE_PATHS.
_FOLDER, _FILE, _ABOVE = "folder", "file", "above"


class _Folder(NamedTuple):
    rules: Rules
    children: set[str]


class Stamp(NamedTuple):
    """A file's identity and state. `state` is None while a write could leave it the same."""

    inode: int
    state: int | None


def _announce_polling(cause: OSError) -> None:
    print(
        f"lctx-engine: inotify cannot watch the tree ({cause.strerror or cause}), so each search "
        "checks every file for changes. On Linux, raise fs.inotify.max_user_watches.",
        file=sys.stderr,
    )


class Monitor:
    def __init__(self, tree: Tree, watch: bool, checkpoint: Callable[[], None]) -> None:
        """`checkpoint` is called for each folder, and may raise to abandon the monitor."""
        self.files: dict[str, Stamp] = {}
        self.unlisted: set[str] = set()
        self._tree = tree
        self._checkpoint = checkpoint
        self._folders: dict[str, _Folder] = {}
        self._changed: set[str] = set()
        self._linked: set[int] = set()
        self._watcher: Watcher[tuple[str, str]] | None = None
        if watch:
            try:
                self._watcher = Watcher()
            except OSError as error:
                _announce_polling(error)

    def close(self) -> None:
        """Give up the watches. From here on, changes are found by `stat`."""
        if self._watcher is not None:
            self._watcher.close()
            self._watcher = None

    def covers(self, path: str) -> bool:
        """Whether a file or folder is one of those being kept, rather than ignored."""
        return not path or path in self.files or path + "/" in self._folders

    def is_current(self) -> bool:
        """True if `poll` has surely nothing to tell. It costs one system call."""
        return self._watcher is not None and "" in self._folders and not self._watcher.has_events()

    def poll(self) -> set[str]:
        """The files added, changed or removed since the last call; at first, all of them."""
        events = None if self._watcher is None else self._watcher.drain()
        if events is None or "" not in self._folders or any(key[0] == _ABOVE for key, _ in events):
            # Renaming a folder above the root puts another tree, or none, at the root's path.
            above = self._tree.root[:-1]
            while above := above.rpartition("/")[0]:
                self._watch(above, _ABOVE, above)
            self._scan("")
        elif events:
            self._apply(events)
        if self._linked:
            self._watch_other_links()
        changed, self._changed = self._changed, set()
        return changed

    def _apply(self, events: set[tuple[tuple[str, str], str]]) -> None:
        prefixes, paths = set(), set()
        for (role, path), name in events:
            if role == _FILE:
                paths.add(path)
            elif role != _FOLDER:
                if name in ("", "info", "exclude"):
                    prefixes.add(path)
            elif not name:
                prefixes.add(path)
            else:
                paths.add(path + name)
                if name in _RULE_ENTRIES:
                    prefixes.add(path)
        for path in paths:
            if self._refresh(path):
                prefixes.add(path + "/")
        scanned = None
        for prefix in sorted(prefixes):
            if scanned is None or not prefix.startswith(scanned):
                self._scan(prefix)
                scanned = prefix

    def _refresh(self, path: str) -> bool:
        """Look at one entry again. True if it is or was a folder, which needs a scan."""
        parent = self._folders.get(_parent(path))
        if parent is None or path.rpartition("/")[2] == ".git":
            return False
        status = self._status(path)
        mode = status.st_mode if status else 0
        if stat.S_ISREG(mode) and not is_ignored(parent.rules, path, False):
            parent.children.add(path)
            self._changed.add(path)
            self._note_file(path)
        else:
            parent.children.discard(path)
            self._drop_file(path)
        return stat.S_ISDIR(mode) or path + "/" in parent.children

    def _scan(self, prefix: str) -> None:
        """Bring a folder and all below it up to date."""
        rules: Rules = ()
        wanted = True
        if prefix:
            parent = self._folders.get(_parent(prefix[:-1]))
            if parent is None:
                return
            rules, status = parent.rules, self._status(prefix[:-1])
            wanted = status is not None and stat.S_ISDIR(status.st_mode)
            wanted = wanted and not is_ignored(rules, prefix[:-1], True)
            (parent.children.add if wanted else parent.children.discard)(prefix)
        old_folders, old_files = self._forget(prefix)
        self.unlisted -= old_folders
        if wanted:
            unlisted: list[str] = []
            for path in self._tree.walk(prefix, rules, unlisted, self._list_folder):
                old_files.discard(path)
                self._note_file(path)
            self.unlisted.update(unlisted)
        for path in old_files:
            self._drop_file(path)
        if self._watcher is not None:
            for gone in old_folders.difference(self._folders):
                for role in (_FOLDER, *_RULE_PATHS):
                    self._watcher.remove((role, gone))

    def _forget(self, prefix: str) -> tuple[set[str], set[str]]:
        """Drop the listings from a folder down, and return the folders and files they held."""
        folders, files, pending = {prefix or "./"}, set(), [prefix]
        while pending:
            folder = self._folders.pop(pending.pop(), None)
            for child in folder.children if folder else ():
                if child[-1] == "/":
                    folders.add(child)
                    pending.append(child)
                else:
                    files.add(child)
        return folders, files

    def _list_folder(self, prefix: str, inherited: Rules) -> tuple[Rules, list[str]]:
        # Each watch is set before the reading that it protects, so no change falls in between.
        self._checkpoint()
        base = self._tree.root + prefix
        self._watch(base, _FOLDER, prefix)
        if self._watcher is not None:
            for role in reversed(_RULE_PATHS):
                if os.access(base + role, os.F_OK):
                    target = os.path.realpath(base + role)
                    if target.startswith(self._tree.root):
                        self._watch(target, role, prefix)
        rules, children = self._tree.list_folder(prefix, inherited)
        self._folders[prefix] = _Folder(rules, set(children))
        return rules, children

    def _note_file(self, path: str) -> None:
        known = self.files.get(path)
        try:
            status = os.lstat(self._tree.root + path)
        except GONE:
            self._drop_file(path)
            return
        except OSError:
            stamp = Stamp(0, None)  # reading it will fail too, and that is reported
        else:
            stamp = _stamp(status)
            if self._watcher is not None:
                if status.st_nlink > 1 or len(self._watcher) < SPARE_WATCHES:
                    self._watch(self._tree.root + path, _FILE, path)
                if status.st_nlink > 1 and (known is None or known.inode != stamp.inode):
                    self._linked.add(status.st_ino)
        if stamp.state is None or known != stamp:
            self.files[path] = stamp
            self._changed.add(path)

    def _watch_other_links(self) -> None:
        """A new hard link raises no event in the folders of the file's older names."""
        for path in [path for path, stamp in self.files.items() if stamp.inode in self._linked]:
            self._note_file(path)
        self._linked.clear()

    def _drop_file(self, path: str) -> None:
        if self.files.pop(path, None):
            self._changed.add(path)
            if self._watcher is not None:
                self._watcher.remove((_FILE, path))

    def _watch(self, target: str, role: str, path: str) -> None:
        if self._watcher is not None:
            try:
                self._watcher.add(target, (role, path), moves_only=role == _ABOVE)
            except OSError as error:
                _announce_polling(error)
                self.close()

    def _status(self, path: str) -> os.stat_result | None:
        try:
            return os.lstat(self._tree.root + path)
        except OSError:
            return None


def _parent(path: str) -> str:
    return path[: path.rfind("/") + 1]


def _stamp(status: os.stat_result) -> Stamp:
    # ctime cannot be set back. But it moves in ticks, and two writes can share one.
    changed = status.st_ctime_ns
    tick = _CLOCK_TICK_NS if changed % _SECOND_NS else 2 * _SECOND_NS
    settled = abs(time.time_ns() - changed) > tick
    state = hash((changed, status.st_mtime_ns, status.st_size))
    return Stamp(status.st_ino, state if settled else None)
