"""inotify watches, each known by the keys of those who asked for it."""

import contextlib
import errno
import select
from collections.abc import Callable, Hashable
from functools import partial
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)


class Watcher(Generic[Key]):
    """Raises OSError where there is no inotify, or when the kernel has no watches left."""

    def __init__(self) -> None:
        try:
            from inotify_simple import INotify, flags

            self._inotify = INotify(nonblocking=True)
        except (ImportError, AttributeError) as error:
            raise OSError(errno.ENOSYS, "This system has no inotify") from error
        queue = select.poll()
        queue.register(self._inotify, select.POLLIN)
        self.has_events: Callable[[], object] = partial(queue.poll, 0)
        self._moved = flags.MOVE_SELF | flags.MASK_ADD
        self._overflow = int(flags.Q_OVERFLOW)
        self._mask = (
            (flags.MODIFY | flags.ATTRIB | flags.CLOSE_WRITE | flags.CREATE | flags.DELETE)
            | (flags.MOVED_FROM | flags.MOVED_TO | flags.DELETE_SELF | flags.MOVE_SELF)
            | (flags.DONT_FOLLOW | flags.EXCL_UNLINK)
        )
        # The kernel gives one watch to an inode, however many paths lead to it.
        self._keys: dict[int, tuple[Key, ...]] = {}
        self._watches: dict[Key, int] = {}

    def __len__(self) -> int:
        return len(self._keys)

    def close(self) -> None:
        self._inotify.close()

    def add(self, path: str, key: Key, moves_only: bool = False) -> None:
        """Watch what is at `path` now. What is gone or closed to us is left to its folder."""
        try:
            watch = self._inotify.add_watch(path, self._moved if moves_only else self._mask)
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            self.remove(key)
            return
        if self._watches.get(key) != watch:
            self.remove(key)
            self._watches[key] = watch
            self._keys[watch] = (*self._keys.get(watch, ()), key)

    def remove(self, key: Key) -> None:
        watch = self._watches.pop(key, None)
        if watch is None:
            return
        if others := tuple(other for other in self._keys.pop(watch) if other != key):
            self._keys[watch] = others
        else:
            with contextlib.suppress(OSError):  # the kernel drops the watch of a deleted inode
                self._inotify.rm_watch(watch)

    def drain(self) -> set[tuple[Key, str]] | None:
        """The key and entry name of each event so far, or None if the kernel lost some."""
        events = set()
        for watch, mask, _, name in self._inotify.read(timeout=0):
            if mask & self._overflow:
                return None
            for key in self._keys.get(watch, ()):
                events.add((key, name))
        return events
