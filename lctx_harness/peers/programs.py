"""The command-line peers, ripgrep and csearch, stopped at as many hits as a server gives."""

import os
import re
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from lctx_harness.errors import SubjectFailure, Unavailable
from lctx_harness.measure.oracle import Hit
from lctx_harness.programs import output_of

_RIPGREP_FLAGS = (
    *("--no-config", "--crlf", "--hidden", "--no-require-git", "--no-ignore-parent"),
    *("--no-ignore-global", "--glob=!.git", "--with-filename", "--line-number", "--null"),
    "--no-heading",
)
_RIPGREP_HIT = re.compile(rb"(?:\./)?([^\0]+)\0(\d+):")


class Asked(NamedTuple):
    elapsed_ms: float
    hits: frozenset[Hit]


@dataclass(frozen=True)
class Ripgrep:
    root: Path
    timeout: float
    flags: tuple[str, ...] = ()

    def ask(self, pattern: str, limit: int) -> Asked:
        # Without these two it would finish a large file, or fill a buffer, before its first hit.
        prompt = ("--line-buffered", f"--max-count={limit}")
        return self._run([*self.flags, *prompt, "-e", pattern, "."], limit)

    def in_files(self, pattern: str, files: Sequence[str]) -> frozenset[Hit]:
        return self._run(["-e", pattern, "--", *files], None).hits

    def _run(self, arguments: list[str], limit: int | None) -> Asked:
        command = ["rg", *_RIPGREP_FLAGS, *arguments]
        return _first_hits(command, self.root, None, _RIPGREP_HIT, limit, self.timeout)


class Csearch:
    """Builds its index with `cindex`. Raises Unavailable where the two are not installed."""

    def __init__(self, root: Path, timeout: float) -> None:
        if not (shutil.which("cindex") and shutil.which("csearch")):
            raise Unavailable("csearch and cindex are not on PATH. Install Debian's codesearch.")
        self._root, self._timeout = root, timeout
        beside = str(root.parent)
        self._env = {**os.environ, "CSEARCHINDEX": f"{beside}/csearchindex", "TMPDIR": beside}
        self._hit = re.compile(re.escape(os.fsencode(root)) + rb"/(.+?):(\d+):")
        started = time.perf_counter()
        output_of(["cindex", root], "build csearch's index", env=self._env)
        self.build_ms = (time.perf_counter() - started) * 1e3

    def ask(self, pattern: str, limit: int) -> Asked:
        command = ["csearch", "-n", "--", pattern]
        return _first_hits(command, self._root, self._env, self._hit, limit, self._timeout)


def _first_hits(
    command: list[str],
    root: Path,
    env: dict[str, str] | None,
    hit: re.Pattern[bytes],
    limit: int | None,
    timeout: float,
) -> Asked:
    """The clock runs from the start of the process to its last wanted hit, or its end of output."""
    program = shutil.which(command[0])
    found: list[re.Match[bytes]] = []
    running: list[subprocess.Popen[bytes]] = []
    alarm = threading.Timer(timeout, lambda: running[0].kill())
    alarm.daemon = True
    alarm.start()
    with tempfile.TemporaryFile() as said:
        started = time.perf_counter()
        with subprocess.Popen(
            command,
            executable=program,
            cwd=root,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=said,
        ) as process:
            running.append(process)
            assert process.stdout
            try:
                for line in process.stdout:
                    if match := hit.match(line):
                        found.append(match)
                        if len(found) == limit:
                            break
                elapsed = time.perf_counter() - started
                if len(found) != limit and process.wait() not in (0, 1):
                    said.seek(0)
                    cause = said.read(400).decode(errors="replace").strip()
                    late = f"no answer in {timeout:g} s. Raise --timeout."
                    raise SubjectFailure(f"{command[0]}: {late if elapsed >= timeout else cause}")
            finally:
                alarm.cancel()
                process.kill()
    return Asked(elapsed * 1e3, frozenset((os.fsdecode(m[1]), int(m[2])) for m in found))
