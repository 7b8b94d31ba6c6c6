"""Ends a server's processes even if the harness is killed outright, as by asv's time-out.

Run as a script, once for each harness process, it waits for its stdin to close and then kills
whatever carries the harness's mark in its environment.
"""

import contextlib
import os
import subprocess
import sys
from collections.abc import Callable
from functools import cache

import psutil

MARK = "LCTX_BENCH_OWNER"


def marked(matches: Callable[[str], bool]) -> list[psutil.Process]:
    """Also finds daemons that left the process group and the family."""
    found = []
    for pid in psutil.pids():
        with contextlib.suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if matches(process.environ().get(MARK, "")):
                found.append(process)
    return found


def kill(processes: list[psutil.Process]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.kill()


def new_mark() -> str:
    """The value of MARK for one more server."""
    return f"{_watched(os.getpid())[0]}{os.urandom(4).hex()}"


@cache
def _watched(pid: int) -> "tuple[str, subprocess.Popen[bytes]]":
    prefix = f"{pid}-{os.urandom(4).hex()}-"
    # The shell does the waiting, so that no interpreter starts up beside a timed server.
    script = 'read _; exec "$0" -P "$1" "$2"'
    return prefix, subprocess.Popen(
        ["sh", "-c", script, sys.executable, __file__, prefix],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        start_new_session=True,
    )


if __name__ == "__main__":
    kill(marked(lambda mark: mark.startswith(sys.argv[1])))
