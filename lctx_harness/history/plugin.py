"""The asv plugin that every asv.conf.json of ours names. asv calls `setup` after importing it."""

import functools
from typing import Any

from asv.benchmarks import Benchmarks

from lctx_harness.history import environments, machine, site

__all__ = ["environments", "setup"]  # asv finds the environment types as subclasses

DEFAULT_BENCHMARKS = r"^(?!full\.)"


@functools.cache
def setup() -> None:
    machine.register()
    site.space_commits_evenly()
    _make_full_opt_in()


def _make_full_opt_in() -> None:
    """Without `-b`, leave out benchmarks/full.py.

    Hiding it from discovery instead would drop its stored points from the site.
    """
    discover = Benchmarks.discover

    def discover_default(*args: Any, regex: Any = None, **kwargs: Any) -> Any:
        return discover(*args, regex=regex or DEFAULT_BENCHMARKS, **kwargs)

    Benchmarks.discover = discover_default
