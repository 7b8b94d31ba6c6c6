import json
import sys
from pathlib import Path

import pytest
from hypothesis import settings
from programs import need

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

FAKE_SERVER = Path(__file__).with_name("fake_server.py")


@pytest.fixture(scope="session")
def ripgrep():
    return need("rg")


@pytest.fixture
def fake_subject(tmp_path):
    """Writes a subject file for tests/fake_server.py with these faults, and gives its path."""

    def write(*faults, name="fake", tool="grep", arguments="", more=""):
        file = tmp_path / f"{name}.toml"
        command = json.dumps([sys.executable, "-I", str(FAKE_SERVER), *faults])
        file.write_text(
            f'name = "{name}"\ncommand = {command}\n[search]\ntool = "{tool}"\n'
            f'arguments = {{ pattern = "{{pattern}}", limit = "{{max_results}}"{arguments} }}\n'
            + more
        )
        return str(file)

    return write
