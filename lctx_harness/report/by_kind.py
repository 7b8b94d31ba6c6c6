"""Any saved record as Markdown, by the command that made it."""

from lctx_harness.errors import UsageError
from lctx_harness.records import Record
from lctx_harness.report import calibration, evaluation, gate, latency, peers, scorecard
from lctx_harness.report.markdown import escape

_RENDERERS = {
    "run": latency.render,
    "check": scorecard.render,
    "eval": evaluation.render,
    "gate": gate.render,
    "calibrate": calibration.render,
    "peers": peers.render,
}


def render(record: Record) -> str:
    if record.kind not in _RENDERERS:
        raise UsageError(f"A record of the kind '{record.kind}' is not known. Upgrade lctx-bench.")
    return f"{_RENDERERS[record.kind](record)}\n\n{_origin(record)}".strip()


def transcripts(record: Record, task: str | None = None) -> str:
    return evaluation.render_transcripts(record, task) if record.kind == "eval" else ""


def _origin(record: Record) -> str:
    machine, date = record.provenance.machine, record.provenance.date
    if not machine:
        return ""
    cut_short = " It was interrupted, so rows are missing." if record.provenance.interrupted else ""
    return escape(f"Measured {date} on {machine.cpu}, {machine.cores} cores.{cut_short}")
