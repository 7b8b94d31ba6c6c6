"""Turns what `asv publish` writes into a site that works offline and opens on the epic."""

import hashlib
import re
import shutil
import tomllib
from pathlib import Path
from typing import Any

from asv import util
from asv.graph import make_summary_graph
from asv.publishing import OutputPublisher

from lctx_harness.history.asv import patches
from lctx_harness.history.site import epic, pages
from lctx_harness.history.site.pages import WEB

_CDN_TAG = re.compile(r'<(?:script src|link rel="stylesheet" href)="https://[^"]*/([^"/]+)"[^>]*>')

# asv's scripts have no hooks for these: (file, its text, ours).
_EDITS = [
    ("summarygrid.js", "register_page('',", "register_page('summarygrid',"),
    ("summarygrid.js", "bm.pretty_name || bm.name.slice(bm.name.indexOf('.') + 1);",
     "$.lctx.title(bm);"),
    ("asv.js", "$('#regressions-display').hide();\n            $('.tooltip').remove();",
     "$('#regressions-display, #epic-display').hide();\n            $('.tooltip').remove();"),
    ("graphdisplay.js", "if (params['y-axis-scale']) {",
     "log_scale = zoom_y_axis = false;\n        $.lctx.choose_y_scale(params);\n"
     "        if (params['y-axis-scale']) {"),
    ("graphdisplay.js", "log_scale ? ['log']: []", "[log_scale ? 'log' : 'linear']"),
    ("graphdisplay.js", "handle_x_scale(options);",
     "handle_x_scale(options);\n        if (x_coordinate_axis == 0 && !date_scale)"
     " $.lctx.label_commits(options, graphs, !even_spacing);"),
    ("graphdisplay.js", "handle_y_scale(options);",
     "handle_y_scale(options);\n"
     "        if (log_scale && unit == 'seconds') $.lctx.label_times(options);"),
    ("graphdisplay.js", "if (x >= xmin && x <= xmax) {",
     "if (date_scale && x >= xmin && x <= xmax) {\n                    tag = $.lctx.escape(tag);"),
    ("graphdisplay.js", "if (previous_hash !== commit_hash) {",
     "if (previous_hash !== commit_hash && $.asv.main_json.show_commit_url != '#') {"),
    ("index.html", '<li id="nav-li-" class="active"><a href="#/">',
     '<li id="nav-li-" class="active"><a href="#/">Overview</a></li>\n'
     '<li id="nav-li-summarygrid"><a href="#/summarygrid">'),
    ("index.html", "</head>",
     '<script src="epic.js"></script>\n<link href="epic.css" rel="stylesheet"/>\n</head>'),
]  # fmt: skip


def number_evenly(count_all: Any, repo: Any, commits: set[str]) -> dict[str, int]:
    """Number only measured and tagged commits. asv counts all, which crushes close phases."""
    return {commit: rank for rank, commit in enumerate(count_all(repo, commits))}


class Overview(OutputPublisher):  # type: ignore[misc]
    name = "epic"
    button_label = "Overview"
    description = "Each phase, its steps and its verdict"

    @classmethod
    def publish(
        cls, conf: Any, repo: Any, benchmarks: Any, graphs: Any, revisions: dict[str, int]
    ) -> None:
        site = Path(conf.html_dir)
        for name in list(benchmarks):
            if group := graphs.get_graph_group(name):
                # asv's own thumbnail averages all machines into one line.
                make_summary_graph([epic.longest(group)]).save(conf.html_dir)
            else:
                del benchmarks[name]  # never run: its links would lead nowhere
        _use_local_libraries(site)
        for name, old, new in _EDITS:
            patches.edit(site / name, old, new)
        page = pages.overview(epic.read(conf, repo, benchmarks, graphs, revisions), site)
        patches.edit(site / "index.html", "</body>", f"{page}</body>")


def _use_local_libraries(site: Path) -> None:
    libraries = tomllib.loads((WEB / "libraries.toml").read_text(encoding="utf-8"))["library"]
    by_address = {library["replaces"]: library for library in libraries}
    (site / "lib").mkdir()
    shutil.copytree(WEB / "licenses", site / "lib" / "licenses", copy_function=shutil.copyfile)
    for tag in _CDN_TAG.finditer((site / "index.html").read_text(encoding="utf-8")):
        if tag[1] not in by_address:
            raise util.UserError(f"This asv needs {tag[1]}, which we lack. Install asv 0.6.6.")
        name = by_address[tag[1]]["file"]
        content = (WEB / "lib" / name).read_bytes()
        if hashlib.sha256(content).hexdigest() != by_address[tag[1]]["sha256"]:
            raise util.UserError(f"{WEB / 'lib' / name} is damaged. Install lctx-bench again.")
        (site / "lib" / name).write_bytes(content)
        local = '<link rel="stylesheet" href=' if name.endswith(".css") else "<script src="
        patches.edit(site / "index.html", tag[0], f'{local}"lib/{name}">')
