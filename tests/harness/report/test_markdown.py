"""Foreign text stays text wherever a report puts it."""

import html

from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from lctx_harness.cli import main
from lctx_harness.report.markdown import escape


@given(st.text("#>-+=*_`~1.) a[]<&;!|\\", min_size=1).map(str.strip).filter(bool))
@example("# mine")
@example("1. x")
@example("- - -")
@example("mine ##")
def test_escaped_text_is_text_in_every_place(text):
    shown = html.escape(text, quote=False)
    render = MarkdownIt().enable("strikethrough").render
    assert render(escape(text)) == f"<p>{shown}</p>\n"
    assert render(f"above\n{escape(text)}") == f"<p>above\n{shown}</p>\n"
    assert render(f"- {escape(text)}") == f"<ul>\n<li>{shown}</li>\n</ul>\n"
    assert render(f"## {escape(text)}") == f"<h2>{shown}</h2>\n"


def test_a_subjects_name_is_no_heading(run_small, fake_subject, tmp_path):
    done = run_small(fake_subject("crash=handler", name="# mine"))
    main(["report", str(done.file), "--html", str(tmp_path / "page.html")])
    page = (tmp_path / "page.html").read_text()
    assert "<p># mine / synthetic-20" in page and "<h1>mine" not in page
