import json

from lctx_engine.files.excerpts import Excerpt
from lctx_engine.mcp import tools
from lctx_engine.mcp.replies import format_excerpts
from lctx_harness.measure.tokens import count_tokens

BODY = "def flush():\n    drain()\n    return 1\n"


def test_the_schemas_stay_within_their_budget():
    assert count_tokens(json.dumps(tools.schemas())) <= 400


def test_a_search_says_each_path_once_and_drops_indentation(project):
    made = project({"a.py": "def f():\n    x = 1\n    x = 2\n", "b.txt": "\tx \n"})
    assert made.call("search", pattern="x") == "a.py\n[in f]\n2:x = 1\n3:x = 2\nb.txt\n1:x "


def test_a_cut_search_still_says_so(project):
    reply = project({"a.txt": "x\nx\n"}).call("search", pattern="x", max_results=1)
    assert reply.startswith("a.txt\n1:x\n[cut")


def test_copies_of_a_body_are_only_pointed_at(project):
    reply = project({"a.py": BODY, "b.py": BODY}).call("compose", task="show `flush`")
    assert reply.count("drain()") == 1
    assert reply.endswith("b.py\n1:def flush():")


def test_no_path_or_line_is_said_twice():
    first, second = Excerpt("a", [(1, "x"), (2, "y")], "f"), Excerpt("a", [(2, "y"), (3, "z")])
    reply = format_excerpts([first, Excerpt("b", [(1, "w")]), second, first])
    assert reply == "a\n[in f]\n1:x\n2:y\n[-]\n3:z\nb\n1:w"
