import pytest

from lctx_harness.subjects.replies import Reply
from lctx_harness.subjects.subject import Tool

PLAIN = Tool(tool="search")
NAME = "v-1-2/12-a.py"


@pytest.fixture
def reply(tmp_path):
    (tmp_path / NAME).parent.mkdir()
    (tmp_path / NAME).write_text("")
    return lambda text, has_context=True: Reply(text, None, {}, False, 0, "", tmp_path, has_context)


@pytest.mark.parametrize(
    ("text", "tool"),
    [
        (f"{NAME}-1-see b.py:7 x\n{NAME}:2:hit\n{NAME}-3-\n--", PLAIN),
        (f"{NAME}\n1-see b.py:7 x\n2:hit\n3-\n--", PLAIN),
        (
            f"{NAME} 1~see b.py:7 x\n{NAME} 2>hit\n{NAME} 3~",
            Tool(tool="search", hits=r"^(?P<path>\S+) (?P<line>\d+)(?:(?P<context>~)|>)"),
        ),
    ],
)
def test_context_is_told_apart_from_hits(reply, text, tool):
    assert reply(text).lines(tool) == [(NAME, 2, "hit")]
    around = [(NAME, 1, "see b.py:7 x"), (NAME, 2, "hit"), (NAME, 3, "")]
    assert reply(text).lines(tool, context=True) == around


def test_a_span_is_no_context_where_none_was_asked_for(reply):
    assert reply(f"{NAME}\n1-9 total\n2:hit", False).lines(PLAIN, context=True) == [
        (NAME, 2, "hit")
    ]


def test_a_file_list_holds_only_files(reply):
    assert reply(f"Found 1 file\n/corpus/{NAME}\nv-1-2\n\n[cut]").files() == [NAME]
