"""Turns a subject's commands into processes: its build command, and then its server."""

import os
import select
import sys
import time
from pathlib import Path

from lctx_harness.errors import SubjectFailure
from lctx_harness.subjects.process import STDERR_TAIL_BYTES, ServerProcess, throwaway_environment
from lctx_harness.subjects.subject import Build, Subject, fill
from lctx_harness.terminal import note

_POLL_SECONDS = 0.002
_NOTE_EVERY_SECONDS = 15


class Launcher:
    """Whatever it starts works in `root`, and has `home` for its home."""

    def __init__(self, subject: Subject, root: Path, home: Path, walk: bool, parity: bool) -> None:
        self._subject, self._root = subject, root
        self.places = {
            "python": sys.executable,
            "version": subject.version,
            **subject.places,
            "corpus": str(root),
            "home": str(home),
        }
        self._command, env = subject.command, dict(subject.env)
        for variant in (subject.parity if parity else None, subject.walk if walk else None):
            if variant:
                self._command, env = variant.command or self._command, env | variant.env
        self._env = throwaway_environment(home, subject.pass_env) | self._filled(env)
        for name, content in subject.home_files.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_text(fill(content, self.places), encoding="utf-8")

    def start_server(self) -> ServerProcess:
        return self._start(self._command, {})

    def build(self, build: Build) -> float:
        """Run the build command to its end, and give its milliseconds."""
        process = self._start(build.command, build.env)
        try:
            printed = self._output_until_exit(process, build.timeout)
            elapsed_ms = (time.perf_counter_ns() - process.started_ns) / 1e6
            code = process.child.poll()
        finally:
            process.stop()
        if code == 0:
            return elapsed_ms
        if code is None:
            fault = f"did not end within {build.timeout:g} s. Raise `timeout` in [build]"
        else:
            fault = f"was ended by signal {-code}" if code < 0 else f"exited with code {code}"
        said = process.stderr_tail or printed.decode("utf-8", "replace").strip()
        tail = f"\nThe end of its output:\n{said}" if said else ""
        raise SubjectFailure(f"its build command {fault}.{tail}")

    def _output_until_exit(self, process: ServerProcess, timeout: float) -> bytes:
        """The end of its stdout. The pipe's own end says nothing: a daemon may hold it open."""
        child = process.child
        assert child.stdin and child.stdout
        child.stdin.close()  # a question gets no answer, in place of a wait
        readable = select.poll()
        readable.register(child.stdout, select.POLLIN)
        printed, next_note = b"", _NOTE_EVERY_SECONDS
        while (seconds := (time.perf_counter_ns() - process.started_ns) / 1e9) < timeout:
            ended = child.poll() is not None
            if readable.poll(1000 * _POLL_SECONDS):
                chunk = os.read(child.stdout.fileno(), 1 << 16)
                printed = (printed + chunk)[-STDERR_TAIL_BYTES:]
                if not chunk:
                    readable.unregister(child.stdout)
            if ended:
                break
            if seconds > next_note:
                note(f"{self._subject.name}: building for {seconds:.0f} s (limit {timeout:g} s)")
                next_note += _NOTE_EVERY_SECONDS
        return printed

    def _start(self, command: list[str], env: dict[str, str]) -> ServerProcess:
        program, *arguments = fill(command, self.places)
        if "/" in program:
            program = str(Path(self.places.get("here", "."), program))
        here = Path(self.places.get("here", self._root))
        for word in arguments:
            if os.path.isfile(here / word) and not os.path.exists(self._root / word):
                raise SubjectFailure(
                    f"the server starts inside the corpus, where there is no '{word}'. "
                    f'In `command`, write "{{here}}/{word}".'
                )
        whole_env = self._env | self._filled(env)
        return ServerProcess([program, *arguments], self._root, whole_env, self._subject.isolate)

    def _filled(self, env: dict[str, str]) -> dict[str, str]:
        return {name: fill(value, self.places) for name, value in env.items()}
