"""What the plugin changes in every asv command."""

import functools
from typing import Any

from asv.benchmarks import Benchmarks
from asv.commands import compare

from lctx_harness.history.asv import environments, every_point, machine, notes, patches, publishing

__all__ = ["environments", "setup"]  # asv finds the environment types as subclasses

PLUGIN = ".lctx_harness.history.plugin"
DEFAULT_BENCHMARKS = r"^(?!full\.)"


@functools.cache
def setup() -> None:
    machine.register()
    notes.register()
    every_point.register()
    patches.wrap(compare, "_is_result_better", _unless_taken_once)
    publishing.register()
    patches.wrap(Benchmarks, "discover", _discover_default)


def _discover_default(discover: Any, *args: Any, regex: Any = None, **options: Any) -> Any:
    """Without `-b`, leave out benchmarks/full.py.

    Hiding it from discovery instead would drop its stored points from the site.
    """
    benchmarks = discover(*args, regex=regex or DEFAULT_BENCHMARKS, **options)
    for benchmark in benchmarks.values():
        # asv would run an inherited `setup_cache` once for all subclasses, whatever their corpus.
        if (key := benchmark.get("setup_cache_key") or "").startswith("history."):
            benchmark["setup_cache_key"] = f"{key}:{benchmark['version']}"
    return benchmarks


def _unless_taken_once(is_better: Any, *args: Any, **options: Any) -> bool:
    """asv judges a single sample by its ratio alone, which flags a drifting machine."""
    _, _, first, second, *_ = args
    once = any(side and side[0] and side[0].get("repeat") == 1 for side in (first, second))
    return not once and bool(is_better(*args, **options))
