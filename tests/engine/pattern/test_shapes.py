"""The shapes of pattern that skip RE2 must find what ripgrep finds."""

import pytest
from engine.reference import examples, places, ready, ripgrep, write
from hypothesis import given
from hypothesis import strategies as st

from lctx_engine.pattern import shapes
from lctx_engine.pattern.expression import Expression
from lctx_engine.pattern.matcher import compile_pattern

SHAPES = {
    shapes.Literal: ["asks", r"ask\(", r"\\\(", r"\\\\", r"é\."],
    shapes.Chain: ["ask.*ks", r"s.*\(.*a", "é.*ask.*", ".*k.*k.*k.*7", r"\\.*\."],
    shapes.CaselessChain: ["(?i)asks", r"(?i)ASK\(", "(?i)k", "(?i)KS.*as.*7"],
    shapes.WholeWord: [r"\bas\b", r"\bask\b", r"\basks\b", r"\bAsk\b"],
    Expression: [r"asks\w*s", r"ask\(\w*\(as", r"\bé\b", r"\ba\b", "(?i)aſk", r"ask\(?", "a.*?7"],
}
ALTERNATIONS = {
    "asks|ksa|asks": 2,
    r"ask|é日本|k.*7|\bas\b|^_": 5,
    r"(?i)ASKS|7.*é|[|]k|a\|s": 4,
    "(as|ks)k|7_": 2,
    "ks(?i)ask|ASK7": 1,
    "[]|]k|77": 1,
    "7_|": 1,
}
PATTERNS = [pattern for patterns in SHAPES.values() for pattern in patterns] + [*ALTERNATIONS]
PIECES = [
    *(piece.encode() for piece in "as ask asks ks Ask aſ\N{KELVIN SIGN} é — ( . _ 7 \\".split()),  # noqa: SIM905
    *(b" ", b" ", b"\n", b"\r", b"\xff"),
]


def test_each_shape_gets_its_matcher():
    for kind, patterns in SHAPES.items():
        assert {type(each) for pattern in patterns for each in compile_pattern(pattern)} == {kind}


def test_a_pattern_is_split_only_where_that_is_sure():
    assert {pattern: len(compile_pattern(pattern)) for pattern in ALTERNATIONS} == ALTERNATIONS


@examples(4)
@given(st.randoms(use_true_random=True))
def test_shapes_on_generated_text(tmp_path_factory, open_engine, random):
    files = {name: b"".join(random.choices(PIECES, k=4000)) for name in "abc"}
    for number in range(20):  # a match on each side of a window's edge, and across it
        files[f"edge{number}"] = (
            b"xasks" + b"-" * (shapes._STEP_BYTES - number) + " aſ\N{KELVIN SIGN}s asks".encode()
        )
        files[f"twin{number}"] = (
            b"-" * (shapes._STEP_BYTES - number) + "aſ\N{KELVIN SIGN}ſ".encode()
        )
    root = write(tmp_path_factory.mktemp("tree"), files)
    with open_engine(root) as engine:
        for pattern in PATTERNS:
            assert places(engine, pattern) == ripgrep(root, pattern), pattern


@pytest.mark.parametrize("pattern", ["name_7_x", r"\bid\b", r"(?i)mask", r"me_19\w*\(", r"xy\d"])
def test_a_minified_line_is_searched(tmp_path, pattern):
    line = "".join(f"name_{number * number % 99991}_x();" for number in range(9000))
    files = {"a.js": line, "b.js": line + "name_7_x id maſk xy1", "c.js": "id\n" + line}
    with ready(write(tmp_path, files)) as engine:
        found = places(engine, pattern)
    assert found == ripgrep(tmp_path, pattern)
    assert ("b.js", 1) in found
