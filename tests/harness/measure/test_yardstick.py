"""The yardstick can fail: wrong answers get no number, and planted costs show."""

import pytest

SCOPE = 'scope = { path = "{path}" }\n'


def assert_no_number(row):
    assert row["status"] == "failed"
    assert [row[key] for key in ("p50_ms", "p95_ms", "p99_ms", "samples_ms", "tokens")] == [
        None
    ] * 5


def test_an_honest_server_is_measured(run_small, fake_subject):
    done = run_small(fake_subject())
    assert (done.code, done.format) == (0, 1)
    assert [(row["query"], row["path"], row["lines_compared"]) for row in done.rows] == [
        ("common", "default", 620),
        ("rare", "default", 1),
        ("negative", "default", 0),
    ]
    assert all(row["jaccard"] == 1 and len(row["samples_ms"]) == 3 for row in done.rows)
    assert done.by_query["negative"]["tokens"] == 1
    (server,) = done.servers
    assert (server["instruction_tokens"], server["answer_cache"]) == (3, "not found")
    assert server["startup_ms"] > 0 and server["peak_memory_mb"] > 1 and server["build_ms"] is None


def test_dropped_hits_get_no_number_and_are_named(run_small, fake_subject):
    done = run_small(fake_subject("lose=src/module_1"))
    assert done.code == 1
    assert_no_number(done.by_query["common"])
    assert done.by_query["common"]["jaccard"] == 0.5
    assert "only the oracle: src/module_10/file_00010.rs:1" in done.out
    assert done.by_query["rare"]["status"] == "ok"


def test_an_exact_subject_may_not_lose_one_folder_of_twenty(run_small, fake_subject):
    assert run_small(fake_subject("lose=src/module_19")).by_query["common"]["jaccard"] == 0.95
    assert run_small(fake_subject("lose=src/module_19", more="exact = true")).code == 1


def test_an_invented_hit_fails_the_negative_query(run_small, fake_subject):
    done = run_small(fake_subject("invent"))
    assert_no_number(done.by_query["negative"])
    assert "nowhere.rs:1" in done.out


def test_a_wrong_walk_takes_the_number_from_the_index_too(run_small, fake_subject):
    honest = fake_subject()
    with open(honest) as file:
        command = file.read().split("\n")[1].replace('"]', '", "lose=src/module_00"]')
    done = run_small(fake_subject(more=f"[walk]\n{command}"))
    rare = [row for row in done.rows if row["query"] == "rare"]
    assert [row["path"] for row in rare] == ["index", "walk"]
    for row in rare:
        assert_no_number(row)


def test_timed_replies_are_checked_too(run_small, fake_subject):
    row = run_small(fake_subject("lazy")).by_query["common"]
    assert_no_number(row)
    assert "2 right hits where 20 were due" in row["reason"]


def test_a_planted_delay_and_a_planted_token_are_reported(bench, fake_subject):
    plain, planted = fake_subject(name="plain"), fake_subject("delay=0.05", "token", name="planted")
    done = bench(
        *("run", "--subject", plain, "--subject", planted, "--corpus", "synthetic-20"),
        *("--query", "absent", "--iters", 3),
    )
    before, after = done.rows
    assert after["tokens"] == before["tokens"] + 1
    assert min(after["samples_ms"]) >= 50


@pytest.mark.parametrize("scope", ["", SCOPE])
def test_a_capped_server_is_checked_on_scopes_that_fit(run_small, fake_subject, scope):
    row = run_small(fake_subject("cap=130", more=scope)).by_query["common"]
    assert (row["status"], row["jaccard"]) == ("ok", 1)
    assert 130 < row["lines_compared"] < 620


@pytest.mark.parametrize("scope", ["", SCOPE])
def test_a_cap_does_not_hide_a_lost_folder(run_small, fake_subject, scope):
    done = run_small(fake_subject("cap=130", "lose=src/module_19", more=scope))
    assert_no_number(done.by_query["common"])


def test_an_answer_cache_is_proven_and_a_nonce_defeats_it(run_small, fake_subject):
    done = run_small(fake_subject("cache"))
    for row in done.rows:
        assert_no_number(row)
        assert '"{nonce}"' in row["reason"]
    assert run_small(fake_subject("cache", arguments=', n = "{nonce}"')).code == 0


def test_a_stale_index_is_not_called_a_cache(run_small, fake_subject):
    done = run_small(fake_subject("stale"))
    assert (done.code, done.servers[0]["answer_cache"]) == (0, "inconclusive")


def test_json_replies_with_lines_from_zero(run_small, fake_subject):
    keys = 'json = { path = "file", line = "row" }\n'
    assert run_small(fake_subject("json", more=keys + "first_line = 0")).code == 0
    assert run_small(fake_subject("json", more=keys)).code == 1


def test_tokens_do_not_depend_on_where_the_corpus_lies(run_small, fake_subject):
    from lctx_harness.measure.tokens import count_tokens

    line = "pub fn flushPassiveEffectsRare(cx: &Context) { cx.drain_pending_effects() }"
    wanted = count_tokens(f"/corpus/src/module_00/file_00000.rs:34 {line}")
    assert run_small(fake_subject("absolute")).by_query["rare"]["tokens"] == wanted


def test_sampled_classes_are_timed_once_each(run_small, fake_subject):
    done = run_small(fake_subject(), "--sampled", 2)
    assert done.code == 0 and len(done.rows) == 8
    assert all(len(row["samples_ms"]) == len(row["patterns"]) == 2 for row in done.rows)


def test_a_huge_hit_set_is_compared_whole_in_parts(run_small, fake_subject, monkeypatch):
    monkeypatch.setattr("lctx_harness.measure.parity.MAX_WHOLE_SET", 100)
    more = SCOPE + "exact = true"
    assert run_small(fake_subject(more=more)).by_query["common"]["lines_compared"] == 620
    assert_no_number(run_small(fake_subject("lose=src/module_13", more=more)).by_query["common"])


@pytest.mark.parametrize("scope", [SCOPE, ""])
def test_one_file_past_our_limit_is_checked_as_far_as_it_can_be(
    bench, fake_subject, monkeypatch, tmp_path, scope
):
    monkeypatch.setattr("lctx_harness.measure.parity.MAX_WHOLE_SET", 100)
    (tmp_path / "code").mkdir()
    (tmp_path / "code" / "huge.txt").write_text("needle\n" * 130)
    asked = ("--corpus", tmp_path / "code", "--query", "needle", "--iters", 1)
    done = bench("run", "--subject", fake_subject(more=scope), *asked)
    assert done.code == 0 and (done.rows[0]["lines_compared"], done.rows[0]["lines_unchecked"]) == (
        100,
        30,
    )
    assert "too large for lctx-bench to check whole" in done.out
    strict = fake_subject("invent", more=scope + "exact = true")
    assert bench("run", "--subject", strict, *asked).code == 1


def test_a_timed_server_finds_nothing_that_the_checked_one_stored(run_small, fake_subject):
    assert run_small(fake_subject("write", "warm")).code == 0
