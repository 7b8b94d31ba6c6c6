from contextlib import ExitStack

import pytest
from engine.reference import ready, shrink_index

from lctx_engine import Engine
from lctx_engine.mcp import tools


@pytest.fixture(params=["walk", "index", "tiny index"], scope="session")
def open_engine(request):
    """Opens a ready engine on each of its paths."""

    def opened(root):
        with pytest.MonkeyPatch.context() as monkeypatch:
            if request.param == "tiny index":
                shrink_index(monkeypatch)
            return Engine(root, index=False) if request.param == "walk" else ready(root)

    return opened


class Project:
    """A folder with an engine on it, reached through the tools as a client would."""

    def __init__(self, root, engine):
        self.root, self.engine = root, engine

    def write(self, files):
        for path, text in files.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_bytes(text if isinstance(text, bytes) else text.encode())

    def call(self, tool, error=False, **arguments):
        result = tools.call(self.engine, f"ctx_{tool}", arguments)
        assert result.get("isError", False) == error, result
        return result["content"][0]["text"]

    def ranked(self, task):
        return list(dict.fromkeys(excerpt.path for excerpt in self.engine.compose(task)))


@pytest.fixture
def project(tmp_path):
    with ExitStack() as stack:

        def make(files, index=True):
            made = Project(tmp_path, stack.enter_context(Engine(tmp_path, index)))
            made.write(files)
            return made

        yield make
