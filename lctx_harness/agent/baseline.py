"""Checks that an evaluation may be compared with a baseline."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lctx_harness.errors import UsageError
from lctx_harness.records import Record
from lctx_harness.records.rows import EvalRow

_REMAKE = (
    "Make a new one with `lctx-bench eval --json FILE` and the same --tasks and --agent on the "
    "old server, or remake the frozen one with `lctx-bench baseline --overwrite`."
)
_MUST_MATCH = {
    "agent": "another agent",
    "policy": "another version of the agents' policy",
    "tasks_digest": "other tasks",
}


def load_baseline(path: Path, yardstick: Mapping[str, Any]) -> Record:
    record = Record.load(path)
    if record.kind != "eval":
        raise UsageError(f"{path} is a record of `{record.kind}`, not of `eval`. {_REMAKE}")
    for key, difference in _MUST_MATCH.items():
        theirs = record.provenance.settings.get(key)
        if theirs != yardstick[key]:
            raise UsageError(
                f"{path} was made with {difference} ({theirs}, and this run has "
                f"{yardstick[key]}), so its figures do not compare. {_REMAKE}"
            )
    if len({row.subject for row in record.rows_of(EvalRow)}) != 1 or record.provenance.interrupted:
        raise UsageError(f"{path} is not a whole run of exactly one subject. {_REMAKE}")
    return record


def check_corpora(path: Path, baseline: Record, new: Record) -> None:
    for name, digest in new.provenance.corpora.items():
        if baseline.provenance.corpora.get(name, digest) != digest:
            raise UsageError(f"The corpus {name} has changed since {path} was made. {_REMAKE}")
