"""Gives two servers the same core, so that neither is favoured by where it happens to run.

With every core busy, this halves the spread of the log ratio between identical engine processes,
from 0.10 to 0.05. Binding the harness as well, to that core or another, gained no more.
"""

import os
import random
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

import psutil


@contextmanager
def on_one_core(pids: Sequence[int], with_caller: bool = False) -> Iterator[None]:
    """Binds the main thread of each process and of its descendants. Only Linux can."""
    with ExitStack() as stack:
        if sys.platform == "linux":
            core = random.choice(sorted(os.sched_getaffinity(0)))
            if with_caller:  # then no core has to wake, which an anchor could not cancel
                stack.callback(os.sched_setaffinity, 0, os.sched_getaffinity(0))
                os.sched_setaffinity(0, {core})
            for pid in pids:
                with suppress(psutil.Error):  # a server that has died fails its next call
                    server = psutil.Process(pid)
                    for process in (server, *server.children(recursive=True)):
                        stack.callback(_release, process, process.cpu_affinity())
                        process.cpu_affinity([core])
        yield


def _release(process: psutil.Process, cores: list[int] | None) -> None:
    with suppress(psutil.Error):
        process.cpu_affinity(cores)
