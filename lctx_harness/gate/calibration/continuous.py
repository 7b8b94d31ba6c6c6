"""`asv continuous` as the judge of the calibration's changes, for comparison with the gate.

Each side of a change is a commit, in a throwaway repository, of the subject that it describes.
The benchmarks are the suite's own, narrowed to the gate's rows: p50, tokens and misses of three
queries on the default path. asv keeps all its defaults, among them a factor of 1.1.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lctx_harness.corpora.catalogue import open_corpus
from lctx_harness.errors import SubjectFailure
from lctx_harness.gate.calibration.trials import CORPUS, Change, Judge
from lctx_harness.history import scaffold
from lctx_harness.measure.latency import measure
from lctx_harness.measure.workload import Settings
from lctx_harness.records import Record
from lctx_harness.records.rows import TrialRow
from lctx_harness.repo import git
from lctx_harness.scratch import scratch_folder
from lctx_harness.subjects.subject import Subject

_SUBJECT = "subject.json"
_BENCHMARKS = f"""\
from lctx_harness.history import classes


class Calibration(classes.Search):
    corpus = "{CORPUS}"
    params = [["default"], classes.QUERIES]

    def setup_cache(self):
        from {__name__} import measure_commit

        return measure_commit()
"""
# The benchmark that should notice each fault.
_WITNESS = {"slower": "track_p50", "token": "track_tokens", "lost": "track_parity_misses"}


def measure_commit() -> Record:
    """Runs in asv's process, on the commit that it has checked out."""
    saved = json.loads(Path(os.environ["ASV_BUILD_DIR"], _SUBJECT).read_text())
    subject = Subject.model_validate(saved["subject"]).placed(**saved["places"])
    corpus = open_corpus(CORPUS)
    return measure([subject], corpus, corpus.queries, Settings(walk=False))


@contextmanager
def asv_judge() -> Iterator[Judge]:
    with scratch_folder() as repo:
        (repo / "asv.conf.json").write_text(json.dumps(scaffold.configuration("change", [], {})))
        (repo / scaffold.BENCHMARKS).mkdir()
        (repo / scaffold.BENCHMARKS / "__init__.py").touch()
        (repo / scaffold.BENCHMARKS / "search.py").write_text(_BENCHMARKS)
        git.run_isolated(repo, "init")
        yield lambda change: _judge(repo, change)


def _judge(repo: Path, change: Change) -> TrialRow:
    commits = [_commit(repo, side) for side in (change.base, change.new)]
    chosen = "|".join(_WITNESS.values())
    command = [sys.executable, "-m", "asv", "continuous", "-e", "--bench", chosen, *commits]
    done = subprocess.run(
        command, cwd=repo, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    if change.scenario == "lost" and done.returncode and "parity miss" in done.stdout:
        # The suite fails the row, and then asv stops before it compares anything.
        return TrialRow(scenario="lost", verdict="failed", caught=True, exit_code=done.returncode)
    if "SIGNIFICANTLY" not in done.stdout:
        said = "\n".join((done.stdout + done.stderr).splitlines()[-12:])
        raise SubjectFailure(f"asv continuous came to no conclusion. It said:\n{said}")
    worse = [line for line in done.stdout.splitlines() if line.startswith("| +")]
    witness = f"{_WITNESS.get(change.scenario)}('default', '{change.query}')"
    caught = any(witness in line for line in worse) if change.query else None
    row = TrialRow(scenario=change.scenario, caught=caught, exit_code=done.returncode)
    row.verdict, row.flagged = "regression" if worse else "pass", worse
    return row


def _commit(repo: Path, subject: Subject) -> str:
    fields = subject.model_dump(by_alias=True, exclude_defaults=True)
    (repo / _SUBJECT).write_text(json.dumps({"subject": fields, "places": dict(subject.places)}))
    git.run_isolated(repo, "add", _SUBJECT)
    git.run_isolated(repo, "commit", "--allow-empty", "--message", subject.name)
    return git.run_isolated(repo, "rev-parse", "HEAD")
