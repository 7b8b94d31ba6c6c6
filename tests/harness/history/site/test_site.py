"""The published site in Chromium, with every request that leaves this machine refused."""

import functools
import hashlib
import http.server
import shutil
import threading
import tomllib

import pytest
from playwright.sync_api import expect, sync_playwright
from programs import need

from lctx_harness.history.site import epic, pages

MARKUP = "<img/src=x><b>bold</b>"
LATENCY = "search.Synthetic2000.track_p50"
TASKS = {"task": ["first", MARKUP]}


def total(values):
    return None if None in values else [sum(values)]


def figures(rare, calls, tokens, failed):
    search = {"path": ["default", "walk"], "query": ["common", "rare"]}
    return {
        LATENCY: ("seconds", search, [0.001, rare, 0.001, 0.02]),
        "tasks.Total.track_calls": ("calls", {}, total(calls)),
        "tasks.Total.track_billed_tokens": ("tokens", {}, total(tokens)),
        "tasks.EachTask.track_calls": ("calls", TASKS, calls),
        "tasks.EachTask.track_billed_tokens": ("tokens", TASKS, tokens),
        "tasks.EachTask.track_failed": ("tasks", TASKS, failed),
    }


PHASES = [
    figures(0.02, [9, 9], [5000, 5000], [0, 0]),
    figures(0.0002, [9, 9], [5000, 5000], [0, 0]),
    figures(0.00021, [2, 3], [3000, 2000], [0, 0]),
    figures(None, [1, 1], [1000, 1000], [0, 1]),
    figures(0.0002, [1, None], [1000, None], [0, None]),
]


@pytest.fixture(scope="module")
def published(module_repo, store):
    repo = module_repo
    repo.copy_from_checkout("asv.conf.json", ".gitignore", "results/reference/asv.conf.json")
    local = repo.path / "results/local"
    for number, measured in enumerate(PHASES):
        for _ in range(5 * (number == 1)):
            repo.commit("Between phases")
        store(local, repo.commit(f"Step\n\nPhase: {number}"), measured)
    late = repo.commit(f"{MARKUP}\n\nPhase: 7", tag=MARKUP)
    store(local, late, PHASES[0])
    repo.lctx("history", "--save-reference")
    repo.commit("Keep the reference")
    shutil.rmtree(local / "bench")
    store(local, late, figures(7.0, [1, 1], [1, 1], [0, 0]), machine="mine")
    repo.lctx("history", "--reference")
    return repo


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def browser():
    chromium = need("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, published):
    handler = functools.partial(QuietHandler, directory=published.path / ".asv")
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    home = f"http://127.0.0.1:{server.server_port}/"
    page, faults = browser.new_page(), []
    page.route(lambda url: not url.startswith(home), lambda route: route.abort())
    page.on("requestfailed", lambda request: faults.append(request.url))
    page.on("console", lambda message: faults.append(f"{message.text} {message.location}"))
    page.on("pageerror", faults.append)

    def go(address="reference/"):
        page.goto(home + address)
        page.wait_for_function("$.asv?.main_json.project")
        return page

    yield go
    seen = faults[:]
    page.close()
    server.shutdown()
    server.server_close()
    assert seen == []


def plotted(page, expression):
    page.wait_for_function("$('#main-graph').data('plot')")
    return page.evaluate(f"(plot => {expression})($('#main-graph').data('plot'))")


def test_it_opens_on_the_phases_their_steps_and_their_verdicts(visit):
    rows = visit().locator("#epic-display tbody tr")
    expect(rows.nth(1)).to_be_visible()
    walk, index, compose, lost, unmeasured, odd = rows.all_inner_texts()
    assert "An honest walk" in walk and "20.0 ms" in walk and "Baseline" in walk
    assert "0.20 ms" in index and "100× faster" in index and "Accepted" in index
    assert "level" in compose and "−50%" in compose and "−13" in compose and "Accepted" in compose
    assert "no figure" in lost and "Rejected" in lost and MARKUP in lost
    assert "Inconclusive" in unmeasured and "faster" not in unmeasured
    assert MARKUP in odd


def test_every_link_of_the_overview_draws_a_graph(visit):
    page = visit()
    expect(page.locator("#epic-display .chart canvas.flot-base")).to_have_count(3)
    links = page.locator("#epic-display .card, #epic-display tbody tr:nth-child(2) a")
    assert links.count() == 6
    for link in links.all():
        page.evaluate("$('#main-graph').removeData('plot')")
        link.click()
        assert plotted(page, "plot.getData()[0].data.length") >= 5
        expect(page.locator("#epic-display")).to_be_hidden()
        page.go_back()


def test_phases_are_evenly_spaced_and_labelled_and_only_times_are_logarithmic(visit):
    page = visit(f"reference/#{LATENCY}")
    ticks = plotted(page, "plot.getAxes().xaxis.ticks.map(tick => tick.v)")
    assert ticks == [0, 1, 2, 3, 4, 5]
    expect(page.locator("#main-graph .flot-x-axis")).to_contain_text("phase-0phase-1phase-2")
    is_log = "Boolean(plot.getOptions().yaxes[0].transform)"
    assert plotted(page, is_log)
    expect(page.locator("#main-graph .flot-y-axis")).to_contain_text("10\xa0ms")

    page.click("#log-scale")
    expect(page.locator("#main-graph .flot-y-axis")).not_to_contain_text("ms")
    page.click("#date-scale")
    expect(page.locator("#main-graph")).to_contain_text(MARKUP)

    visit("reference/#tasks.EachTask.track_calls")
    expect(page.locator("#main-graph .legend")).to_contain_text(MARKUP)
    assert not plotted(page, is_log)


def test_asvs_other_pages_draw(visit):
    page = visit()
    page.click("text=Benchmark grid")
    expect(page.locator(".benchmark-plot canvas.flot-base")).to_have_count(6)
    page.click("text=Benchmark list")
    expect(page.locator("#summarylist-body")).to_contain_text(MARKUP)
    page.click("text=Regressions")
    expect(page.locator("#regressions-display")).to_be_visible()
    page.wait_for_load_state("networkidle")


def test_the_reference_and_a_users_results_never_mix(published, visit):
    published.run("asv", "publish")
    assert published.git("status", "--porcelain") == ""
    expect(visit("html/").locator("#epic-display tbody")).to_contain_text("7.00 s")
    expect(visit().locator("#epic-display tbody")).not_to_contain_text("7.00 s")


def test_a_time_from_another_machine_is_no_step(published, visit, store, tmp_path):
    for number, machine in enumerate(["one", "one", "two"]):
        commit = published.git("rev-parse", f"phase-{number}")
        store(tmp_path / f"part-{number}", commit, PHASES[number], machine=machine)
    published.lctx("history", "--merge", *map(str, tmp_path.glob("part-*")))

    compose = visit("html/").locator("#epic-display tbody tr").nth(2)
    expect(compose).to_contain_text("another machine")
    expect(compose).to_contain_text("−50%")  # counts are the same everywhere
    thumbnail = (published.path / f".asv/html/graphs/summary/{LATENCY}.json").read_text()
    assert thumbnail.count("[") == 3


@pytest.mark.parametrize(
    ("before", "after", "is_time", "text", "tone"),
    [
        (1.0, 1.2, True, "level", "level"),
        (1.0, 1.7, True, "1.7× slower?", "level"),
        (1.7, 1.0, True, "1.7× faster?", "level"),
        (1.0, 2.5, True, "2.5× slower", "worse"),
        (10_000, 10_001, False, "+1", "worse"),
        (0, 1, False, "+1", "worse"),
        (200, 100, False, "−50%", "better"),
    ],
)
def test_steps(before, after, is_time, text, tone):
    assert epic.step(before, after, is_time) == epic.Step(text, tone)


def test_each_library_is_pinned_and_has_its_licence():
    listed = tomllib.loads((pages.WEB / "libraries.toml").read_text())["library"]
    shipped = {
        file.name: hashlib.sha256(file.read_bytes()).hexdigest()
        for file in (pages.WEB / "lib").glob("[!.]*")
    }
    assert shipped == {library["file"]: library["sha256"] for library in listed}
    for library in listed:
        assert "Permission" in (pages.WEB / "licenses" / f"{library['package']}.txt").read_text()
