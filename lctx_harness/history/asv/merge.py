"""Joins folders of asv results. Each machine keeps its own folder, and so its own series."""

import json
from pathlib import Path
from typing import Any

from lctx_harness.errors import UsageError
from lctx_harness.storage import write_atomically
from lctx_harness.user_files import MEGABYTE, read_json


def merge(sources: list[Path], target: Path) -> None:
    """Add the results under `sources` to `target`. Nothing is written unless all of them fit."""
    files = [file for source in sources for file in _suites(source)]
    suites = [(file, _read(file)) for file in [*target.glob("benchmarks.json"), *files]]
    versions: dict[str, str] = {}
    joined: dict[str, Any] = {}
    for file, suite in suites:
        for name, benchmark in suite.items():
            if name == "version":
                continue
            if versions.setdefault(name, benchmark["version"]) != benchmark["version"]:
                raise UsageError(
                    f"{file.parent} measured {name} with another workload or method than the rest. "
                    "Run every part with the same lctx-bench and ITERS, or move older results away."
                )
        joined |= suite

    merged: dict[Path, Any] = {target / "benchmarks.json": joined}
    for file, _ in suites:
        for part in sorted(file.parent.glob("*/*.json")):
            path = target / part.parent.name / part.name
            new = _read(part)
            old = merged.get(path) or (_read(path) if path.exists() else None)
            if part.name != "machine.json":
                new["results"] = _best(versions, *([old] if old else []), new)
            elif old and old != new:
                raise UsageError(
                    f"Two different machines are both named {part.parent.name} (one in {part}). "
                    "Give each its own LCTX_MACHINE, or set none."
                )
            merged[path] = new
    for path, content in merged.items():
        write_atomically(path, json.dumps(content, sort_keys=True) + "\n")


def _suites(source: Path) -> list[Path]:
    found = sorted(source.rglob("benchmarks.json"))
    if not found:
        raise UsageError(f"{source} holds no asv results. Name a folder with a benchmarks.json.")
    return found


def _read(file: Path) -> dict[str, Any]:
    content = read_json(file, "file of asv results", 64 * MEGABYTE)
    is_results = file.name not in ("benchmarks.json", "machine.json")
    keys = {"version", "results", "result_columns"} if is_results else {"version"}
    if not isinstance(content, dict) or not keys <= content.keys():
        raise UsageError(f"{file} is not a file of asv's. Move it out of the results.")
    return content


def _best(versions: dict[str, str], *files: dict[str, Any]) -> dict[str, Any]:
    """For each benchmark: today's version before another, a success before a failure, the newer."""
    ranked = []
    for file in files:
        for name, row in file["results"].items():
            cells = dict(zip(file["result_columns"], row, strict=False))
            current = cells.get("version") == versions.get(name)
            whole = None not in (cells.get("result") or [None])
            ranked.append(((current, whole, cells.get("started_at", 0)), name, row))
    return {name: row for _, name, row in sorted(ranked, key=lambda each: each[0])}
