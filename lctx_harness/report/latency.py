"""A `run` record as Markdown."""

from collections.abc import Iterator

from lctx_harness.records import Record, Row
from lctx_harness.report.markdown import NOT_MEASURED, escape, number, table, verbatim

_TITLES = {"walk": "Walk path (legacy)", "index": "Resident index", "default": "Default path"}


def render(record: Record) -> str:
    corpora = dict.fromkeys(row["corpus"] for row in record.rows)
    blocks = [block for corpus in corpora for block in _corpus(record, corpus)]
    if any(row["status"] == "ok" for row in record.rows):
        blocks.append(_footnote(record))
    blocks += reasons(record.rows, ("subject", "corpus", "path", "query"))
    return "\n\n".join(blocks)


def reasons(rows: list[Row], keys: tuple[str, ...]) -> list[str]:
    """Why rows have no figures. Rows with the same reason are listed over it once."""
    blocks = []
    for status in ("skipped", "failed"):
        by_reason: dict[str, list[str]] = {}
        for row in rows:
            if row["status"] == status:
                label = " / ".join(str(row[key]) for key in keys)
                by_reason.setdefault(str(row.get("reason")), []).append(label)
        if by_reason:
            blocks.append(f"## {status.capitalize()} rows")
        for reason, labels in by_reason.items():
            blocks += [escape("; ".join(labels)) + ":", verbatim(reason)]
    return blocks


def _corpus(record: Record, corpus: str) -> Iterator[str]:
    rows = [row for row in record.rows if row["corpus"] == corpus]
    walk_p50 = {(row["subject"], row["query"]): _p50(row) for row in rows if row["path"] == "walk"}
    queries = list(dict.fromkeys(row["query"] for row in rows))
    yield f"## {escape(corpus)}"
    for path, title in _TITLES.items():
        block = [row for row in rows if row["path"] == path]
        block.sort(key=lambda row: queries.index(row["query"]))
        if block:
            header = [
                "subject",
                "query",
                "p50 ms",
                "p95 ms",
                "p99 ms",
                "tokens",
                "Jaccard",
                "lines",
            ]
            cells = [_cells(row) for row in block]
            if path == "index":
                header.append("speed-up")
                for row, line in zip(block, cells, strict=True):
                    walk, index = walk_p50.get((row["subject"], row["query"])), _p50(row)
                    line.append(f"{number(walk / index)}x" if walk and index else NOT_MEASURED)
            yield f"### {title}\n\n{table(header, cells)}"
    servers = [server for server in record.servers if server.get("corpus") == corpus]
    if servers:
        yield f"### Servers\n\n{_servers(servers)}"


def _p50(row: Row) -> float | None:
    return float(row["p50_ms"]) if row["status"] == "ok" else None


def _cells(row: Row) -> list[str]:
    ok = row["status"] == "ok"
    figures = [number(row[key] if ok else None) for key in ("p50_ms", "p95_ms", "p99_ms", "tokens")]
    jaccard = row.get("jaccard")
    return [
        row["subject"],
        row["query"] if ok else f"{row['query']} ({row['status']})",
        *figures,
        NOT_MEASURED if jaccard is None else f"{int(jaccard * 1000) / 1000:.3f}",
        number(None if jaccard is None else row.get("lines_compared")),
    ]


def _servers(servers: list[Row]) -> str:
    columns = {
        "start-up ms": "startup_ms",
        "index build ms": "build_ms",
        "peak memory MB": "peak_memory_mb",
        "schema tokens": "schema_tokens",
        "instruction tokens": "instruction_tokens",
    }
    return table(
        ["subject", "path", *columns],
        [
            [
                server["subject"],
                server["path"],
                *(number(server.get(key)) for key in columns.values()),
            ]
            for server in servers
        ],
    )


def _footnote(record: Record) -> str:
    timed = [row for row in record.rows if row["status"] == "ok"]
    counts = sorted({len(row.get("samples_ms") or ()) for row in timed})
    samples = str(counts[0]) if len(counts) == 1 else f"{counts[0]} to {counts[-1]}"
    notes = [
        "Jaccard is the worst agreement with the oracle or the other path, over that many lines."
    ]
    if counts[0] < 200:
        notes.append(f"A row has {samples} samples, so its p99 is about the maximum.")
    if any(row.get("first_call") for row in timed):
        notes.append("A class's row times each of its queries once; its tokens are their mean.")
    for server in record.servers:
        notes += [f"{server['subject']}: {each}" for each in server.get("notes") or ()]
        if server.get("answer_cache") == "inconclusive":
            notes.append(f"{server['subject']}: the probe for an answer cache was inconclusive.")
    return "\n".join(f"- {escape(each)}" for each in dict.fromkeys(notes))
