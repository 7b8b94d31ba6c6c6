"""Writing to disk so that an interruption never leaves half a result: files and the cache."""

import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import filelock
import platformdirs

from lctx_harness.errors import UsageError


def cache_dir() -> Path:
    """Outside any repository: under an ignored folder, some searchers would see nothing."""
    chosen = os.environ.get("LCTX_BENCH_CACHE")
    return Path(chosen).absolute() if chosen else platformdirs.user_cache_path("lctx-bench")


def cached(key: str, fill: Callable[[Path], None]) -> Path:
    """The cache folder `key`, filled on first use.

    It is filled in place, since a virtual environment cannot be moved, and counts only once its
    marker is there.
    """
    folder = cache_dir() / key
    marker = folder / ".complete"
    if marker.exists():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(f"{folder}.lock"):
            if not marker.exists():
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                try:
                    fill(folder)
                except BaseException:
                    shutil.rmtree(folder, ignore_errors=True)
                    raise
                marker.touch()
    except OSError as error:
        raise UsageError(
            f"Cannot fill the cache at {folder}: {error}. "
            "Free some space, or set LCTX_BENCH_CACHE to a folder that you can write."
        ) from None
    return folder


def check_writable(path: Path) -> None:
    """Refuse a hopeless output path before the measuring, not after it."""
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if path.is_dir():
        raise UsageError(f"Cannot write {path}: it is a folder. Name a file.")
    if not folder.is_dir() or not os.access(path if path.exists() else folder, os.W_OK):
        raise UsageError(f"Cannot write {path}: it is not a writable place. Choose another.")


def write_atomically(path: Path, text: str) -> None:
    data = text.encode("utf-8", "backslashreplace")
    try:
        if path.exists() and not path.is_file():  # /dev/stdout or a pipe: never replace it
            path.write_bytes(data)
            return
        path = path.resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".writing-") as scratch:
            draft = Path(scratch, path.name)
            draft.write_bytes(data)
            draft.replace(path)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None
