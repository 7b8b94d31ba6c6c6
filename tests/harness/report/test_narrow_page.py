"""The HTML report on a phone."""

from pathlib import Path

from playwright.sync_api import sync_playwright
from programs import need

from lctx_harness.cli import main

RECORDS = Path(__file__).parents[2] / "formats" / "format-1"


def test_text_keeps_its_size_and_a_tasks_name_stays_beside_its_figures(tmp_path):
    file = tmp_path / "page.html"
    records = [str(RECORDS / "run.json"), str(tmp_path / "eval.json")]
    assert main(["eval", "--tasks", str(RECORDS / "tasks.toml"), "--json", records[1]]) == 0
    assert main(["report", *records, "--html", str(file)]) == 0
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=need("chromium"))
        page = browser.new_page(viewport={"width": 390, "height": 800}, is_mobile=True)
        page.goto(file.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        boxes = page.eval_on_selector_all(
            "#charts svg text", "all => all.map(text => text.getBoundingClientRect().toJSON())"
        )
        assert boxes and all(box["height"] >= 11 and box["left"] >= 0 for box in boxes)

        table = page.locator("table", has=page.locator("th", has_text="billed"))
        table = table.filter(has=page.get_by_role("cell", name="rare-body", exact=True)).first
        assert table.evaluate("table => { table.scrollLeft = 9999; return table.scrollLeft }") > 0
        assert table.get_by_role("cell", name="rare-body", exact=True).bounding_box()["x"] >= 0
        assert table.locator("td.name", has_text="rare-body").count() == 1
