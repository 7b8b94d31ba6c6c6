"""Fetches published archives, checks their hash and unpacks them. Nothing in them is run."""

import hashlib
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Literal

from lctx_harness.errors import Unavailable, UsageError
from lctx_harness.programs import output_of
from lctx_harness.user_files import Table

if TYPE_CHECKING:
    from pypi_simple import DistributionPackage


class Archive(Table):
    """A release pinned by hash. `root` is the folder inside it that is the corpus."""

    registry: Literal["pypi", "npm"]
    package: str
    version: str
    sha256: str
    root: str = ""


def fetch(archive: Archive, scratch: Path) -> Path:
    label = f"{archive.package} {archive.version}"
    if archive.registry == "npm":
        spec = f"{archive.package}@{archive.version}"
        pack = ["npm", "pack", "--ignore-scripts", "--loglevel=error", "--", spec]
        output_of(pack, f"fetch {label}", cwd=scratch)
        file = next(scratch.glob("*.tgz"))
    else:
        file = _download_sdist(archive, scratch / "sdist.tar.gz")
    with file.open("rb") as opened:
        found = hashlib.file_digest(opened, "sha256").hexdigest()
    if found != archive.sha256.lower():
        raise UsageError(
            f"{label} has SHA-256 {found}, but {archive.sha256} is pinned. "
            "Check the pin, and the package index that you use."
        )
    return file


def published(package: str) -> "list[DistributionPackage]":
    """The package's files on the index that the user's pip is set to."""
    import pypi_simple
    import requests

    try:
        with pypi_simple.PyPISimple(_pip_index() or pypi_simple.PYPI_SIMPLE_ENDPOINT) as index:
            return index.get_project_page(package, timeout=60).packages
    except (requests.RequestException, pypi_simple.NoSuchProjectError) as error:
        raise Unavailable(
            f"Could not look up {package} on pip's index ({type(error).__name__}). "
            "Check the name, the network and `pip config list`."
        ) from None


def _pip_index() -> str | None:
    if chosen := os.environ.get("PIP_INDEX_URL"):
        return chosen
    listed = subprocess.run(
        [sys.executable, "-m", "pip", "config", "list"], capture_output=True, text=True
    )
    settings = dict(line.partition("=")[::2] for line in listed.stdout.splitlines())
    chosen = settings.get("install.index-url") or settings.get("global.index-url")
    return chosen.strip("'") if chosen else None


def _download_sdist(archive: Archive, target: Path) -> Path:
    import requests

    label = f"{archive.package} {archive.version}"
    for file in published(archive.package):
        if file.version == archive.version and file.filename.endswith(".tar.gz"):
            try:
                with requests.get(file.url, stream=True, timeout=180) as response:
                    response.raise_for_status()
                    with target.open("wb") as out:
                        out.writelines(response.raw.stream(1 << 20, decode_content=False))
            except Exception as error:  # urllib3's errors pass through a raw stream
                raise Unavailable(
                    f"Could not download {label} ({type(error).__name__}). Check the network."
                ) from None
            return target
    raise Unavailable(f"pip's index has no source archive of {label}. Check the version.")


def unpack(file: Path, target: Path, folder: str = "", top_levels: int = 1) -> None:
    """Unpack the regular files under `folder`, after dropping `top_levels` leading folders."""
    prefix = PurePosixPath(folder).parts
    target.mkdir(exist_ok=True)
    with tarfile.open(file, "r|*") as archive:
        for member in archive:
            parts = PurePosixPath(member.name.lstrip("/")).parts[top_levels:]
            inside = parts[len(prefix) :]
            if not member.isfile() or parts[: len(prefix)] != prefix or ".." in parts or not inside:
                continue
            path = target.joinpath(*inside)
            path.parent.mkdir(parents=True, exist_ok=True)
            source = archive.extractfile(member)
            assert source is not None
            with path.open("wb") as out:
                shutil.copyfileobj(source, out)
