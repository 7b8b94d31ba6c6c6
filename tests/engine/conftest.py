import pytest
from engine.reference import ready, shrink_index

from lctx_engine import Engine


@pytest.fixture(params=["walk", "index", "tiny index"], scope="session")
def open_engine(request):
    """Opens a ready engine on each of its paths."""

    def opened(root):
        with pytest.MonkeyPatch.context() as monkeypatch:
            if request.param == "tiny index":
                shrink_index(monkeypatch)
            return Engine(root, index=False) if request.param == "walk" else ready(root)

    return opened
