"""Any saved record as Markdown, by the command that made it."""

import importlib

from lctx_harness.errors import UsageError
from lctx_harness.records import Record
from lctx_harness.report.evaluation import render_transcripts
from lctx_harness.report.markdown import escape

_MODULES = {
    "run": "latency",
    "check": "scorecard",
    "eval": "evaluation",
    "gate": "gate",
    "calibrate": "calibration",
    "peers": "peers",
}


def render(record: Record) -> str:
    if record.kind not in _MODULES:
        raise UsageError(f"A record of the kind '{record.kind}' is not known. Upgrade lctx-bench.")
    module = importlib.import_module(f"lctx_harness.report.{_MODULES[record.kind]}")
    return f"{module.render(record)}\n\n{_origin(record)}".strip()


def transcripts(record: Record, task: str | None = None) -> str:
    return render_transcripts(record, task) if record.kind == "eval" else ""


def _origin(record: Record) -> str:
    machine, date = record.provenance.get("machine"), record.provenance.get("date")
    if not machine:
        return ""
    cut_short = (
        " It was interrupted, so rows are missing." if record.provenance.get("interrupted") else ""
    )
    return escape(
        f"Measured {date} on {machine.get('cpu')}, {machine.get('cores')} cores.{cut_short}"
    )
