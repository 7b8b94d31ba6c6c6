import pytest

from lctx_engine.compose import refs, term_index
from lctx_engine.search import resident

APP = {
    "tests/test_store.py": "def test_it():\n    flush()\n",
    "store.py": "class Store:\n    def flush(self):\n        # flush it all\n        flush_all()\n",
    "app.py": (
        "from store import flush\n"
        "class App:\n"
        "    def stop(self):\n"
        '        """Will flush first."""\n'
        '        log(f"{flush()}")\n'
        'hook = getattr(store, "flush")\n'
        "register(flush)\n"
    ),
    "notes.md": "flush\n",
}


def uses(made, symbol, **more):
    found = made.engine.references(symbol, **more).found
    return [f"{each.hit.path}:{each.hit.line}" for each in found if not each.is_definition]


@pytest.mark.parametrize("index", [True, False])
def test_definitions_then_references_with_their_enclosing_symbols(project, index):
    assert project(APP, index).call("refs", symbol="flush").split("\n") == [
        "[definitions: 1]",
        "store.py",
        "[in Store]",
        "2:def flush(self):",
        "[references: 5]",
        "app.py",
        "1:from store import flush",
        "[in App.stop]",
        '5:log(f"{flush()}")',
        "[in hook]",
        '6:hook = getattr(store, "flush")',
        "[-]",
        "7:register(flush)",
        "tests/test_store.py",
        "[in test_it]",
        "2:flush()",
        "[in comments and strings, not shown: 2]",
    ]


@pytest.mark.parametrize(
    ("path", "text", "name"),
    [
        ("a.rs", "fn go() {}\nfn run() { m!(go::<u8>()); } // go\n", "go"),
        ("a.rs", "struct Go;\nimpl Go {}\n", "Go"),
        ("a.js", "function $go() {}\nconst run = () => `${$go()}`; go();\ngo();\n", "$go"),
        ("a.ts", "interface Go {}\nlet a: Go;\n/* Go */\n", "Go"),
        ("a.go", "func Go() {}\nfunc run() { defer pkg.Go() }\n", "Go"),
        ("a.c", "int go(void) { return 1; }\nint run() { return go (); }\n", "go"),
        ("a.py", "def größe(): ...\ngröße()\ngrößer()\n", "größe"),
        ("a.rb", "def go; end\ngo\n", "go"),
    ],
)
def test_each_language_tells_a_definition_from_a_use(project, path, text, name):
    found = project({path: text}).engine.references(name).found
    assert [(each.hit.line, each.is_definition) for each in found] == [(1, True), (2, False)]


def test_an_owner_narrows_the_definitions(project):
    made = project({"a.py": "class A:\n    def go(): ...\nclass B:\n    def go(): ...\nx.go()\n"})
    assert [each.hit.line for each in made.engine.references("B.go").found] == [4, 5]


def test_a_cut_reply_says_so_and_keeps_the_definition(project):
    made = project({f"a{n}.py": "go()\n" for n in range(9)} | {"z.py": "def go(): ...\n"})
    for cap in range(1, 12):
        result = made.engine.references("go", cap)
        assert (len(result.found), result.truncated) == (min(cap, 10), cap < 10)
        assert result.found[0].hit.path == "z.py"
    assert "\n[cut" in made.call("refs", symbol="go", max_results=3)


def test_running_into_the_reading_limit_is_a_cut(project, monkeypatch):
    monkeypatch.setattr(refs, "MOST_BYTES_READ", 1)
    assert project({"a.py": "go()\n", "b.py": "go()\n"}).engine.references("go").truncated


def test_a_use_beyond_the_ranked_part_of_a_huge_file_is_found(project, monkeypatch):
    monkeypatch.setattr(term_index, "LONGEST_FILE", 10)
    assert uses(project({"a.py": "x = 1\n" * 9 + "go()\n"}), "go") == ["a.py:10"]


def test_a_file_that_cannot_be_read_is_named(project, monkeypatch):
    def refuse(path):
        raise PermissionError

    made = project({})
    made.engine.wait_ready()
    monkeypatch.setattr(resident, "read_text", refuse)
    made.write({"a.py": "go()\n"})
    assert made.call("refs", symbol="go").endswith('[skipped 1 unreadable or over 1 GiB: "a.py"]')


def test_references_follow_writes(project):
    made = project(APP)
    assert "app.py:7" in uses(made, "flush")
    made.write({"app.py": "\nflush()\n", "new.py": "flush()\n"})
    (made.root / "tests/test_store.py").unlink()
    assert uses(made, "flush") == ["app.py:2", "new.py:1"]


@pytest.mark.parametrize("symbol", ["", "two words", "+", "a."])
def test_what_is_not_a_name_is_an_error(project, symbol):
    assert "`Cache.get`" in project(APP).call("refs", error=True, symbol=symbol)


def test_an_unknown_name_has_nothing(project):
    assert project(APP).call("refs", symbol="zebra") == "[definitions: 0]\n[references: 0]"


ROUTE = {
    "web.py": "def handle_upload():\n    # write_row()\n    check()\n    save()\n",
    "model.py": "def check():\n    pass\ndef save():\n    if 1:\n        write_row()\n",
    "db.py": "def write_row():\n    write_row()\n",
    "tests/test_a.py": "def check():\n    write_row()\n",
}


@pytest.mark.parametrize(
    "task",
    [
        "Trace the calls from handle_upload to write_row",
        "How does `handle_upload` reach `write_row`?",
        "trace handle_upload down to the writing of a row",
    ],
)
def test_compose_traces_a_route(project, task):
    assert project(ROUTE).call("compose", task=task).split("\n") == [
        "[calls, matched by name]",
        "web.py",
        "[in handle_upload]",
        "1:def handle_upload():",
        "4:    save()",
        "model.py",
        "[in save]",
        "3:def save():",
        "5:        write_row()",
        "db.py",
        "[in write_row]",
        "1:def write_row():",
    ]


def test_without_a_route_compose_shows_both_ends(project):
    made = project(ROUTE | {"model.py": "def save():\n    pass\n"})
    assert made.ranked("Trace from handle_upload to write_row") == ["web.py", "db.py"]
    assert made.call("compose", task="Trace from handle_upload to write_row").startswith(
        "[no calls"
    )


@pytest.mark.parametrize(
    ("call", "is_found"), [("disk::load", True), ("cache::load", False), ("reply().load", False)]
)
def test_a_route_does_not_pass_through_a_namesake(project, call, is_found):
    files = {
        "main.rs": f"fn run() {{\n    {call}();\n}}\n",
        "disk.rs": "fn load() {\n    seek();\n}\nfn seek() {}\n",
        "cache.rs": "fn load() {}\n",
    }
    reply = project(files).call("compose", task="Trace from `run` to `seek`")
    assert reply.startswith("[calls" if is_found else "[no calls")


def test_a_file_that_is_named_holds_for_the_whole_route(project):
    text = "def run():\n    seek()\ndef seek(): ...\n"
    made = project({"lib/a.py": text, "lib/b.py": text})
    assert made.ranked("In lib/b.py, trace the route from `run` to `seek`") == ["lib/b.py"]


def test_a_route_starts_late_in_a_long_method_of_a_long_class(project):
    filler = "        x = 1\n" * 3000
    text = f"class A:\n  def run(self):\n{filler}  def go(self):\n{filler[:7000]}"
    text += "        self.seek()\n  def seek(self): ...\n"
    reply = project({"a.py": text}).call("compose", task="Trace from A.go to `seek`")
    assert reply.startswith("[calls")


def test_a_route_does_not_pass_through_rusts_inline_tests(project):
    tests = "#[cfg(test)]\nmod tests {\n    fn load() {\n        seek();\n    }\n}\n"
    made = project({"a.rs": "fn run() {\n    x.load();\n}\nfn seek() {}\n" + tests})
    assert made.call("compose", task="Trace from `run` to `seek`").startswith("[no calls")


def test_a_route_takes_no_docstring_or_string_for_a_call(project):
    text = 'def run():\n    """\n    seek()\n    """\n    log("seek()")\n    seek()\n'
    text += "def seek(): ...\n"
    reply = project({"a.py": text}).call("compose", task="Trace from `run` to `seek`")
    assert reply.endswith("1:def run():\n6:    seek()\n[in seek]\n7:def seek(): ...")


PUMPS = "int Pump::rate() { return 1; }\nint Valve::rate() { return 2; }\nint x = v.rate();\n"


@pytest.mark.parametrize(
    ("path", "text", "symbol"),
    [
        *((f"a.{ending}", PUMPS, "Valve::rate") for ending in ("cpp", "cc", "cxx", "hpp")),
        (
            "a.java",
            "class P { int rate() {} }\nclass V { int rate() {} }\nclass U { { rate(); } }",
            "V.rate",
        ),
        (
            "a.cs",
            "class P { int Rate => 1; }\nclass V { int Rate => 2; }\nclass U { int a = v.Rate; }",
            "V.Rate",
        ),
        (
            "Rakefile",
            "class P; def ok?; end; end\nclass V; def ok?; end; end\nv.ok?\nv.ok\n",
            "V#ok?",
        ),
        ("a.rb", "def save!; end\ndef save; end\nsave\nsave!\n", "save"),
    ],
)
def test_each_language_has_its_own_owners_and_names(project, path, text, symbol):
    made = project({path: text})
    found = made.engine.references(symbol).found
    assert [(each.hit.line, each.is_definition) for each in found] == [(2, True), (3, False)]
    assert "not parsed" not in made.call("refs", symbol=symbol)


@pytest.mark.parametrize("path", ["a.kt", "a.nim"])
def test_a_file_that_was_not_parsed_is_named(project, path):
    reply = project({path: "proc rate() = 1\n"}).call("refs", symbol="rate")
    assert reply.endswith(f'[not parsed, so definitions may be missed or misread: "{path}"]')


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "from tax import levy as _lv\n_lv(1)\nother._lv(2)\n# _lv\n"),
        ("a.ts", "import { levy as _lv } from './tax';\n_lv(1);\n"),
        ("a.js", "const { levy: _lv } = require('./tax');\n_lv(1);\n"),
        ("a.rs", "use tax::levy as _lv;\nfn run() { _lv(1); }\n"),
        ("a.cs", "using _lv = Tax.levy;\nclass A { _lv field; }\n"),
        ("a.rb", "alias _lv levy\n_lv(1)\n"),
    ],
)
def test_a_use_under_an_imports_alias_is_a_use(project, path, text):
    made = project({path: text, "unrelated.py": "def _lv(): ...\n_lv()\n"})
    assert uses(made, "levy") == [f"{path}:1", f"{path}:2"]


def test_an_alias_is_followed_to_those_who_import_it(project):
    files = {"shop/__init__.py": "from tax import levy as duty\n"}
    made = project(files | {"a.py": "from shop import duty\nduty(1)\n", "b.py": "duty = 'shop'\n"})
    assert uses(made, "levy") == ["a.py:1", "a.py:2", "shop/__init__.py:1"]
