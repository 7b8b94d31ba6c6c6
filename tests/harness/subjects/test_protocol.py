"""The corners of the MCP specification that a client must get right, over stdio."""

import pytest

from lctx_harness.subjects.session import Session
from lctx_harness.subjects.subject import load_subject


@pytest.mark.parametrize(
    ("pages", "notice"),
    [("empty", None), ("circle", "repeated a cursor"), ("empty_refused", "empty cursor")],
)
def test_every_page_of_tools_is_counted_once(run_small, fake_subject, pages, notice):
    done = run_small(fake_subject(f"pages={pages}"), "--query", "handler")
    assert done.code == 0 and done.servers[0]["tools"] == 2
    notes = done.servers[0]["notes"]
    assert notice in notes[0] and notice in done.out if notice else not notes


def test_a_changed_tool_list_is_fetched_again(fake_subject, tmp_path):
    with Session(load_subject(fake_subject("grow", "notify")), tmp_path) as session:
        assert len(session.tools) == 1
        session.search("x", 1)
        assert [tool["name"] for tool in session.tools] == ["grep", "later"]


def test_a_setup_call_may_bring_the_search_tool(fake_subject, tmp_path):
    setup = '[[setup]]\ntool = "grep"\narguments = { pattern = "x", limit = 1 }'
    with Session(load_subject(fake_subject("grow", tool="later", more=setup)), tmp_path) as session:
        assert not session.search("x", 1).error


def test_a_declined_request_for_input_is_an_answer_unless_the_call_fails(run_small, fake_subject):
    done = run_small(fake_subject("sample", "is_error=flushPassiveEffectsRare"))
    assert [row["status"] for row in done.rows] == ["ok", "failed", "ok"]
    assert "asked for input (sampling/createMessage)" in done.by_query["rare"]["reason"]
