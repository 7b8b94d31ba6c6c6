"""The GitHub Actions workflow: this project's own, and the one that `init` writes."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

import jinja2

FILE = ".github/workflows/lctx-bench.yml"
_TEMPLATE = Path(__file__).parents[2] / "data" / "scaffold" / "workflow.yml"
_MATRIX = re.compile(r"^ +corpus: \[(.*)\]", re.MULTILINE)


def render(
    parts: Sequence[str], results: str, source: str | None, branches: Sequence[str] = ()
) -> str:
    """`parts` are values for `history --corpus`. With no `source`, the repository is ours."""
    # The usual braces are GitHub's own.
    templates = jinja2.Environment(
        variable_start_string="<<",
        variable_end_string=">>",
        trim_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters["quoted"] = json.dumps
    return templates.from_string(_TEMPLATE.read_text(encoding="utf-8")).render(
        parts=", ".join(parts),
        results=results,
        source=source,
        branches=list(dict.fromkeys([*branches, "main", "master"])),
    )


def parts_in(workflow: str) -> list[str]:
    return [word for listed in _MATRIX.findall(workflow) for word in re.findall(r"[\w-]+", listed)]
