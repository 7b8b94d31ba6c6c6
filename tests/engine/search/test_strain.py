import errno
import os
import subprocess
import sys
import threading

import inotify_simple
import psutil
import pytest
from engine.reference import places, ready, ripgrep, write

from lctx_engine import Engine, EngineError
from lctx_engine.files import text
from lctx_engine.mcp import replies
from lctx_engine.search import index, machine


def test_a_branch_switch_that_changes_thousands_of_files(tmp_path, monkeypatch):
    def git(*arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        subprocess.run(
            ["git", *identity, *arguments], cwd=tmp_path, check=True, capture_output=True
        )

    monkeypatch.setattr(index, "SEGMENT_BYTES", 4000)
    git("init", "-b", "first")
    for branch, numbers in (("first", range(2000)), ("second", range(500, 2500))):
        git("checkout", "-B", branch)
        git("rm", "-rq", "--ignore-unmatch", ".")
        write(tmp_path, {f"{n // 100}/{n}": f"x\n{branch} side\n" for n in numbers})
        git("add", ".")
        git("commit", "-m", branch)
    with ready(tmp_path) as engine:
        for branch, other in (("first", "second"), ("second", "first")):
            git("checkout", branch)
            assert len(found := places(engine, f"{branch} side")) == 2000
            assert found == ripgrep(tmp_path, "side")
            assert places(engine, other) == []


def test_watches_that_run_out_later(tmp_path, monkeypatch):
    def exhausted(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    with ready(write(tmp_path, {"a": "old"})) as engine:
        monkeypatch.setattr(inotify_simple.INotify, "add_watch", exhausted)
        for word in ("one", "two"):
            write(tmp_path, {"a": word, "new/b": word})
            assert places(engine, word) == [("a", 1), ("new/b", 1)]


def test_files_that_come_and_go_during_searches(tmp_path, open_engine):
    done = threading.Event()

    def churn():
        while not done.is_set():
            write(tmp_path, {"b/c/d": "hit"})
            (tmp_path / "b/c/d").unlink()
            (tmp_path / "b/c").rmdir()

    write(tmp_path, {"a": "hit", "z": "hit"})
    thread = threading.Thread(target=churn)
    thread.start()
    try:
        engine = open_engine(tmp_path)
        for _ in range(200):
            result = engine.search("hit")
            assert ({hit.path for hit in result.hits} - {"b/c/d"}, result.skipped) == ({*"az"}, ())
    finally:
        done.set()
        thread.join()
    with engine:
        assert places(engine, "hit") == [("a", 1), ("z", 1)]


def test_what_cannot_be_read_is_named_until_it_can(tmp_path, open_engine, monkeypatch):
    def heeding_modes(function):  # as the kernel does, except for the superuser
        def guarded(path, *arguments, **options):
            if str(path).startswith(str(tmp_path)) and not os.stat(path).st_mode & 0o400:
                raise PermissionError(errno.EACCES, "Permission denied")
            return function(path, *arguments, **options)

        return guarded

    write(tmp_path, {"a": "hit", "b": "hit", "c/d": "hit"})
    for name in ("open", "scandir"):
        monkeypatch.setattr(os, name, heeding_modes(getattr(os, name)))
    with open_engine(tmp_path) as engine:
        for mode, found, skipped in ((0, 1, ("b", "c/")), (0o700, 3, ())):
            (tmp_path / "b").chmod(mode)
            (tmp_path / "c").chmod(mode)
            result = engine.search("hit")
            assert (len(result.hits), result.skipped) == (found, skipped)
            assert ("[skipped 2" in replies.format_search(result)) == bool(skipped)


def test_a_file_over_the_limit_is_named(tmp_path, open_engine):
    write(tmp_path, {"huge": "hit\n" * 20_000})
    os.truncate(tmp_path / "huge", text.MAX_FILE_BYTES + 1)
    with open_engine(tmp_path) as engine:
        assert '1 GiB: "huge"' in replies.format_search(engine.search("hit"))
        with pytest.raises(EngineError, match="1 GiB"):
            engine.read("huge")


def test_the_walk_takes_over_past_the_memory_limit(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(machine, "text_budget", lambda: 100)
    with ready(write(tmp_path, {"a": "hit"})) as engine:
        changes = engine.change_feed()
        assert (changes(), engine.search("hit").served_by) == ({"a"}, "index")
        write(tmp_path, {"b": "hit" + " " * 100})
        result = engine.search("hit")
        assert (len(result.hits), result.served_by, engine.index_state) == (2, "walk", "off")
        assert "b" in changes()
    with ready(tmp_path) as engine:
        assert (len(places(engine, "hit")), engine.index_state) == (2, "off")
    assert "memory" in capsys.readouterr().err


@pytest.mark.parametrize("indexed", [False, True])
def test_one_line_of_100_megabytes(tmp_path, indexed):
    write(tmp_path, {"a.js": b" var x=1;" * 11_200_000 + b"needle(2)", "b": "needle(3)"})
    with Engine(tmp_path, index=indexed) as engine:
        engine.wait_ready()
        for pattern in ("needle", r"\bneed\w+\(\d", "(?i)NEEDLE"):
            long, short = engine.search(pattern).hits
            assert (long.line, long.text[-9:], short) == (1, "needle(2)", ("b", 1, "needle(3)"))
            assert len(long.text) <= text.MAX_HIT_BYTES + 1
    (tmp_path / "a.js").unlink()


def test_memory_stays_flat_over_100_000_calls(tmp_path):
    """One call in twenty follows an edit; with ENGINE_FUZZ set, every call does."""
    every = 1 if os.environ.get("ENGINE_FUZZ") else 20
    write(tmp_path, {f"{number}.py": "x = 1\n" for number in range(50)})
    process, settled, word = psutil.Process(), None, ""
    with ready(tmp_path) as engine:
        for number in range(100_000):
            if number % every == 0:
                word = f"word{number}x"
                (tmp_path / f"new{number - every}").unlink(missing_ok=True)
                (tmp_path / f"new{number}").write_text("new")
                (tmp_path / f"{number // every % 50}.py").write_text(f"def f():\n    {word}\n")
                assert len(engine.search(rf"{word}\w*$").hits) == 1
            else:
                assert engine.search(f"{word}{number}").hits == []
            if number == 20_000:
                settled = process.memory_info().rss, sys.getallocatedblocks()
        assert process.memory_info().rss - settled[0] < 4_000_000
        assert sys.getallocatedblocks() - settled[1] < 2000


@pytest.mark.parametrize(
    ("pattern", "limit"),
    [("a" * 100_001, "100,000"), ("a{1001}", "1000"), (r"\pL" * 101, "100 Unicode")],
    ids=["length", "count", "classes"],
)
def test_a_pattern_past_a_limit_is_refused_by_name(tmp_path, pattern, limit):
    with Engine(tmp_path, index=False) as engine, pytest.raises(EngineError, match=limit):
        engine.search(pattern)


@pytest.mark.parametrize(
    ("root", "remote"),
    [("/srv/my code/a/", True), ("/srv/", True), ("/srv/my code/disk/a/", False), ("/usr/", False)],
)
def test_network_mounts_are_told_apart(tmp_path, root, remote):
    mounts = "a / ext4 rw\nb /srv/my\\040code nfs4 rw\nc /srv/my\\040code/disk xfs rw\n"
    assert machine.has_remote_files(root, str(write(tmp_path, {"m": mounts}) / "m")) is remote
