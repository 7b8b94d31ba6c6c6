"""Deterministic Rust-like trees. Any change here changes the workload: raise VERSION."""

from pathlib import Path

from lctx_harness.corpora.corpus import Query

VERSION = 1
MAX_FILES = 200_000
FOLDERS = 20
RARE_EVERY = 500

QUERIES = (
    Query("common", ("handler",)),
    Query("rare", ("flushPassiveEffectsRare",)),
    Query("negative", ("xyzzy_nonexistent",)),
)

_VERBS = ("load", "store", "parse", "route", "merge", "audit", "retry", "close", "queue", "trace")
_NOUNS = ("order", "ticket", "invoice", "session", "report", "account", "parcel")


def write_tree(root: Path, files: int) -> None:
    for number in range(files):
        # The second term walks the rare files through the folders: 500 is a multiple of 20.
        folder = root / "src" / f"module_{(number + 7 * (number // RARE_EVERY)) % FOLDERS:02}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"file_{number:05}.rs").write_bytes(_source(number).encode())


def _source(number: int) -> str:
    noun = _NOUNS[number % len(_NOUNS)]
    lines = [
        f"//! The {noun} handlers of unit {number}.",
        "use crate::runtime::{Context, Outcome};",
        "",
    ]
    for step in range(30):
        verb = _VERBS[(number + step) % len(_VERBS)]
        lines.append(
            f"pub fn handler_{number}_{step}(cx: &Context) -> Outcome "
            f"{{ cx.{verb}_{noun}({(number * 31 + step * 17) % 997}) }}"
        )
    if number % RARE_EVERY == 0:
        lines.append("pub fn flushPassiveEffectsRare(cx: &Context) { cx.drain_pending_effects() }")
    else:
        lines.append(f"pub const UNIT_{number}: u32 = {number};")
    return "\n".join(lines) + "\n"
