"""Text is found in the corpus in any form, and a line that was not shown is never found."""

import json
import tempfile
import time
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lctx_harness.subjects.locating import located
from lctx_harness.subjects.paths import Paths

SOURCE = """import os

def first(value):
    if value is None:
        return None
    return value + 1


def second(value):
    if value is None:
        return None
    return os.getcwd()
"""
LINES = SOURCE.split("\n")
SECOND = "\n".join(LINES[8:12])


def found(root, text, scope="", **more):
    return sorted((x.path, x.line) for x in located(text, Paths(root, scope), **more))


@pytest.fixture
def root(tmp_path):
    (tmp_path / "my src").mkdir()
    (tmp_path / "my src/a.py").write_text(SOURCE)
    (tmp_path / "b.py").write_bytes(b"\xef\xbb\xbfdef other():\r\n    return None\r\n")
    return tmp_path


def numbered(form, first=1):
    return "\n".join(form.format(n - 1 + first, LINES[n - 1]) for n in range(9, 13))


@pytest.mark.parametrize(
    "reply",
    [
        f"my src/a.py\n{SECOND}",
        f"## 1. /corpus/my src/a.py:9-12 [score=0.8]\n```python\n{SECOND}\n```\n",
        f"File: `my src/a.py`\nLines: 9 to 12\n\n{SECOND}\n\nDone.",
        "**`my src/a.py`** - used by b.py\n" + numbered("{}\t{}"),
        "repo:my src/a.py\n" + numbered("  {}: {}"),
        "my src/a.py\n" + numbered("{:4} | {}"),
        "my src/a.py\n" + numbered("{:6}→{}", first=0),
        "my src/a.py L9-12\n9\t" + SECOND.replace("\n", "\n\t"),
        numbered("my src/a.py-{}-{}").replace("a.py-", "a.py:"),
        json.dumps([{"content": SECOND, "file_path": "my src/a.py", "score": 3}]),
        json.dumps({"hits": [{"at": {"uri": "file:///corpus/my src/a.py"}, "code": SECOND}]}),
        json.dumps({"my src/a.py": [numbered("  > {}:{}", first=0)]}),
        json.dumps({"result": json.dumps({"path": "my src/a.py", "lines": LINES[8:12]})}),
        "Found one.\n" + json.dumps({"where": "my src/a.py:9", "text": SECOND}, indent=1),
        SECOND,
        f"```\n{SECOND}\n```",
    ],
)
def test_a_block_is_found_in_any_form(root, reply):
    assert found(root, reply) == [("my src/a.py", n) for n in range(9, 13)]


@pytest.mark.parametrize(
    ("reply", "lines"),
    [
        ("my src/a.py\n    if value is None:\n        return None", []),
        ("my src/a.py:10\n    if value is None:\n        return None", [10, 11]),
        ("my src/a.py:        return None", []),
        ("my src/a.py:        return None\n" * 2, [5, 11]),
        ("my src/a.py:9-12", []),
        ("my src/a.py\n9: def second(...)", []),
        ("my src/a.py\ndef second(value):\n    ...\n    return os.getcwd()", [9, 12]),
        ("my src/a.py:1\nimport os\n\n\n", [1]),
        ("my src/a.py:1\nimport os\ndef first(value):", [1, 3]),
        ("my src/a.py\n\nsrc/gone.py\ndef second(value):", []),
        ("No results for that.\nTry other words instead.", []),
    ],
)
def test_only_what_is_sure_is_found(root, reply, lines):
    assert found(root, reply) == [("my src/a.py", n) for n in lines]


def test_a_read_keeps_the_blank_lines_that_it_asked_for(root):
    reply = "\n".join(LINES[1:8])
    assert [n for _, n in found(root, reply, "my src/a.py", span=range(2, 9))] == [*range(2, 9)]


def test_a_bom_and_crlf_do_not_hide_a_line(root):
    assert found(root, "b.py\ndef other():\r\n    return None") == [("b.py", 1), ("b.py", 2)]


def test_a_file_outside_the_corpus_is_not_opened(root):
    assert found(root / "my src", "../b.py:1:def other():") == []


def test_equal_lines_take_no_quadratic_time(tmp_path):
    (tmp_path / "a.py").write_text("value = compute(1)\n" * 20_000)
    started = time.process_time()
    assert found(tmp_path, "a.py\n" + "value = compute(1)\n" * 5_000) == []
    assert time.process_time() - started < 20


# Few distinct lines, so that most text stands in several places. Some look like a reply's markup.
line = st.sampled_from(
    ["", "}", "    ...", "    return the_value", "def function():", "  x = 1", "3: three,", "> a"]
) | st.integers(0, 30).map("    call_number({})".format)


def with_numbers(path, first, rows):
    return f"**{path}**\n" + "\n".join(f"{n}\t{row}" for n, row in enumerate(rows, first))


def with_first_line(path, first, rows):
    return f"## {path}:{first}-{first + len(rows) - 1}\n```\n" + "\n".join(rows) + "\n```\n"


def in_json(path, first, rows):
    return json.dumps({"code": "\n".join(rows), "file": path, "start_line": first})


def bare(path, first, rows):
    return f"{path}\n" + "\n".join(rows) + "\n---"


def bare_in_json(path, first, rows):
    return json.dumps({"rank": 2, path: "\n".join(rows)})


@settings(max_examples=400)
@given(
    st.lists(st.lists(line, min_size=1, max_size=25), min_size=2, max_size=2),
    st.lists(st.tuples(st.integers(0, 1), st.integers(0, 24), st.integers(1, 8)), max_size=4),
    st.sampled_from([with_numbers, with_first_line, in_json, bare, bare_in_json]),
)
def test_no_line_is_found_that_was_not_shown(files, blocks, form):
    shown, written, parts = set(), set(), []
    for file, start, size in blocks:
        if rows := files[file][start : start + size]:
            parts.append(form(f"d/f{file}.py", start + 1, rows))
            lines = [(f"d/f{file}.py", n) for n in range(start + 1, start + 1 + len(rows))]
            shown.update(lines)
            written.update(each for each, row in zip(lines, rows, strict=True) if row)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "d").mkdir()
        for number, lines in enumerate(files):
            Path(folder, f"d/f{number}.py").write_text("\n".join(lines) + "\n")
        credited = set(found(Path(folder), "\n".join(parts)))
    assert credited <= shown
    if form in (with_numbers, with_first_line, in_json):
        assert credited >= written
