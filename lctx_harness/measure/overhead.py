"""What the harness adds to a round trip: MCP `ping` through a session and through a bare pipe."""

import os
import statistics
import time

from lctx_harness.corpora.catalogue import open_corpus
from lctx_harness.subjects.session import Session
from lctx_harness.subjects.subject import load_subject

_PING = b'{"jsonrpc":"2.0","id":"bare","method":"ping"}\n'
_TURNS, _CALLS = 40, 50


def _bare_ms(session: Session) -> float:
    child = session.process.child
    assert child.stdin and child.stdout
    requests, replies = child.stdin.fileno(), child.stdout.fileno()
    started = time.perf_counter_ns()
    os.write(requests, _PING)
    while not os.read(replies, 4096).endswith(b"\n"):
        pass
    return (time.perf_counter_ns() - started) / 1e6


def round_trips_ms() -> tuple[float, float]:
    """The medians, bare and through the harness, in turns on one server process."""
    bare, harness = [], []
    with (
        open_corpus("synthetic-20").copy() as root,
        Session(load_subject("engine"), root) as session,
    ):
        for _ in range(_TURNS):
            bare += [_bare_ms(session) for _ in range(_CALLS)]
            harness += [session.ping_ms() for _ in range(_CALLS)]
    return statistics.median(bare), statistics.median(harness)


if __name__ == "__main__":
    print("bare pipe {:.3f} ms, through the harness {:.3f} ms".format(*round_trips_ms()))
