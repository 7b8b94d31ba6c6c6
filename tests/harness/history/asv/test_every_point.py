"""Plain `asv publish` draws every stored point, or fails and names the cause."""

import json

import pytest

from lctx_harness.history.asv import stored
from lctx_harness.history.points import Key


def figure(value, *queries):
    return "tokens", {"query": queries or ["rare"]}, [value] * max(1, len(queries))


@pytest.fixture
def folder(repo, store):
    repo.copy_from_checkout("asv.conf.json", ".gitignore")
    store(repo.path / "results/local", repo.commit("One"), {"a.B.c": figure(1, "rare", "gone")})
    return repo.path / "results/local"


def test_points_of_an_earlier_method_or_parameter_are_a_series_of_their_own(repo, folder, store):
    store(folder, repo.commit("Two"), {"a.B.c": figure(2)}, version="2")
    repo.run("asv", "publish")
    graphs = (repo.path / ".asv/html").glob("graphs/arch-*/**/a.B.c.json")
    drawn = {
        next(p for p in file.parts if "method" in p and "test" not in p): json.loads(
            file.read_text()
        )
        for file in graphs
    }
    assert drawn == {"method-earlier": [[0, [1, 1]]], "method-current": [[1, [2, None]]]}
    old, new = (each.point(Key("a.B.c", ("rare",))) for each in stored.commits(folder, repo.path))
    assert (old.earlier, new.earlier) == (True, False)


@pytest.mark.parametrize("fault", ["off the branch", "unknown", "cut", "machine", "undescribed"])
def test_a_point_that_cannot_be_drawn_fails_the_publishing(repo, folder, store, fault):
    (file,) = stored.result_files(folder)
    if fault in ("off the branch", "unknown"):
        aside = repo.git("commit-tree", "HEAD^{tree}", "-m", "Aside")
        commit = aside if fault == "off the branch" else "f" * 40
        store(folder, commit, {"a.B.c": figure(2)})
        cause = f"asv rm commit_hash={commit}"
    elif fault == "cut":
        file.write_text(file.read_text()[:50])
        cause = file.name
    elif fault == "machine":
        file.with_name("machine.json").unlink()
        cause = "machine.json"
    else:
        (folder / "benchmarks.json").write_text('{"version": 2}')
        cause = "a.B.c is not in benchmarks.json"
    assert cause in " ".join(repo.run("asv", "publish", code=1).split())
