import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lctx_engine.compose.question import read_question
from lctx_engine.compose.roles import Role, folder_and_title, role_of
from lctx_engine.compose.terms import key, parts, stem, term_keys

FILLER = {f"other/part{n}.py": f"def unrelated{n}():\n    return {n}\n" for n in range(10)}
RETRY = "def retry_request():\n    pass\n"


@pytest.mark.parametrize(
    ("word", "want"),
    [
        ("parseHTTPHeaders", "parse http headers"),
        ("uv__fs_poll", "uv fs poll"),
        ("BM25Index", "bm25 index"),
        ("getURLs", "get urls"),
        ("größeÄndern", "größeändern"),
        ("x" * 81, ""),
    ],
)
def test_identifiers_split_into_words(word, want):
    assert parts(word.encode()) == want.split()


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text("abAB_1sÄ", min_size=1, max_size=9).map(str.encode), max_size=5))
def test_splitting_in_bulk_agrees_with_splitting_word_by_word(many):
    each = [pieces + ["".join(pieces)] * (len(pieces) > 1) for pieces in map(parts, many)]
    keys, widths = term_keys(many)
    assert keys.tolist() == [key(stem(piece)) for pieces in each for piece in pieces]
    assert widths.tolist() == list(map(len, each))


@pytest.mark.parametrize(
    ("task", "want"),
    [
        ("Timeout", "Timeout"),
        ("how does the Timeout work", ""),
        ("where Model.save calls `clean` and get_field", "save clean get_field Model.save"),
        ("It is slow. Fix the parser.", ""),
    ],
)
def test_words_written_as_code_are_identifiers(task, want):
    assert read_question(task).identifiers == tuple(want.encode().split())


@pytest.mark.parametrize(
    ("path", "want"),
    [
        ("src/contest.py", Role.SOURCE),
        ("src/testing.py", Role.SOURCE),
        ("a/tests/b.rs", Role.TEST),
        ("net/dial_test.go", Role.TEST),
        ("lib/a.spec.ts", Role.TEST),
        ("examples/a.c", Role.ASIDE),
        ("a.min.js", Role.ASIDE),
        ("README.md", Role.PROSE),
        ("py", Role.PROSE),
    ],
)
def test_roles(path, want):
    assert role_of(path) is want


def test_a_package_is_titled_by_its_folder():
    assert folder_and_title("core/cache/mod.rs") == folder_and_title("core/cache.rs")


@pytest.mark.parametrize(
    ("task", "winner", "loser"),
    [
        ("retrying requests", ("z.py", RETRY), ("a.py", "def run():\n    retry_request()\n")),
        ("retry a request", ("z.py", RETRY), ("a/tests/a.py", RETRY)),
        ("tests of retry request", ("z/tests/retry.py", RETRY), ("a.py", RETRY)),
        ("retry a request", ("z.py", RETRY), ("a.md", RETRY)),
        ("retry a request", ("retry.py", RETRY), ("a.py", RETRY)),
        ("retry a client request", ("client/a.py", RETRY), ("a/a.py", RETRY)),
        ("retry request in lib/z.py", ("a/lib/z.py", "retry()\n"), ("lib/a.py", RETRY)),
        ("how is it built", ("z.py", "def build():\n"), ("a.py", "x = 1\n")),
        ("configuration", ("config.py", "x = 1\n"), ("a.py", "x = 1\n")),
        ("thread pool", ("z.c", "int threadpool;\n"), ("a.c", "int x;\n")),
        ("Timeout", ("z.py", "class Timeout:\n"), ("a.py", "def timeout():\n")),
        ("retry request", ("Z.java", "  public void retryRequest() {\n"), ("A.java", "retry()\n")),
    ],
)
def test_each_signal_decides_between_otherwise_equal_files(project, task, winner, loser):
    assert project(FILLER | dict([winner, loser])).ranked(task)[0] == winner[0]


def test_the_reply_is_a_path_and_the_real_lines_that_match(project):
    lines = ["def long():", *(f"    step({n})" for n in range(200))]
    lines[150] = "    evict(oldest)"
    reply = project({"a b.py": "\r\n".join(lines)}).call("compose", task="evicting the oldest")
    path, *shown = reply.split("\n")
    assert path == "a b.py"
    numbered = [row.split(":", 1) for row in shown if not row.startswith("[")]
    assert ["151", "    evict(oldest)"] in numbered
    assert all(lines[int(number) - 1] == text for number, text in numbered)


def test_a_close_rival_in_the_best_file_is_pointed_at(project):
    text = RETRY + "\n" * 20 + "def retry_requests():\n    pass\ndef other():\n    pass\n"
    reply = project({"a.py": text}).call("compose", task="retry a request")
    assert reply.endswith("\n23:def retry_requests():")


@pytest.mark.parametrize("path", ["[id].py", "12:a.py", " a.py"])
def test_a_heading_never_looks_like_another_kind_of_line(project, path):
    assert project({path: RETRY}).call("compose", task="retry").startswith(f'"{path}"\n')


@pytest.mark.parametrize("task", ["zebra", "?!", "\ud800", "of the", "word " * 100_000], ids=len)
@pytest.mark.parametrize("files", [{}, {"empty.py": "", "blob": b"\0", "dots": "...\n"}, FILLER])
def test_no_match_is_said(project, files, task):
    assert project(files).call("compose", task=task).startswith("[nothing matches")


def test_an_empty_task_is_an_error(project):
    assert "task is empty" in project({}).call("compose", error=True, task=" ")


def test_a_minified_file_gives_a_short_reply(project):
    made = project({"bundle.js": "function retry(){return 1};" * 100_000})
    assert len(made.call("compose", task="retry")) < 400


@pytest.mark.parametrize("index", [True, False])
def test_an_answer_after_a_write_sees_it(project, index):
    made = project(FILLER | {"a.py": RETRY}, index)
    assert made.ranked("retry") == ["a.py"]
    made.write({"a.py": "def other():\n    pass\n", "new/b.py": RETRY})
    assert made.ranked("retry") == ["new/b.py"]
    made.write({".gitignore": "new/\n"})
    assert made.ranked("retry") == []


def test_starting_the_server_imports_no_heavy_library():
    heavy = "{'numpy', 'Stemmer', 'tree_sitter'}"
    check = f"import sys, lctx_engine.mcp.server; sys.exit(sorted({heavy} & set(sys.modules)) or 0)"
    subprocess.run([sys.executable, "-c", check], check=True)
