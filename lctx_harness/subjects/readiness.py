"""Waits until a server's index serves, in the way that its subject file gives."""

import json
import re
import time
from collections.abc import Callable

from lctx_harness.errors import SubjectFailure
from lctx_harness.subjects.replies import Reply
from lctx_harness.subjects.subject import Ready

_IDLE_SECONDS = 0.2
_IDLE_SHARE = 0.15
_IDLE_PROBES = 2


def wait_until_ready(
    ready: Ready, probe: Callable[[], Reply], cpu_seconds: Callable[[], float], timeout: float
) -> float:
    """The seconds that it took."""
    started = time.perf_counter()

    def waited(unmet: str) -> float:
        seconds = time.perf_counter() - started
        if seconds > timeout:
            raise SubjectFailure(
                f"its index did not serve within {timeout:g} s. Raise --timeout, or mend the "
                f"subject's [ready] table: {unmet}"
            )
        return seconds

    while True:
        reply = probe()
        said = f"{reply.text}\n{json.dumps(reply.meta)}"
        if ready.until is None or re.search(ready.until, said, re.MULTILINE):
            break
        seconds = waited(f"no reply matched '{ready.until}'. The last: {reply.excerpt()}")
        time.sleep(max(0.003, seconds / 30))  # polling takes time from the build
    built = time.perf_counter() - started
    # A search may itself start a build, so the server must stay idle after several in a row.
    idle_probes = 0
    while ready.idle and idle_probes < _IDLE_PROBES:
        before = cpu_seconds()
        time.sleep(_IDLE_SECONDS)
        if cpu_seconds() - before > _IDLE_SHARE * _IDLE_SECONDS:
            idle_probes, built = 0, waited("the server never fell idle.")
        else:
            idle_probes += 1
            probe()
    return built
