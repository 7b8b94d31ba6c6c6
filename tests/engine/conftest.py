import pytest

from lctx_engine import Engine


@pytest.fixture(params=["walk", "index"], scope="session")
def open_engine(request):
    """Opens a ready engine on each of its paths."""

    def opened(root):
        engine = Engine(root, index=request.param == "index")
        engine.wait_ready()
        return engine

    return opened
