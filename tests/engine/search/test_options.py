"""Context, file lists, globs and limits together, against ripgrep and a plain reading."""

import os
import subprocess

import pytest
from engine.reference import examples, ripgrep, write
from hypothesis import given
from hypothesis import strategies as st

from lctx_engine.files.globs import GlobSet, Include, parse_glob
from lctx_engine.mcp import replies
from lctx_engine.search import segment

PATHS = ["a.py", "a/b.py", "a/b.pyi", "a/c/test_d.py", "a.b/e.txt", "b/a/b.py", "c"]
LINES = st.lists(st.sampled_from(["one", "  two one", "three", "", "two"]), max_size=12)
TREES = st.fixed_dictionaries({path: LINES.map("\n".join) for path in PATHS})
GLOBS = ["", "*.py", "**/*.{py,pyi}", "a/*.py", "**/a/**/*.py", "test*", "!*.py", "a/**", "b.*"]


@examples(40)
@given(
    TREES,
    st.sampled_from(["one", "three|two", "t.*one|^$|thr"]),
    st.sampled_from(["", "a", "a/b.py"]),
    st.sampled_from(GLOBS),
    st.integers(1, 30),
    st.integers(1, 4),
)
def test_each_option_gives_ripgreps_lines(
    tmp_path_factory, open_engine, files, pattern, path, glob, limit, context
):
    root = write(tmp_path_factory.mktemp("tree"), files)
    listed = subprocess.run(
        ["rg", "--files", *(["-g", glob] if glob else [])], cwd=root, capture_output=True, text=True
    ).stdout.split()
    wanted = [x for x in listed if not path or f"{x}/".startswith(f"{path}/")]
    hits = [hit for hit in ripgrep(root, pattern) if hit[0] in wanted]
    with open_engine(root) as engine, pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(segment, "_FEW_BLOCKS", limit % 3)
        result = engine.search_around(pattern, context, path, glob, limit)
        with_hits = engine.search_files(pattern, path, glob, limit)
        every = engine.search_files("", path, glob, limit)
    shown = hits[:limit]
    assert [hit[:2] for hit in result.found.hits] == shown
    assert result.found.truncated == (len(hits) > limit)
    assert with_hits.paths == list(dict.fromkeys(name for name, _ in hits))[:limit]
    assert every.paths == sorted(wanted, key=lambda name: name.split("/"))[:limit]
    rows = []
    for name in dict.fromkeys(name for name, _ in shown):
        rows.append(name)
        for number, text in enumerate(files[name].removesuffix("\n").split("\n"), 1):
            if any(own == name and abs(line - number) <= context for own, line in shown):
                rows.append(f"{number}{':' if (name, number) in shown else '-'}{text}")
    reply = replies.format_surroundings(result).split("\n")
    assert [row for row in reply if not row.startswith("[")] == rows


@given(
    st.text("ab./*{},", min_size=1, max_size=8), st.lists(st.text("ab./", min_size=1, max_size=6))
)
@examples(2000)
def test_a_globs_plain_ends_change_no_verdict(glob, paths):
    paths = [path for path in paths if "" not in path.split("/")]
    try:
        whole = GlobSet([parse_glob(glob.removeprefix("./"))])
        include = Include(glob)
    except (ValueError, AttributeError):
        return
    due = [at for at, path in enumerate(paths) if whole.verdict(os.fsencode(path), False)]
    assert include.among(paths) == [at for at, x in enumerate(paths) if include.admits(x)] == due


def test_calls_as_clients_send_them(project):
    made = project({"a.txt": "x\ny\nx\n", "1-b": "y\n"})
    assert made.call("search", pattern="x", max_results="1").startswith("a.txt\n1:x\n[cut")
    assert made.call("search", pattern="y", context="1") == '"1-b"\n1:y\na.txt\n1-x\n2:y\n3-x'
    assert made.call("search", pattern="", files_only="true") == "1-b\na.txt"
    assert "a|b" in made.call("search", pattern=r"x\|y")
    assert "type integer" in made.call("search", error=True, pattern="x", context="two")
    assert "from 0 to" in made.call("search", error=True, pattern="x", context=-1)


def test_a_read_has_a_limit_and_says_where_to_go_on(project):
    made = project({"long.txt": "é\n" * 300_000, "min.js": "x" * 5_000_000 + "\nnext\n"})
    *rows, notice = made.call("read", path="long.txt").split("\n")
    assert rows[-1] == f"{len(rows)}:é" and notice.endswith(f"start_line={len(rows) + 1}]")
    reply = made.call("read", path="min.js")
    assert len(reply) < 600_000 and "inside line 1" in reply and reply.endswith("start_line=2]")
    assert made.call("read", path="min.js", start_line=2) == "2:next"
    assert len(made.engine.read("min.js")[0][1]) == 5_000_000
