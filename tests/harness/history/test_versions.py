"""Points that do not compare must never share an asv version."""

import pytest

from lctx_harness.history import classes, suite
from lctx_harness.history.target import BUILD_VARIABLE, VARIABLE


class Small(classes.Search):
    corpus = "synthetic-40"


@pytest.mark.parametrize(
    "change",
    [
        lambda patch: patch.setenv("ITERS", "7"),
        lambda patch: patch.setenv(BUILD_VARIABLE, "cargo build"),
        lambda patch: patch.setenv(VARIABLE, '{"subject": "lean-ctx", "releases": true}'),
        lambda patch: patch.setattr(Small, "corpus", "synthetic-41"),
        lambda patch: patch.setattr(suite, "METHOD_VERSION", -1),
        lambda patch: patch.setattr("lctx_harness.corpora.synthetic.VERSION", -1),
    ],
)
def test_a_changed_workload_or_method_changes_the_version(monkeypatch, change):
    before = Small().version
    assert Small().version == before
    change(monkeypatch)
    assert Small().version != before
