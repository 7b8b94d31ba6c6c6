"""The few questions that the harness asks of git."""

from pathlib import Path

from lctx_harness.errors import UsageError
from lctx_harness.programs import output_of


class UnknownRevision(UsageError):
    """git knows no commit by this name."""


def run(repo: Path, *args: str, env: dict[str, str] | None = None) -> str:
    command = ["git", "-c", "log.showSignature=false", *args]
    return output_of(command, f"run `git {args[0]}` in {repo}", repo, env).rstrip("\n")


def top(start: Path) -> Path:
    try:
        return Path(run(start, "rev-parse", "--show-toplevel"))
    except UsageError as error:
        raise UsageError(f"{error}\nRun this inside the git repository of the server.") from None


def is_shallow(repo: Path) -> bool:
    return run(repo, "rev-parse", "--is-shallow-repository") == "true"


def resolve(repo: Path, revision: str) -> str:
    command = ["git", "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}"]
    return output_of(command, f"find the revision '{revision}'", cwd=repo).strip()


def commit(repo: Path, revision: str) -> str:
    try:
        return resolve(repo, revision)
    except UsageError:
        advice = "git fetch --unshallow --tags" if is_shallow(repo) else "git log --oneline"
        raise UnknownRevision(f"{repo} has no revision {revision!r}. Try `{advice}`.") from None


def commits(repo: Path, revision_or_range: str) -> list[str]:
    """One revision, or the first-parent commits of A..B, oldest first."""
    start, dots, end = revision_or_range.partition("..")
    if not dots:
        return [commit(repo, revision_or_range)]
    span = f"{commit(repo, start or 'HEAD')}..{commit(repo, end or 'HEAD')}"
    return run(repo, "rev-list", "--first-parent", "--reverse", span, "--").split()


def tags(repo: Path) -> dict[str, str]:
    """commit -> one of its tags, oldest commit first."""
    fields = "%(refname:lstrip=2) %(objectname) %(*objectname)"
    listed = run(repo, "for-each-ref", f"--format={fields}", "refs/tags").splitlines()
    tag_of = {words[-1]: words[0] for words in map(str.split, listed)}
    if not tag_of:
        return {}
    order = run(repo, "rev-list", "--date-order", "--reverse", "--tags").split()
    return {each: tag_of[each] for each in order if each in tag_of}
