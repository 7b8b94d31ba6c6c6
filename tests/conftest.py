import json
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

FAKE_SERVER = Path(__file__).with_name("fake_server.py")


NEEDED = {
    "rg": "ripgrep 15 (conda-forge's ripgrep)",
    "chromium": "Debian's chromium",
    "npm": "Node.js",
    "actionlint": "conda-forge's actionlint",
    "cindex": "Debian's codesearch",
}


def pytest_terminal_summary(terminalreporter):
    for program, package in NEEDED.items():
        if not shutil.which(program):
            terminalreporter.write_line(f"Some tests need `{program}` on PATH: install {package}.")


@pytest.fixture(scope="session")
def ripgrep():
    found = shutil.which("rg")
    if not found:
        pytest.fail("This test needs ripgrep 15 as `rg` on PATH; conda-forge has it.")
    return found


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
