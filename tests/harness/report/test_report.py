import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from playwright.sync_api import sync_playwright
from programs import need

from lctx_harness.cli import main
from lctx_harness.report.markdown import for_terminal, table

HOSTILE = "</script><img src=x onerror=alert(1)>"


@given(st.text("ab_*`|<>[]()\\&#;~$!", min_size=1))
def test_any_cell_reads_back_as_itself(text):
    tokens = MarkdownIt("commonmark").enable("table").parse(table(["h"], [[text]]))
    cell = [token for token in tokens if token.type == "inline"][1]
    assert [(part.type, part.content) for part in cell.children] == [("text", text)]


def test_a_terminal_gets_no_escapes_and_straight_columns():
    lines = for_terminal(table(["query"], [[r"a|b\w*"], ["plain"]]), bold=False).split("\n")
    assert r"a|b\w*" in lines[2] and len(set(map(len, lines))) == 1


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({"format": 2, "rows": "new"}, "Upgrade lctx-bench"),
        ([], "not an lctx-bench record"),
        ({"format": 1, "rows": [{"status": "ok", "subject": "s"}]}, "row 1: 'corpus' is missing"),
    ],
)
def test_a_bad_record_is_refused(tmp_path, capsys, document, message):
    (tmp_path / "r.json").write_text(json.dumps(document))
    assert main(["report", str(tmp_path / "r.json")]) == 2
    assert message in capsys.readouterr().err


def test_the_page_draws_offline_and_names_stay_text(bench, fake_subject, tmp_path):
    subject = tmp_path / "hostile.toml"
    with open(fake_subject("crash=boom")) as plain:
        subject.write_text(plain.read().replace('"fake"', json.dumps(HOSTILE)))
    done = bench(
        *("run", "--subject", subject, "--subject", "engine", "--corpus", "synthetic-20"),
        *("--query", "<b>x</b>", "--query", "boom", "--iters", 4),
    )
    assert main(["report", str(done.file), "--html", str(tmp_path / "page.html")]) == 0
    chromium = need("chromium")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(offline=True)
        events = []
        for kind in ("console", "pageerror", "dialog"):
            page.on(kind, lambda event: events.append(event))
        page.on("request", lambda request: events.append(request.url))
        page.goto((tmp_path / "page.html").as_uri())
        assert events == [(tmp_path / "page.html").as_uri()]
        assert page.locator("#charts h3").count() == 3
        assert page.locator("#charts svg circle").count() == 5 * 4  # the ok rows' samples
        assert page.locator("img, b").count() == 0
        for part in ("#charts", "#records"):
            assert HOSTILE in page.text_content(part) and "<b>x</b>" in page.text_content(part)
        assert "panic: index out of range" in page.text_content("#records")
