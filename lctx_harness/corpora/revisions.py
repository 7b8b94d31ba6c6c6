"""A git revision as a corpus."""

import os
import re
from pathlib import Path

from lctx_harness.corpora.archives import unpack
from lctx_harness.errors import Unavailable
from lctx_harness.programs import output_of


def project_repository() -> Path:
    """The repository being measured: asv's, else the one that holds this harness, else ours."""
    if configured := os.environ.get("ASV_CONF_DIR"):
        return Path(configured)
    checkout = Path(__file__).parents[2]
    return checkout if (checkout / ".git").exists() else Path.cwd()


def first_commit_of_phase(repository: Path, phase: int) -> str:
    log = output_of(
        ["git", "log", "--reverse", "--format=%H %(trailers:key=Phase,valueonly,separator=%x20)"],
        "find the corpus 'self', which needs a clone of lctx-bench",
        cwd=repository,
    )
    if found := re.search(rf"^(\w+) {phase}$", log, re.MULTILINE):
        return found[1]
    raise Unavailable(
        f"The corpus 'self' is the first commit with the trailer 'Phase: {phase}', and this "
        "repository has none. In a shallow clone, run `git fetch --unshallow`."
    )


def resolve(repository: Path, revision: str) -> str:
    command = ["git", "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}"]
    return output_of(command, f"find the revision '{revision}'", cwd=repository).strip()


def fetch_commit(url: str, commit: str, scratch: Path) -> Path:
    """A new repository that holds just this commit of `url`."""
    quiet = {**os.environ, "GIT_TERMINAL_PROMPT": "0"}
    output_of(["git", "init", "--quiet", "--bare", "fetched.git"], "start git", cwd=scratch)
    repository = scratch / "fetched.git"
    output_of(["git", "fetch", "--depth=1", url, commit], f"fetch {url}", repository, quiet)
    return repository


def export(repository: Path, commit: str, folder: str, target: Path, scratch: Path) -> None:
    file = scratch / "tree.tar"
    same_everywhere = ["-c", "core.autocrlf=false", "-c", "core.eol=lf"]
    command = ["git", *same_everywhere, "archive", f"--output={file}", commit, folder or "."]
    purpose = f"read commit {commit[:12]}"
    # From a subfolder, git would archive that folder alone.
    to_top = output_of(["git", "rev-parse", "--show-cdup"], purpose, cwd=repository).strip()
    output_of(command, purpose, cwd=repository / to_top)
    unpack(file, target, folder, top_levels=0)
