"""Changes the pages that `asv publish` copies: no network, our pages, and a phone's width."""

import hashlib
import re
import shutil
import tomllib
from pathlib import Path

from asv import util

from lctx_harness.history.asv import patches
from lctx_harness.history.site.pages import WEB

_CDN_TAG = re.compile(r'<(?:script src|link rel="stylesheet" href)="https://[^"]*/([^"/]+)"[^>]*>')
_PLACED_BY_HAND = re.compile(r' style="[^"]*(?:position: absolute|height: 100%)[^"]*"')

# These show the levels that asv fits to a series, which need about five points each.
_REPLACED = ["summarylist.js", "summarylist.css", "regressions.js", "regressions.css"]

_VIEW = (
    "{axis: x_coordinate_axis, log_scale, zoom_y_axis, date_scale, even_spacing, show_legend,"
    " reference: reference_scale && reference}"
)

# asv's scripts have no hooks for these: file -> (its text, ours).
_EDITS = {
    "asv.js": [
        ("var loaded_pages = {};", "var loaded_pages = Object.create(null);"),
        ("$('#regressions-display').hide();\n            $('.tooltip').remove();",
         "$('body > [id$=-display], #graph-tip').hide();\n            $('.tooltip').remove();"),
        ("parse_hash_string(window.location.hash);",
         "$.lctx.parse_address(parse_hash_string);"),
        ("window_scroll_positions[info.location.join('/')];",
         "window_scroll_positions[location.hash];"),
        ("window_last_location = info.location.join('/');",
         "window_last_location = location.hash;"),
    ],
    "asv_ui.js": [
        ("""'<div class="panel-heading">' + heading""",
         """'<div class="panel-heading">' + $.lctx.escape(heading)"""),
    ],
    "summarygrid.js": [
        ("register_page('', function(params) {",
         "register_page('summarygrid', function(params) {\n"
         "        document.title = 'All benchmarks · ' + $.asv.main_json.project;"),
        ("        make_summary();",
         "        make_summary();\n        $(window).trigger('scroll');"),
        ("var group = bm_name.slice(0, i);", "var group = $.lctx.site.names[bm_name].workload;"),
        ("$.each(main_json.benchmarks, function(bm_name, bm) {",
         "$.each($.lctx.site.names, function(bm_name) {"),
        ("$('<h1>' + group + '</h1>')", "$('<h1>').text(group)"),
        ("bm.pretty_name || bm.name.slice(bm.name.indexOf('.') + 1);",
         "$.lctx.escape($.lctx.site.names[bm.name].figure);"),
        ("title: bm.code,\n            html: true,", "title: '',"),
        ("var plot = $.plot(\n                    plot_div, [{data: data}], options);",
         "$.lctx.graph.thumbnail(plot_div, data, options);"),
    ],
    "graphdisplay.js": [
        ("$.asv.register_page('graphdisplay', function(params) {",
         "$.lctx.show_asv_graph = (function(params) {\n"
         "        log_scale = zoom_y_axis = even_spacing = date_scale = false;\n"
         "        show_legend = true;"),
        ("log_scale ? ['log']: []", "[log_scale ? 'log' : 'linear']"),
        ("var max_curves = 8;", "var max_curves = Infinity;"),
        ("$.asv.graph_to_path(current_benchmark, perm)", "perm.machine"),
        ("$.asv.load_graph_data(", "$.lctx.graph.load("),
        ("label: graph_content[1],", "machine: item[0], choice: graph_content[0],"),
        ("bars: { order: count, },", ""),
        ("if (current_benchmark === null) {", "if ($('#graph-display').is(':hidden')) {"),
        ("$.plot(graph_div, graphs, options);",
         f"$.lctx.graph.plot(graph_div, orig_graphs, options, {_VIEW});"),
        ("$.plot(graph_div, graphs, new_options);",
         f"$.lctx.graph.plot(graph_div, orig_graphs, new_options, {_VIEW});"),
        ("if (x >= xmin && x <= xmax) {", "if (false) {"),
        ('"plothover", function (event, pos, item) {',
         '"plothover", function (event, pos, item) {\n'
         "            return $.lctx.graph.hover(item);"),
        ('"plotclick", function (event, pos, item) {',
         '"plotclick", function (event, pos, item) {\n'
         "            if (item && !select_reference) return $.lctx.graph.click(item);"),
        ("reference = item.datapoint[1];",
         "reference = item.series.figures[item.dataIndex].value;"),
        ("current_revisions.slice();\n            revisions.sort();", "$.lctx.graph.revisions();"),
        ("button.text($.asv.get_commit_hash(rev)\n"
         '                                + " "\n'
         "                                + date_fmt.toUTCString());",
         "button.text($.lctx.graph.label(rev));"),
        ("""'">' + name + '</li>');""", """'">' + $.lctx.escape(name) + '</li>');"""),
        ("title: bm.code,\n                html: true,", "title: '',"),
        ("details.join('<br/>');", "details.map($.lctx.escape).join('<br/>');"),
    ],
    "index.html": [
        ("<html>", '<html lang="en">'),
        ("<title>",
         '<meta name="viewport" content="width=device-width, initial-scale=1">\n<title>'),
        ('id="project-name" href="#" class="navbar-link" target="_blank"',
         'id="project-name" href="#" class="navbar-link"'),
        ('<li id="nav-li-" class="active"><a href="#/">',
         '<li id="nav-li-" class="active"><a href="#/">Overview</a></li>\n'
         '<li id="nav-li-summarygrid"><a href="#/summarygrid">'),
        ('<div id="graphdisplay-navigation"',
         '<header id="graph-heading"></header>\n'
         '<div class="layout"><div id="graphdisplay-navigation"'),
        ('<div id="graph">', '<div id="graph"><div id="graph-key"></div>'),
        ('<div id="overview"></div>\n          </div>\n        </div>',
         '<div id="overview"></div></div></div>\n<div id="graph-table"></div></div>'),
    ],
}  # fmt: skip


def adapt(site: Path, head: str, body: str) -> None:
    """`head` and `body` are our additions to those parts of the first page."""
    index = site / "index.html"
    _use_local_libraries(site)
    text = _PLACED_BY_HAND.sub("", index.read_text(encoding="utf-8"))
    index.write_text(text, encoding="utf-8")
    for name in _REPLACED:
        tag = re.search(rf'<script [^>]*"{name}">\s*</script>|<link href="{name}"[^>]*>', text)
        patches.edit(index, tag[0] if tag else name, "")
        (site / name).unlink()
    for name, edits in _EDITS.items():
        for old, new in edits:
            patches.edit(site / name, old, new)
    patches.edit(index, "</head>", f"{head}</head>")
    patches.edit(index, "</body>", f"{body}</body>")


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
