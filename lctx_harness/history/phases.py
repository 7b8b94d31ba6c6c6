"""The epic's phases. Trailers survive every clone and tags do not, so tags are made from them.

`python -m lctx_harness.history.phases` recreates the tags in the current repository.
"""

import sys
from pathlib import Path

from lctx_harness.errors import UsageError
from lctx_harness.history import git

NAMES = {
    0: "An honest walk",
    1: "A resident trigram index",
    2: "Ranked code in one call",
    3: "Symbols and bodies on hits",
    4: "A token diet",
    5: "A symbol and reference graph",
    6: "Large trees and hard patterns",
}

DEEPEN = "This clone is shallow, so it lacks the history. Run `git fetch --unshallow --tags`."


def find(repo: Path) -> dict[int, str]:
    """Each phase's last commit, in the order of the phases. Of two with one number, the later."""
    trailers = "%(trailers:key=Phase,valueonly,unfold,separator=%x20)"
    log = git.run(repo, "log", "--topo-order", "--reverse", f"--format=%H {trailers}", "HEAD", "--")
    found = {
        int(number): commit
        for commit, *numbers in map(str.split, log.splitlines())
        for number in numbers
        if number.isascii() and number.isdigit()
    }
    return dict(sorted(found.items()))


def tag(repo: Path) -> dict[str, str]:
    """Point each tag `phase-N` at its phase. Returns tag -> commit."""
    tags = {f"phase-{number}": commit for number, commit in find(repo).items()}
    if "phase-0" not in tags and git.is_shallow(repo):
        raise UsageError(DEEPEN)
    for name, commit in tags.items():
        git.run(repo, "update-ref", f"refs/tags/{name}", commit)
    return tags


if __name__ == "__main__":
    try:
        print("Tags:", ", ".join(tag(Path.cwd())) or "none, as no commit has a `Phase: N` trailer")
    except UsageError as error:
        # Setting up must still succeed: only the history needs the tags.
        print(f"No phase tags. {error}", file=sys.stderr)
