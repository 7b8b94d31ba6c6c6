"""Ctrl-C at any moment leaves no traceback and no process, and loses no finished row.

INTERRUPTS=50 makes that many tries in all. The suite makes a few.
"""

import json
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest
from harness.history.conftest import CHECKOUT, Repo

from lctx_harness.measure import latency
from lctx_harness.subjects import pipe

TRIES = int(os.environ.get("INTERRUPTS", "4"))
QUERIES = [word for each in ("handler", "Rare", "use", "pub", "fn") for word in ("--query", each)]
TASK = '[[tasks]]\nid = "t{}"\ncorpus = "shop"\nquestion = "List all call sites of `refund`."\n'
EVIDENCE = 'evidence = [{ path = "cart.py", line = 5 }]\n'


def survivors(token):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            here = (*process.environ().values(), process.cwd(), *process.cmdline())
            if process.pid != os.getpid() and any(token in each for each in here):
                found.append(process.cmdline())
    return found


def interrupted(arguments, folder, chance, env=os.environ):
    """Signals the whole group, as a terminal does, soon after some line of progress."""
    lines, delay = chance
    scratch = folder.parent / "scratch"
    scratch.mkdir(exist_ok=True)
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", "lctx_harness", *map(str, arguments)],
        cwd=folder,
        env={**env, "TMPDIR": str(scratch)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    before = "".join(child.stderr.readline() for _ in range(lines))
    time.sleep(delay)
    os.killpg(child.pid, signal.SIGINT)
    said = before + child.stderr.read()
    assert child.wait() in (0, 130) and "Traceback" not in said, said
    assert not survivors(str(scratch)) and not list(scratch.glob("lctx-*"))
    return said


def chances(command, most_lines, longest):
    seeded = random.Random(command)
    return [
        pytest.param((seeded.randint(1, most_lines), seeded.uniform(0, longest)), id=str(number))
        for number in range(-(-TRIES // 4))
    ]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "work" / "shop").mkdir(parents=True)
    (tmp_path / "work/shop/cart.py").write_text("def refund(x):\n    return x\n\n\nrefund(1)\n")
    return tmp_path / "work"


def rows_in(folder):
    file = folder / "record.json"
    return json.loads(file.read_text())["rows"] if file.exists() else []


def finished(said, step):
    """Each step but the last one announced has ended."""
    return max(len(re.findall(step, said)) - 1, 0)


@pytest.mark.parametrize("chance", chances("run", 7, 0.3))
def test_run(folder, fake_subject, chance):
    subject = ("--subject", fake_subject("delay=0.002"), "--corpus", "synthetic-20")
    said = interrupted(["run", *subject, *QUERIES, "--json", "record.json"], folder, chance)
    rows = rows_in(folder)
    assert len(rows) >= finished(said, r"\] timing ")
    assert all(row["status"] == "ok" and len(row["samples_ms"]) == 50 for row in rows)


@pytest.mark.parametrize("chance", chances("eval", 25, 0.1))
def test_eval(folder, fake_subject, chance):
    (folder / "tasks.toml").write_text("".join(TASK.format(n) + EVIDENCE for n in range(30)))
    asked = ("--subject", fake_subject("delay=0.02"), "--tasks", "tasks.toml")
    said = interrupted(["eval", *asked, "--json", "record.json"], folder, chance)
    rows = rows_in(folder)
    assert len(rows) >= finished(said, r"\[eval ") and all(row["passed"] for row in rows)


@pytest.mark.parametrize("chance", chances("gate", 11, 0.4))
def test_gate(folder, fake_subject, chance):
    asked = ("--corpus", "synthetic-3", "--iters", 3, "--margin", "900%", "--json", "record.json")
    said = interrupted(["gate", fake_subject(), fake_subject(), *asked], folder, chance)
    rows = rows_in(folder)
    assert bool(rows) >= bool(finished(said, r"\[pair "))
    assert not [row for row in rows if row["status"] == "failed"]


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    """Three tags of a server that is a shell script."""
    repo = Repo(tmp_path_factory.mktemp("suite"))
    script = (CHECKOUT / "tests/harness/history/server.sh").read_text().replace("@FILTER@", "cat")
    for tag in ("v1", "v2", "v3"):
        repo.commit(tag, {"server.sh": script.replace("@FOOTER@", tag)}, tag=tag)
    repo.lctx("init", "--build", "install server.sh server")
    for name, old, new in [
        ("lctx-bench.toml", "path/to/the/server", "server"),
        ("lctx_benchmarks/search.py", "synthetic-2000", "synthetic-3"),
    ]:
        repo.write({name: (repo.path / name).read_text().replace(old, new)})
    return repo


@pytest.mark.parametrize("chance", chances("history", 2, 3.0))
def test_history(suite, chance):
    shutil.rmtree(suite.path / ".asv", ignore_errors=True)
    said = interrupted(
        ["history", "-b", "Synthetic.*track_(p50|tokens)"], suite.path, chance, suite.env
    )
    stored = [json.loads(x.read_text()) for x in suite.path.glob(".asv/results/*/*-*.json")]
    figures = [[row[0] for row in each["results"].values()] for each in stored]
    assert sum(len(rows) == 2 for rows in figures) >= len(re.findall(r"\[\d/\d\] v", said))
    assert all(row and None not in row for rows in figures for row in rows)


def test_run_keeps_the_finished_queries(run_small, fake_subject, monkeypatch):
    usual = latency.take_turns

    def until_the_last(trials, query, iters):
        if query.name == "negative":
            signal.raise_signal(signal.SIGINT)
        usual(trials, query, iters)

    monkeypatch.setattr(latency, "take_turns", until_the_last)
    done = run_small(fake_subject())
    assert done.code == 130 and done.provenance["interrupted"] and "Interrupted" in done.out
    assert [(row["query"], row["status"]) for row in done.rows] == [
        ("common", "ok"),
        ("rare", "ok"),
    ]


def test_an_interrupt_inside_the_sdk_is_no_failed_row(run_small, fake_subject, monkeypatch):
    usual = pipe.TimedPipe.send

    async def swallowed(self, item):
        if "initialized" in repr(item.message):
            with suppress(KeyboardInterrupt):
                signal.raise_signal(signal.SIGINT)
            await self.aclose()
        await usual(self, item)

    monkeypatch.setattr(pipe.TimedPipe, "send", swallowed)
    done = run_small(fake_subject())
    assert done.code == 130 and not done.rows


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="no device that is always full")
@pytest.mark.parametrize("buffered", ["", "1"])
def test_a_full_disk_on_stdout_is_no_regression(folder, fake_subject, buffered):
    asked = ["--subject", fake_subject(), "--corpus", "synthetic-3", "--json", "record.json"]
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [sys.executable, "-m", "lctx_harness", "run", "--iters", "1", *asked],
            cwd=folder,
            env={**os.environ, "PYTHONUNBUFFERED": buffered},
            stdout=full,
            stderr=subprocess.PIPE,
            text=True,
        )
    assert done.returncode == 2 and "Traceback" not in done.stderr and len(rows_in(folder)) == 3
    assert done.stderr.endswith("No space left on device. Free some space, or send it elsewhere.\n")
