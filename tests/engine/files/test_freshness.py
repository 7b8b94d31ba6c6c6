import contextlib
import errno
import mmap
import os
import shutil
import time

import inotify_simple
import pytest
from engine import reference
from engine.reference import examples, places, ready, ripgrep, write
from hypothesis import given
from hypothesis import strategies as st

from lctx_engine import Engine
from lctx_engine.files import monitor

_anywhere = reference.paths | reference.folders.filter(bool) | reference.ignore_paths
EDITS = st.one_of(
    st.tuples(st.just("write"), reference.paths, reference.contents()),
    st.tuples(st.just("write"), reference.ignore_paths, reference.ignore_contents),
    st.tuples(st.just("append"), st.integers(0, 99), reference.contents()),
    st.tuples(st.sampled_from(["move", "link", "symlink"]), st.integers(0, 99), _anywhere),
    st.tuples(st.just("remove"), st.integers(0, 99), st.none()),
)


def apply(root, action, subject, argument):
    """Make one edit. A number picks an existing entry; an impossible edit does nothing."""
    entries = sorted(path for path in root.rglob("*") if not path.is_symlink())
    with contextlib.suppress(OSError):
        if action == "write":
            write(root, {subject: argument})
        elif entries:
            entry = entries[subject % len(entries)]
            if action == "append":
                with entry.open("ab") as file:
                    file.write(argument.replace(b"\0", b""))
            elif action == "remove":
                shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
            else:
                {"move": os.rename, "link": os.link, "symlink": os.symlink}[action](
                    entry, root / argument
                )


def refuse(*arguments, **options):
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.fixture(params=["inotify", "tiny index", "folder watches", "no inotify", "no watches left"])
def watching(request, monkeypatch):
    if request.param == "tiny index":
        reference.shrink_index(monkeypatch)
    elif request.param == "folder watches":
        monkeypatch.setattr(monitor, "SPARE_WATCHES", 0)
    elif request.param == "no inotify":
        monkeypatch.setattr(inotify_simple, "INotify", refuse)
    elif request.param == "no watches left":
        monkeypatch.setattr(inotify_simple.INotify, "add_watch", refuse)


@examples(15)
@given(
    names=st.sets(reference.paths, min_size=4, max_size=10),
    rounds=st.lists(st.lists(EDITS, min_size=1, max_size=4), min_size=3, max_size=6),
)
def test_generated_edits(tmp_path_factory, watching, names, rounds):
    root = write(tmp_path_factory.mktemp("tree"), dict.fromkeys(names, "foo\n"))
    with ready(root) as engine, Engine(root, index=False) as walker:
        for edits in rounds:
            for edit in edits:
                apply(root, *edit)
            for pattern in ("", "foo"):
                found = engine.search(pattern, max_results=10_000)
                assert found.served_by == "index"
                assert found.hits == walker.search(pattern, max_results=10_000).hits
        assert places(engine, "foo") == ripgrep(root, "foo")


def test_no_answer_is_stale_after_writes_of_equal_size_and_time(tmp_path, watching):
    with ready(write(tmp_path, {"a": "v0000"})) as engine:
        for number in range(1000):
            write(tmp_path, {"a": f"v{number:04}"})
            os.utime(tmp_path / "a", (0, 0))
            assert places(engine, f"v{number:04}") == [("a", 1)]


def test_a_write_through_a_link_outside_the_root(tmp_path):
    with ready(write(tmp_path / "root", {"a": "old"})) as engine:
        os.link(tmp_path / "root/a", tmp_path / "b")
        assert places(engine, "new") == []
        write(tmp_path, {"b": "new"})
        assert places(engine, "new") == [("a", 1)]


def test_a_write_through_a_memory_map(tmp_path):
    with ready(write(tmp_path, {"a": "old"})) as engine:
        with open(tmp_path / "a", "r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
            mapped[:] = b"new"
        assert places(engine, "new") == [("a", 1)]


def test_a_root_that_is_replaced(tmp_path, watching):
    root = write(tmp_path / "root", {"a": "hit"})
    with ready(root) as engine:
        shutil.rmtree(root)
        assert places(engine, "hit") == []
        write(root, {"b": "hit"})
        assert places(engine, "hit") == [("b", 1)]


def test_a_folder_above_the_root_that_is_replaced(tmp_path):
    root = write(tmp_path / "above/root", {"a": "hit"})
    with ready(root) as engine:
        (tmp_path / "above").rename(tmp_path / "aside")
        write(root, {"b": "hit"})
        assert places(engine, "hit") == [("b", 1)]


def test_an_overflowing_event_queue(tmp_path):
    with open("/proc/sys/fs/inotify/max_queued_events") as limit:
        capacity = int(limit.read())
    with ready(write(tmp_path, {"a": "", "b": "", "c": "old"})) as engine:
        for number in range(capacity + 1):
            os.utime(tmp_path / "ab"[number % 2])
        write(tmp_path, {"c": "new", "d/e": "new"})
        assert places(engine, "new") == [("c", 1), ("d/e", 1)]


def test_every_answer_during_the_build_is_right_and_the_build_ends(tmp_path):
    write(tmp_path, {f"{number % 9}/{number}": "filler" for number in range(1000)})
    with Engine(tmp_path) as engine:
        for number in range(1000):
            write(tmp_path, {"0/0": f"edit{number}"})
            result = engine.search(f"edit{number}")
            assert result.hits == [("0/0", 1, f"edit{number}")]
            if result.served_by == "index":
                break
        assert engine.search(".").served_by == "index"


def test_change_feeds(tmp_path, open_engine):
    write(tmp_path, {"a": "1\r\n", "b": "2", "c": "3", "same": "4"})
    time.sleep(0.05)  # a file written within the clock's last tick always counts as changed
    with open_engine(tmp_path) as engine:
        first, second = engine.change_feed(), engine.change_feed()
        assert first() == second() == {"a", "b", "c", "same"}
        assert first() == set()
        assert engine.text("a") == b"1\n"
        write(tmp_path, {"a": "5", ".ignore": "c"})
        (tmp_path / "b").unlink()
        engine.search("5")
        assert first() == second() == {"a", "b", "c", ".ignore"}
        assert [engine.text(path) for path in "abc"] == [b"5\n", None, None]
        assert engine.files() == [".ignore", "a", "same"]
