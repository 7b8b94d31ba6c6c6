import json

import pytest

from lctx_harness.measure.tokens import count_tokens
from lctx_harness.subjects.replies import Reply
from lctx_harness.subjects.subject import JsonHits, Tool

FILES = ["a.py", "d/a.py", "d/b c.py", "x:1 y.py", "Makefile"]


@pytest.mark.parametrize(
    ("text", "scope", "wanted"),
    [
        ("a.py:3 b.py:4 x\nd/b c.py:5:y\na.py:6", "", [("a.py", 3), ("d/b c.py", 5), ("a.py", 6)]),
        ("a.py\n3:d/a.py:9 x\n[in f 1-4]\n\nMakefile\n7:", "", [("a.py", 3), ("Makefile", 7)]),
        ("/corpus/a.py:1 x\n./d/a.py:2 x", "", [("a.py", 1), ("d/a.py", 2)]),
        ('"x:1 y.py":2 z\nx:1 y.py:3 z', "", [("x:1 y.py", 2), ("x:1 y.py", 3)]),
        ("Done at 12:30 today\n0 matches for 'a.py:1 '\n[cut at a.py:4 ]", "", []),
        (
            "gone.py:1 x\na.py\n1:x\nd/gone.py\n2:x",
            "",
            [("gone.py", 1), ("a.py", 1), ("d/gone.py", 2)],
        ),
        ("a.py:1 x\nd/a.py:2 x", "d", [("d/a.py", 1), ("d/a.py", 2)]),
        ("1:x\n2:", "d/a.py", [("d/a.py", 1), ("d/a.py", 2)]),
    ],
)
def test_the_default_forms(tmp_path, text, scope, wanted):
    (tmp_path / "d").mkdir()
    for name in FILES:
        (tmp_path / name).touch()
    reply = Reply(text, None, {}, False, 1.0, "{}", tmp_path)
    assert [line[:2] for line in reply.lines(Tool(tool="t"), scope)] == wanted


def test_tokens_are_o200k_base_and_special_ones_are_plain_text():
    assert count_tokens("hello world") == 2
    assert count_tokens("<|endoftext|>") == 7


HITS = [{"path": "a.py", "line": 3, "text": '{"path": "d/a.py", "line": 9}'}]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"results": HITS}),
        json.dumps({"a.py": [{"line": "3"}]}),
        f"Found 1 [capped]:\n{json.dumps(HITS, indent=1)}\nDone.",
        json.dumps({"content": [{"text": f"The first one:\n{json.dumps(HITS)}"}]}),
    ],
)
def test_json_wherever_it_lies_but_not_in_a_hits_own_text(tmp_path, text):
    (tmp_path / "a.py").touch()
    reply = Reply(text, None, {}, False, 1.0, "{}", tmp_path)
    assert [line[:2] for line in reply.lines(Tool(tool="t", json=JsonHits()))] == [("a.py", 3)]
