"""Writes our own pages, with their scripts and styles."""

import shutil
from pathlib import Path

import jinja2

from lctx_harness.history.site.epic import Epic

WEB = Path(__file__).parents[2] / "data" / "web"


def overview(epic: Epic, site: Path) -> str:
    """The first page's HTML. What it loads is copied to `site`."""
    for name in ("epic.js", "epic.css"):
        shutil.copyfile(WEB / name, site / name)
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(WEB), autoescape=True, undefined=jinja2.StrictUndefined
    )
    return templates.get_template("epic.html").render(epic=epic)
