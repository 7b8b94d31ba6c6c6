"""What the plugin changes in every asv command."""

import functools
from typing import Any

from asv.benchmarks import Benchmarks
from asv.plugins.git import Git

from lctx_harness.history.asv import environments, machine, patches, publishing

__all__ = ["environments", "setup"]  # asv finds the environment types as subclasses

PLUGIN = ".lctx_harness.history.plugin"
DEFAULT_BENCHMARKS = r"^(?!full\.)"


@functools.cache
def setup() -> None:
    machine.register()
    patches.wrap(Git, "get_revisions", publishing.number_evenly)
    patches.wrap(Benchmarks, "discover", _discover_default)


def _discover_default(discover: Any, *args: Any, regex: Any = None, **options: Any) -> Any:
    """Without `-b`, leave out benchmarks/full.py.

    Hiding it from discovery instead would drop its stored points from the site.
    """
    return discover(*args, regex=regex or DEFAULT_BENCHMARKS, **options)
