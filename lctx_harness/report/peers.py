"""A `peers` record as Markdown: the speed targets, then the times behind them."""

from lctx_harness.records import Record, Row
from lctx_harness.report.latency import reasons
from lctx_harness.report.markdown import NOT_MEASURED, escape, number, table
from lctx_harness.verdict.speed_targets import corpora_of, targets

_NOTES = """\
- ripgrep and csearch start a process for each query, and their times include that. Like the
  servers, they are stopped at {max_results} hits.
- Every timed answer is checked against ripgrep's. A query on which a peer's hits differ is left
  out for that peer, and on both sides of a ratio against it.
- A class's queries are each timed once, on their first call. Of under 200 samples, the p99 is
  about the maximum."""


def render(record: Record) -> str:
    cells = [
        [
            target.work,
            NOT_MEASURED if target.figure is None else f"{number(target.figure)}{target.unit}",
            f"{target.bound} {target.limit:,g}{target.unit}",
            target.verdict,
        ]
        for target in targets(record)
    ]
    blocks = (
        ["## Targets", table(["work", "measured", "target", "verdict"], cells)] if cells else []
    )
    for corpus in corpora_of(record):
        if rows := [row for row in _timed(record) if row["corpus"] == corpus]:
            blocks += [f"## {escape(corpus)}", _times(rows)]
    if record.servers:
        blocks += ["## Indexes", _indexes(record)]
    blocks.append(_NOTES.format(max_results=record.provenance["settings"]["max_results"]))
    return "\n\n".join(blocks + reasons(record.rows, ("subject", "corpus", "query")))


def _timed(record: Record) -> list[Row]:
    return [row for row in record.rows if row["status"] == "ok"]


def _times(rows: list[Row]) -> str:
    cells = [
        [
            row["query"],
            row["subject"],
            *(number(row[key]) for key in ("p50_ms", "p95_ms", "p99_ms")),
            number(len(row["samples_ms"])),
            number(len(row.get("left_out", ()))),
        ]
        for row in rows
    ]
    return table(["query", "subject", "p50 ms", "p95 ms", "p99 ms", "calls", "left out"], cells)


def _indexes(record: Record) -> str:
    columns = {
        "files": "files",
        "text MB": "text_mb",
        "build ms": "build_ms",
        "peak MB": "peak_memory_mb",
        "first ctx_compose ms": "first_compose_ms",
        "peak MB with it": "compose_memory_mb",
    }
    cells = [
        [server["corpus"], server["subject"], *(number(server.get(k)) for k in columns.values())]
        for server in record.servers
    ]
    return table(["corpus", "subject", *columns], cells)
