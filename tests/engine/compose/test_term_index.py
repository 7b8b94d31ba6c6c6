from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from lctx_engine.compose.passages import passages
from lctx_engine.compose.places import Survey
from lctx_engine.compose.question import read_question
from lctx_engine.compose.term_index import TermIndex
from lctx_engine.syntax.languages import PYTHON

LINES = [
    "def load_cache():",
    "    cache.load()",
    "# cache",
    "@wrap",
    "class Store:",
    "",
    "x" * 2000,
]
texts = st.lists(st.sampled_from(LINES), max_size=8).map(
    lambda lines: "".join(f"{line}\n" for line in lines).encode()
)


def places(index, files):
    if not index.live_passages:
        return []
    found = Survey(index, files.get, read_question("load the store cache")).places(5)
    return [(place.path, place.start, round(place.score, 6)) for place in found]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(st.sampled_from("abcdefg"), st.none() | texts), max_size=30))
def test_an_edited_index_ranks_like_a_new_one(edits):
    files = {}
    edited = TermIndex(files.get)
    for name, text in edits:
        files[f"{name}.py"] = text
        edited.update([f"{name}.py"])
    new = TermIndex(files.get)
    new.update(files)
    assert places(edited, files) == places(new, files)


def test_an_edit_reads_one_file_and_many_edits_leave_little_behind():
    files = {f"{n}.py": b"def load():\n    pass\n" * 20 for n in range(200)}
    reads = []
    index = TermIndex(lambda path: reads.append(path) or files[path])
    index.update(files)
    reads.clear()
    index.update(["7.py"])
    assert reads == ["7.py"]
    for n in range(400):
        index.update([f"{n % 200}.py"])
    assert len(index.paths) <= 2 * len(files)
    assert len(reads) < 10 * 400


@settings(derandomize=True, deadline=None)
@given(texts)
def test_passages_cover_the_text_in_whole_lines(text):
    found = list(passages(text, PYTHON))
    assert b"".join(text[passage.start : passage.end] for passage in found) == text
    assert all(text[after.start - 1] == ord("\n") for _, after in pairwise(found))
    defined = [passage.name for passage in found if passage.name]
    assert len(defined) == text.count(b"def ") + text.count(b"class ")
