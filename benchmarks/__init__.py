"""The asv suite. Its classes declare; lctx_harness does the work.

The harness comes from the working tree and the engine from the commit being measured. The
repository on sys.path would bring both or neither, so the harness alone is loaded by its path.
"""

import importlib.util
import sys
from pathlib import Path


def _load_todays_harness() -> None:
    source = Path(__file__).resolve().parents[1] / "lctx_harness" / "__init__.py"
    if loaded := sys.modules.get("lctx_harness"):
        if Path(str(loaded.__file__)).resolve() != source:
            raise ImportError(f"lctx_harness was already loaded from {loaded.__file__}")
        return
    spec = importlib.util.spec_from_file_location("lctx_harness", source)
    assert spec and spec.loader
    sys.modules["lctx_harness"] = harness = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(harness)


_load_todays_harness()
