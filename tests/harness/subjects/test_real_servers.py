"""The engine and the real lean-ctx, end to end."""

from pathlib import Path

from lctx_harness.subjects.install import installed
from lctx_harness.subjects.subject import BUILT_IN, load_subject


def test_the_engine_on_both_paths(run_small):
    done = run_small("engine")
    assert done.code == 0
    assert [(row["path"], row["jaccard"]) for row in done.rows] == [("index", 1)] * 3 + [
        ("walk", 1)
    ] * 3
    assert "### Walk path (legacy)" in done.out and "### Resident index" in done.out
    assert [server["build_ms"] is None for server in done.servers] == [False, True]


def test_an_index_labelled_as_a_walk_gets_no_number(run_small, tmp_path):
    (tmp_path / "s.toml").write_text(
        (BUILT_IN / "engine.toml").read_text().replace('"--no-index", ', "")
    )
    done = run_small(tmp_path / "s.toml", "--iters", 400, "--query", "absent")
    assert [row["status"] for row in done.rows] == ["ok", "failed"]
    assert "served by" in done.rows[1]["reason"]


def test_lean_ctx_really_searches_on_both_paths(run_small):
    done = run_small("lean-ctx")
    assert done.code == 0, done.out
    assert {row["jaccard"] for row in done.rows} == {1}
    assert done.rows[0]["lines_compared"] > 500  # past its cap, so scopes were asked
    assert [server["answer_cache"] for server in done.servers] == ["not found"] * 2


def test_lean_ctx_left_alone_is_caught_answering_from_its_cache(run_small, tmp_path):
    naive = (BUILT_IN / "lean-ctx.toml").read_text().replace(', _n = "{nonce}"', "")
    kept = [line for line in naive.split("\n") if not line.startswith("not_fresh")]
    (tmp_path / "naive.toml").write_text("\n".join(kept))
    done = run_small(tmp_path / "naive.toml", "--query", "flushPassiveEffectsRare")
    assert done.code == 1 and "from a cache" in done.rows[0]["reason"]


def test_a_binary_of_ones_own_replaces_the_pinned_one(monkeypatch):
    monkeypatch.setenv("LEAN_CTX_BIN", "sh")
    assert Path(installed(load_subject("lean-ctx")).places["program"]).name == "sh"
    assert Path(installed(load_subject("lean-ctx@3.11.4")).places["program"]).name == "lean-ctx"
