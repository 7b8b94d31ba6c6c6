import ast
import inspect

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lctx_engine.files.excerpts import line_number
from lctx_engine.syntax import grammars
from lctx_engine.syntax.labels import label
from lctx_engine.syntax.languages import PYTHON, language_of
from lctx_engine.syntax.symbols import Outline

# In each source the lines of `evict` are marked with a leading `|`.
SOURCES = {
    "many.py": """\
class Cache:
|    @route(
|        "/x",
|    )
|    # between
|    @guard
|    def evict(self):
|        needle = 1
""",
    "many.rs": """\
impl Cache {
    /// Not part of it.
|    #[cfg_attr(
|        test,
|        inline
|    )]
|    fn evict(&self) {
|        needle();
|    }
}
""",
    "many.ts": """\
class Cache {
|  @Route({
|    path: "/x",
|  })
|  evict(): void {
|    needle();
|  }
}
""",
    "a.cpp": """\
int Other::size() { return 1; }
|template <typename T>
|const T *Cache<T>::evict(int count) const {
|    return needle(count);
|}
""",
    "a.h": """\
namespace store {
class Cache {
 public:
|  int &evict(int count) {
|    return needle;
|  }
};
}
""",
    "Many.java": """\
class Cache {
|    @Route(
|        "/x")
|    List<String> evict(int count) throws IOException {
|        return needle();
|    }
}
""",
    "a.cs": """\
namespace Store;
public class Cache
{
|    [Route(
|        "/x")]
|    public async Task<int> evict(int count)
|    {
|        return needle;
|    }
}
""",
    "many.rb": """\
class Store::Cache
|  def self.evict(count)
|    needle(count)
|  end
end
""",
    "a.py": '''\
class Cache:
|    @locked
|    def evict(self):
|        needle = 1
|        return """
|def fake():
|"""

    def other(self): ...
''',
    "a.rs": """\
impl<T> Store for Cache<T> {
|    #[inline]
|    pub(crate) fn evict(
|        &self,
|    ) -> u8
|    where
|        T: Copy,
|    {
|        needle("}")
|    }
    fn other() {}
}
""",
    "a.js": """\
class Cache {
|  async evict(key) {
|    if (key) {
|      needle();
|    }
|  }
  other() {}
}
""",
    "b.js": """\
const Cache = {
|  evict: (key) => {
|    needle(key);
|  },
};
""",
    "a.ts": """\
export abstract class Cache<T> {
|  private evict<K>(key: K): T {
|    return needle(key);
|  }
}
""",
    "a.tsx": """\
function Cache() {
|  const evict = () => (
|    <b>{needle}</b>
|  );
}
""",
    "a.go": """\
package a

|func (c *Cache[T]) evict() {
|\tneedle()
|}

func other() {}
""",
    "a.c": """\
static int* evict(void);

|static int*
|evict(void)
|{
|#if A
|  goto out;
|#endif
|out:
|  return needle;
|}
""",
    "A.java": """\
public class Cache {
|    public void evict() {
|        needle();
|    }
}
""",
    "a.rb": """\
class Cache
|  def evict
|    needle
|  end
end
""",
    "broken.py": """\
class Cache:
|    def evict(self):
|        needle = = 1
|        return 2

def other():
    pass
""",
}


def source(path):
    return SOURCES[path].replace("\n|", "\n")


def marked(path):
    lines = enumerate(SOURCES[path].split("\n"), 1)
    return [f"{number}:{line[1:]}" for number, line in lines if line.startswith("|")]


@pytest.mark.parametrize("path", SOURCES)
def test_read_gives_a_symbols_whole_body(project, path):
    made = project({path: source(path).replace("\n", "\r\n")})
    symbol = "evict" if path == "a.c" else "Cache.evict"
    note, *lines = made.call("read", path=path, symbol=symbol).split("\n")
    assert lines == marked(path)
    assert note == f"[{symbol} {lines[0].split(':')[0]}-{lines[-1].split(':')[0]}]"


@pytest.mark.parametrize("path", SOURCES)
def test_compose_gives_the_body_that_was_asked_for(project, path):
    reply = project({path: source(path)}).call("compose", task="Show the body of `evict`")
    assert reply.split("\n")[2:] == marked(path)


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("path", SOURCES)
def test_a_hit_carries_its_enclosing_symbol(project, path, index):
    assert "[in evict]" in project({path: source(path)}, index).call("search", pattern="needle")


def test_a_label_ends_with_its_symbol(project):
    text = "def outer():\n    def inner():\n        x\n    if a:\n        x\nif b:\n    x\n"
    made = project({"a.py": text, "a.txt": text})
    assert made.engine.search("x").symbols == ["inner", "outer", "", "", "", ""]
    notes = [row for row in made.call("search", pattern="x").split("\n") if row[0] == "["]
    assert notes == ["[in inner]", "[in outer]", "[-]"]


def test_symbols_and_labels_agree_with_pythons_own_parser():
    text = inspect.getsource(ast).encode()
    kinds = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
    nodes = [node for node in ast.walk(ast.parse(text)) if isinstance(node, kinds)]
    found = {
        (symbol.name, line_number(text, symbol.start), line_number(text, symbol.end - 1))
        for symbol in Outline(text, PYTHON).symbols
    }
    assert {(node.name, node.lineno, node.end_lineno) for node in nodes} <= found
    return_lines = {n.lineno for n in ast.walk(ast.parse(text)) if isinstance(n, ast.Return)}
    start, right, returns = 0, 0, 0
    for number, line in enumerate(text.split(b"\n"), 1):
        if number in return_lines:
            around = [node.name for node in nodes if node.lineno < number <= node.end_lineno]
            said = label("ast.py", text, start, start + len(line))
            assert said in ("", around[-1])
            right, returns = right + bool(said), returns + 1
        start += len(line) + 1
    assert right > 0.95 * returns > 10


def test_every_definition_of_a_name_is_read_unless_an_owner_picks_one(project):
    made = project({"a.py": "class A:\n    def get(): ...\nclass B:\n    def get(): ...\n"})
    assert made.call("read", path="a.py", symbol="get").count("def get") == 2
    assert made.call("read", path="a.py", symbol="B::get") == "[B.get 4-4]\n4:    def get(): ..."
    assert "A.get, B.get?" in made.call("read", error=True, path="a.py", symbol="C.get")
    assert "mean get?" in made.call("read", error=True, path="a.py", symbol="gett")
    assert "no name" in made.call("read", error=True, path="a.py", symbol="A.")
    assert "outside" in made.call("read", error=True, path="../a.py", symbol="get")


def test_too_many_namesakes_are_refused(project):
    made = project({"a.py": "def get(): ...\n" * 101})
    assert "101 times" in made.call("read", error=True, path="a.py", symbol="get")


def test_other_files_fall_back_to_lines(project):
    made = project({"ci.yml": "a: 1\ndeploy:\n  to: here\n"})
    reply = made.call("read", path="ci.yml", symbol="deploy")
    assert reply == (
        "[no definition found; not parsed, so these lines are from the first mention]\n"
        "2:deploy:\n3:  to: here"
    )


def test_a_body_after_a_write_is_the_new_one(project):
    made = project({"a.py": "def get():\n    return 1\n"})
    made.call("read", path="a.py", symbol="get")
    made.write({"a.py": "\ndef get():\n    return 2\n"})
    assert made.call("read", path="a.py", symbol="get").endswith("3:    return 2")


def test_a_parse_that_runs_out_of_time_falls_back_to_lines(monkeypatch):
    monkeypatch.setattr(grammars, "PATIENCE_SECONDS", 0)
    outline = Outline(b"def get():\n    return 1\n", PYTHON)
    assert not outline.is_parsed
    assert [(symbol.name, symbol.end) for symbol in outline.symbols] == [("get", 23)]


@pytest.mark.parametrize(
    "text",
    ["function evict(){return 1};" * 100_000, "function evict() {\n" + "[\n" * 20_000],
    ids=["minified", "deep"],
)
def test_a_monstrous_file_still_gets_an_answer(project, text):
    reply = project({"a.js": text}).call("read", path="a.js", symbol="evict")
    assert "1:function evict()" in reply
    assert len(reply) < 3000


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.sampled_from(list(SOURCES)), st.data())
def test_damaged_code_gives_symbols_that_hold_their_names(path, data):
    text = source(path).encode()
    at = data.draw(st.integers(0, len(text)))
    text = text[:at] + data.draw(st.binary(max_size=3)) + text[at + data.draw(st.integers(0, 9)) :]
    for symbol in Outline(text + b"\n", language_of(path)).symbols:
        assert symbol.name
        assert symbol.start <= symbol.name_start < symbol.end <= len(text) + 1
