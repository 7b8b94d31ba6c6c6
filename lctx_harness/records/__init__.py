"""The record: all that a measurement leaves behind, and all that a verdict or report reads."""

import importlib.metadata
import json
import os
import platform
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from lctx_harness.errors import UsageError
from lctx_harness.storage import write_atomically
from lctx_harness.user_files import MEGABYTE, check_format, read_json

FORMAT = 1
MAX_BYTES = 256 * MEGABYTE

Row = dict[str, Any]

_FIGURES = {
    "run": ("p50_ms", "p95_ms", "p99_ms", "tokens", "jaccard"),
    "eval": ("calls", "wall_ms", "tokens", "billed_tokens"),
}
_NAMES = {
    "run": ("subject", "corpus", "query", "path"),
    "eval": ("subject", "task"),
    "check": ("subject", "case"),
}


@dataclass
class Record:
    """`kind` is the command that made it. `servers` holds figures of a process, not a query."""

    kind: str
    rows: list[Row] = field(default_factory=list)
    servers: list[Row] = field(default_factory=list)
    provenance: dict[str, Any] = field(default_factory=dict)

    @property
    def failed(self) -> list[Row]:
        return [row for row in self.rows if row["status"] == "failed"]

    def save(self, path: Path) -> None:
        write_atomically(path, json.dumps({"format": FORMAT, **asdict(self)}, indent=1) + "\n")

    @classmethod
    def load(cls, path: Path) -> "Record":
        document = read_json(path, "record", MAX_BYTES)
        check_format(document, path, FORMAT)
        shapes = {"format": int, "rows": list, "servers": list, "provenance": dict, "kind": str}
        if isinstance(document, dict):
            document = {"servers": [], "provenance": {}, "kind": "", **document}
        if not isinstance(document, dict) or not all(
            isinstance(document.get(key), shape) for key, shape in shapes.items()
        ):
            raise UsageError(f"{path} is not an lctx-bench record. Make one with --json FILE.")
        rows = document["rows"]
        kind = document["kind"] or _kind_of(rows)
        for number, row in enumerate(rows, 1):
            if fault := _fault_in(row, kind):
                raise UsageError(f"{path}, row {number}: {fault}. Measure again with --json FILE.")
        return cls(kind, rows, document["servers"], document["provenance"])


def _kind_of(rows: list[Any]) -> str:
    first = rows[0] if rows and isinstance(rows[0], dict) else {}
    return next((kind for kind, names in _NAMES.items() if first.keys() >= set(names)), "run")


def _fault_in(row: Any, kind: str) -> str | None:
    if not isinstance(row, dict) or row.get("status") not in ("ok", "failed", "skipped"):
        return "'status' must be ok, failed or skipped"
    for name in _NAMES.get(kind, ()):
        if not isinstance(row.get(name), str):
            return f"'{name}' is missing, or is not text"
    for name in _FIGURES.get(kind, ()) if row["status"] == "ok" else ():
        if not isinstance(row.get(name), int | float):
            return f"'{name}' is missing, or is not a number"
    return None


def provenance(settings: Mapping[str, Any], corpora: Mapping[str, str]) -> dict[str, Any]:
    """Where figures come from. `corpora` maps a name to its hash. No host name is kept."""
    return {
        "date": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": {
            "python": platform.python_version(),
            **{name: _version(name) for name in ("lctx-bench", "mcp", "tiktoken")},
        },
        "machine": {
            "system": platform.system(),
            "arch": platform.machine(),
            "cpu": _cpu_model(),
            "cores": os.cpu_count(),
        },
        "corpora": dict(corpora),
        "settings": dict(settings),
    }


def _version(distribution: str) -> str | None:
    try:
        return importlib.metadata.version(distribution)
    except importlib.metadata.PackageNotFoundError:
        return None


def _cpu_model() -> str:
    described = Path("/proc/cpuinfo")
    for line in described.read_text().splitlines() if described.exists() else ():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.processor()
