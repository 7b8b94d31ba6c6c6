"""An untidy server is measured right; a broken one gets a failed row. All are real children."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("fault", ["logs", "flood", "notify", "ask", "paged", "write", "trickle"])
def test_an_untidy_server_gets_the_same_counts(run_small, fake_subject, fault):
    tidy, untidy = run_small(fake_subject()), run_small(fake_subject(fault))
    assert untidy.code == 0, untidy.out
    for key in ("tokens", "jaccard", "lines_compared"):
        assert [row[key] for row in untidy.rows] == [row[key] for row in tidy.rows]
    assert untidy.servers[0]["tools"] == (2 if fault == "paged" else 1)
    if fault == "trickle":  # the clock stops at the last byte, not the first
        assert min(untidy.rows[0]["samples_ms"]) >= 30


def test_a_huge_reply_is_counted_whole(run_small, fake_subject):
    done = run_small(fake_subject("huge=3000000"), "--query", "absent", "--iters", 1)
    assert done.code == 0 and done.rows[0]["tokens"] > 40_000


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("crash", ["exited with code 1", "panic: index out of range"]),
        ("hang", ["timed out", "deadlocked"]),
        ("refuse", ["no thanks"]),
        ("is_error", ["replied with an error: bad"]),
        ("malformed", ["breaks the MCP specification"]),
    ],
)
def test_a_broken_row_fails_and_the_others_go_on(run_small, fake_subject, fault, said):
    done = run_small(fake_subject(f"{fault}=flushPassiveEffectsRare"), "--timeout", 2)
    assert done.code == 1
    assert [row["status"] for row in done.rows] == ["ok", "failed", "ok"]
    assert all(words in done.by_query["rare"]["reason"] for words in said)


def test_a_server_that_cannot_start_does_not_stop_the_next(bench, fake_subject):
    broken = Path(fake_subject(name="broken"))
    broken.write_text(broken.read_text().replace(sys.executable, "no-such-program"))
    done = bench(
        *("run", "--subject", broken, "--subject", fake_subject()),
        *("--corpus", "synthetic-20", "--iters", 1),
    )
    assert [row["status"] for row in done.rows] == ["failed"] * 3 + ["ok"] * 3
    assert "'no-such-program' is not a program" in done.out


def test_a_wrong_tool_name_lists_the_tools(run_small, fake_subject):
    assert "one of its tools: other, grep" in run_small(fake_subject("paged", tool="find")).out


def test_an_unread_reply_is_shown_beside_the_pattern(run_small, fake_subject):
    hits = r"hits = '^(?P<path>.+?):(?P<line>\d+):'"
    reason = run_small(fake_subject("odd", more=hits)).by_query["rare"]["reason"]
    assert hits in reason and "file_00000.rs @ 34" in reason


def test_no_secret_and_no_real_home_reach_the_server(
    run_small, fake_subject, tmp_path, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    run_small(fake_subject(f"environment={tmp_path}/seen"))
    seen = json.loads((tmp_path / "seen").read_text())
    assert "secret" not in seen.values()
    assert not os.path.exists(seen["HOME"])


def test_the_users_folder_is_unchanged(bench, fake_subject, tmp_path):
    file = tmp_path / "my code" / "a b.py"
    file.parent.mkdir()
    file.write_text("def needle(): pass\n")
    before = file.stat().st_ctime_ns
    done = bench("run", "--subject", fake_subject("write"), "--corpus", file.parent, "--iters", 1)
    assert done.code == 0 and [row["query"] for row in done.rows] == ["common", "rare", "negative"]
    assert (list(file.parent.iterdir()), file.stat().st_ctime_ns) == ([file], before)


def test_a_true_hit_in_the_servers_own_file_costs_tokens_and_is_no_miss(
    bench, fake_subject, tmp_path
):
    (tmp_path / "code").mkdir()
    (tmp_path / "code" / "a.py").write_text("def needle(): pass\n")

    def row(*faults):
        run = ("run", "--corpus", tmp_path / "code", "--query", "needle", "--iters", 1)
        (only,) = bench(*run, "--subject", fake_subject(*faults)).rows
        return only

    tidy, noting = row(), row("notes=needle")
    assert (noting["status"], noting["jaccard"]) == ("ok", 1)
    assert noting["tokens"] > tidy["tokens"]
    assert row("notes=other", "invent=notes.txt")["status"] == "failed"


def test_children_that_ignore_sigterm_are_ended(run_small, fake_subject, tmp_path):
    assert run_small(fake_subject(f"stubborn={tmp_path}/pids")).code == 0
    pids = (tmp_path / "pids").read_text().split()
    assert len(pids) == 8
    eventually(lambda: all(gone(int(pid)) for pid in pids))


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_nothing_outlives_an_interrupted_run(fake_subject, tmp_path, ending):
    mark, pids, scratch = tmp_path / "mark", tmp_path / "pids", tmp_path / "scratch"
    scratch.mkdir()
    subject = fake_subject("hang=handler", f"mark={mark}", f"stubborn={pids}")
    run = subprocess.Popen(
        [sys.executable, "-m", "lctx_harness", "run", "--subject", subject],
        env={**os.environ, "BENCH_FILES": "20", "TMPDIR": str(scratch)},
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    eventually(mark.exists)
    run.send_signal(ending)
    said = run.communicate()[1].decode()
    eventually(lambda: all(gone(int(pid)) for pid in pids.read_text().split()))
    if ending != signal.SIGKILL:
        assert run.returncode == 130 and "Traceback" not in said
        assert not list(scratch.iterdir())


def test_a_script_beside_the_subject_file_gets_a_hint(run_small, fake_subject, tmp_path):
    (tmp_path / "server.py").touch()
    assert 'write "{here}/server.py"' in run_small(fake_subject("server.py")).out
