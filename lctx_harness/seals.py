"""The seal of a cache entry: what each of its files held when the entry was made.

A file whose size and times are as they were is taken on trust, since any write changes its ctime.
Any other is hashed, so a cache that was copied or restored still counts.
"""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

SEAL = ".seal"
COMPLETE = ".complete"


def seal(folder: Path) -> None:
    sealed = {name: [_stamp(found), _content(found)] for name, found in _files(folder)}
    draft = folder / f"{SEAL}.{os.getpid()}"
    draft.write_text(json.dumps(sealed))
    draft.replace(folder / SEAL)


def is_intact(folder: Path, may_grow: bool) -> bool:
    try:
        sealed = json.loads((folder / SEAL).read_text())
        files = dict(_files(folder))
        if not (
            sealed.keys() <= files.keys() if may_grow and sealed else sealed.keys() == files.keys()
        ):
            return False
        touched = [name for name, (stamp, _) in sealed.items() if _stamp(files[name]) != stamp]
        if any(_content(files[name]) != sealed[name][1] for name in touched):
            return False
    except (OSError, ValueError, TypeError, AttributeError):
        return False
    if touched and not may_grow:
        with suppress(OSError):  # read-only: then they are hashed again next time
            seal(folder)
    return True


def _files(folder: Path | str, prefix: str = "") -> Iterator[tuple[str, os.DirEntry[str]]]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                if entry.name != "__pycache__":
                    yield from _files(entry.path, f"{prefix}{entry.name}/")
            elif prefix or not entry.name.startswith((SEAL, COMPLETE)):
                yield prefix + entry.name, entry


def _stamp(file: os.DirEntry[str]) -> list[int]:
    found = file.stat(follow_symlinks=False)
    return [found.st_size, found.st_mtime_ns, found.st_ctime_ns]


def _content(file: os.DirEntry[str]) -> str:
    if not file.is_file(follow_symlinks=False):
        return os.readlink(file) if file.is_symlink() else ""
    with open(file, "rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()[:16]
