"""A corpus, its queries, and the throwaway copy that a subject gets."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import psutil

from lctx_harness.corpora.listing import searched_files
from lctx_harness.errors import UsageError
from lctx_harness.terminal import note

MAX_FILES = 1_000_000
MAX_BYTES = 8 << 30

# A server may widen its root to the nearest folder that holds one of these.
_PROJECT_FILES = (".git", "package.json", "pyproject.toml", "Cargo.toml", "go.mod")
# Copies look long settled, as a checkout does: some servers distrust a file written just now.
_SETTLED = 1_600_000_000
_MEMORY = Path("/dev/shm")
_PAGE = 4096


@dataclass(frozen=True)
class Query:
    """One row of a workload: one pattern asked many times, or a class, each asked once."""

    name: str
    patterns: tuple[str, ...]
    first_call: bool = False


@dataclass(frozen=True)
class Corpus:
    """`root` is never handed to a subject, and never written. `digest` hashes the files."""

    name: str
    root: Path
    files: tuple[str, ...]
    digest: str
    queries: tuple[Query, ...] = ()

    @classmethod
    def of_folder(cls, name: str, root: Path) -> "Corpus":
        files = searched_files(root)
        size = sum(os.path.getsize(root / path) for path in files)
        if len(files) > MAX_FILES or size > MAX_BYTES:
            raise UsageError(
                f"{name} has {len(files):,} files and {size >> 20:,} MB to search; the limits are "
                f"{MAX_FILES:,} and {MAX_BYTES >> 20:,} MB. Name a subfolder, or add an .ignore."
            )
        digest = hashlib.sha256()
        readable = []
        for path in files:
            try:
                with open(root / path, "rb") as file:
                    content = hashlib.file_digest(file, "sha256").digest()
            except OSError as error:
                note(f"warning: {path} is left out of {name}: {error.strerror}.")
                continue
            digest.update(os.fsencode(path) + b"\0" + content)
            readable.append(path)
        if not readable:
            raise UsageError(f"{name} has no file to search. Check the path and its ignore files.")
        return cls(name, root, tuple(readable), digest.hexdigest())

    @contextmanager
    def copy(self, files: Sequence[str] | None = None) -> Iterator[Path]:
        """A writable copy of the searched files (or of `files`), gone when the block ends."""
        files = self.files if files is None else files
        with scratch_folder(_memory_folder(self.root, files)) as scratch:
            root = scratch / "corpus"
            try:
                for folder in {"", *map(os.path.dirname, files)}:
                    (root / folder).mkdir(parents=True, exist_ok=True)
                for path in files:
                    copied = shutil.copyfile(f"{self.root}/{path}", f"{root}/{path}")
                    os.utime(copied, (_SETTLED, _SETTLED))
            except OSError as error:
                raise UsageError(
                    f"Cannot copy {self.name}: {error}. Leave the folder alone during a run, "
                    "and check that TMPDIR has room for it."
                ) from None
            yield root


@contextmanager
def scratch_folder(base: Path | None = None) -> Iterator[Path]:
    """A temporary folder with no project file above it."""
    with tempfile.TemporaryDirectory(
        prefix="lctx-", dir=base or _outside_projects(), ignore_cleanup_errors=True
    ) as name:
        yield Path(name).resolve()


def _memory_folder(root: Path, files: Sequence[str]) -> Path | None:
    """Where a copy fits easily in memory: removing django's took 11 s on a disk, and 0.3 s here."""
    if os.environ.get("TMPDIR") or not _is_usable(_MEMORY):
        return None
    try:
        size = sum(os.path.getsize(f"{root}/{path}") + _PAGE for path in files)
    except OSError:
        return None
    room = min(shutil.disk_usage(_MEMORY).free, psutil.virtual_memory().available)
    return _MEMORY if 4 * size < room else None


def _is_usable(base: Path) -> bool:
    above = (folder / name for folder in (base, *base.parents) for name in _PROJECT_FILES)
    return os.access(base, os.W_OK) and not any(map(os.path.exists, above))


@cache
def _outside_projects() -> Path:
    usual = Path(tempfile.gettempdir()).resolve()
    for base in (usual, Path("/tmp"), Path("/var/tmp")):
        if _is_usable(base):
            return base
    note(
        f"warning: {usual} lies in a project, and a server may index that instead of the corpus. "
        "Set TMPDIR to a folder outside any project."
    )
    return usual
