import os

import pytest
from engine import reference
from engine.reference import examples, places, ripgrep, write
from hypothesis import given
from hypothesis import strategies as st

from lctx_engine import Engine, EngineError

SAMPLE = {
    "ascii.txt": "foo bar\nfoobar(x)\n\n  Foo_1 = [a-b]\nx{2} a]b ~ # w\nlast",
    "crlf.txt": "foo\r\n\r\nbar foo\r\nold\rfoo\rmac\r\n",
    "wide.txt": "éfoo\nfooé bar\n—foo—\nοδός ΟΔΌΣ\nstraße STRAẞE\nK ſ ٣\u00a0x\nİ ı\ne\u0301\n",
    "latin1.txt": b"caf\xe9 foo\n\xe9foo\xe9\na\xed\xa0\x80b\na\xc0\x80b\n",
    "bom.txt": b"\xef\xbb\xbffoo\n",
    "utf16.txt": "foo é\r\nbar".encode("utf-16"),
    "utf16be.txt": b"\xfe\xff" + "bar\nfoo".encode("utf-16-be"),
    "binary.dat": b"foo bar\n\0foo\n",
    "late.dat": b"foo and some more text\n" * 7000 + b"\0foo\n",
    "empty.txt": "",
    "short.txt": "id\nan id.\nidé\n—id\nid7\nID٣\nkid\nſk\naſK 1\n12 3",
}
PATTERNS = r"""
foo ^foo foo$ ^$ ^ $ \bfoo\b \Bbar \<foo foo\> \b{start}bar \b{start-half}bar bar\b{end-half}
(?-u:\b)foo ^\w+$ \d \s \S\s\S a.b a...b caf. ^.*$ (?i)ΟΔΌΣ οδός (?i)straße (?i)k (?i)S (?i)i (?i)İ
(?i)[^k]$ \p{Lu} \P{L} \p{sc=Greek} (?i)\p{Lu}$ [[:punct:]] [[:^ascii:]] []] [^]a] [a\-b]] [-x] [x-]
[\w--\d]{4} [a-c~~b-d] x\{2\} o{2} o{3,} (?x)f\x20?o (?P<n>foo)|mac foo| () a** \u00e9 \~ \# } ]
\Abar (?s)foo.bar (?U)fo+ (?i)f(?-i)oo ((?i)f)OO \bw\b e\b [^\s\S] \t
\bid\b (?i)\bID\b id\d (?i)id\d+ ^id\b (?i)\bsk\b (?i)ask 12\s\d foo|id7|mac \W\bid \b\w{2}\b
( ) [ a{ a{2,1} *a \ \1 (?=a) (?<!a)b \q [b-a] \p{Nope} \n a\rb [\n] \x{110000} (?z) [\b] [\w-a]
""".split()  # noqa: SIM905


@pytest.fixture(scope="module")
def sample(tmp_path_factory, open_engine):
    root = write(tmp_path_factory.mktemp("sample"), SAMPLE)
    with open_engine(root) as engine:
        yield root, engine


@pytest.mark.parametrize("pattern", [*PATTERNS, ""])
def test_pattern_means_what_it_does_in_ripgrep(sample, pattern):
    root, engine = sample
    expected = ripgrep(root, pattern)
    if expected is None:
        with pytest.raises(EngineError, match="Bad pattern"):
            engine.search(pattern)
    else:
        assert places(engine, pattern) == expected


@examples(40)
@given(
    files=st.dictionaries(reference.paths, reference.contents(), min_size=3, max_size=8),
    patterns=st.lists(reference.patterns, min_size=4, max_size=4),
)
def test_generated_patterns(tmp_path_factory, open_engine, files, patterns):
    root = write(tmp_path_factory.mktemp("tree"), files)
    with open_engine(root) as engine:
        for pattern in patterns:
            assert places(engine, pattern) == ripgrep(root, pattern), pattern


@examples(30)
@given(
    names=st.sets(reference.paths, min_size=10, max_size=20),
    ignores=st.dictionaries(reference.ignore_paths, reference.ignore_contents, max_size=5),
    include=reference.globs,
)
def test_generated_ignore_rules(tmp_path_factory, open_engine, names, ignores, include):
    root = write(tmp_path_factory.mktemp("tree"), dict.fromkeys(names, "hit") | ignores)
    everything = ripgrep(root, "hit")
    with open_engine(root) as engine:
        assert places(engine, "hit") == everything
        if "\\" not in include:
            admitted = ripgrep(root, "hit", "--no-ignore", "-g", include)
            expected = [place for place in everything if place in admitted]
            assert places(engine, "hit", include=include) == expected


def test_links_and_pipes_are_not_searched(tmp_path, open_engine):
    write(tmp_path, {"root/a.txt": "hit", "outside/b.txt": "hit", "outside/rules": "a.txt"})
    root = tmp_path / "root"
    (root / "file").symlink_to("a.txt")
    (root / "out").symlink_to("../outside")
    (root / "loop").symlink_to(".")
    (root / ".gitignore").symlink_to("../outside/rules")
    os.mkfifo(root / "pipe")
    with open_engine(root) as engine:
        assert places(engine, "hit") == [("a.txt", 1)]
        for path in ("out", "out/b.txt", "../outside", str(tmp_path), "../rootless"):
            with pytest.raises(EngineError, match="outside the project"):
                engine.search("hit", path)
            with pytest.raises(EngineError, match="outside the project"):
                engine.read(path)


def test_path_narrows_the_search(tmp_path, open_engine):
    names = ["a/x", "a/y.log", "a.b/x", "ab/x", "build/z.log"]
    write(tmp_path, dict.fromkeys(names, "hit") | {".gitignore": "*.log\nbuild/"})
    with open_engine(tmp_path) as engine:
        for path in ("a", "a/", "./a/x", str(tmp_path / "a")):
            assert places(engine, "hit", path=path) == [("a/x", 1)]
        assert places(engine, "hit", path=".") == places(engine, "hit")
        assert places(engine, "hit", path="build") == [("build/z.log", 1)]
        assert places(engine, "hit", path="a/y.log") == [("a/y.log", 1)]


def test_a_result_is_cut_only_when_more_hits_exist(tmp_path, open_engine):
    with open_engine(write(tmp_path, {"a": "hit hit\nhit\n", "b": "hit\n"})) as engine:
        assert not engine.search("hit", max_results=3).truncated
        result = engine.search("hit", max_results=2)
        assert (result.hits, result.truncated) == ([("a", 1, "hit hit"), ("a", 2, "hit")], True)


@pytest.mark.parametrize("pattern", ["needle", r"need\w+", r"\bneedle\b"])
def test_a_long_line_is_clipped_around_its_match(tmp_path, open_engine, pattern):
    with open_engine(write(tmp_path, {"a": "é" * 5000 + " needle " + "é" * 5000})) as engine:
        (hit,) = engine.search(pattern).hits
    assert hit.text.strip("é…") == " needle "
    assert len(hit.text) < 400


@pytest.mark.parametrize("pattern", [r"(a+)+$", r"\b(\w+\s?)+\b$", r"^(a|aa|é)*$"])
def test_patterns_that_make_backtrackers_hang(tmp_path, open_engine, pattern):
    with open_engine(write(tmp_path, {"a": "é" + "a" * 50_000 + "!\n"})) as engine:
        assert engine.search(pattern).hits == []


def test_read(tmp_path):
    write(tmp_path, {"a": "one\r\ntwo\x0c2\r\nthree", "bin": b"\0", "empty": ""})
    with Engine(tmp_path, index=False) as engine:
        assert engine.read("a", 2, 99) == [(2, "two\x0c2"), (3, "three")]
        assert engine.read("empty") == []
        for arguments, cause in [
            (("a", 4), "ends at line 3"),
            (("a", 0), "count from 1"),
            (("bin",), "binary"),
            ((".",), "directory"),
            (("missing",), "No file"),
            (("a\0",), "not a valid path"),
        ]:
            with pytest.raises(EngineError, match=cause):
                engine.read(*arguments)
