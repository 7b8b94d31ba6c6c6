import subprocess
import sys

import pytest


@pytest.mark.parametrize("change", ["del re2._re2", "re2._re2.RE2.Match = lambda *_: [(0, 0)]"])
def test_a_binding_without_the_private_class_is_refused_by_name(change):
    script = f"import re2; {change}; import lctx_engine.pattern.program"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode and "This google-re2 lacks the private class" in done.stderr
