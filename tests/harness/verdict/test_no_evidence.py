import pytest

from lctx_harness.records.rows import MeasuredTask
from lctx_harness.verdict.acceptance import accept


def rows(passes):
    figures = {"status": "ok", "calls": 1, "billed_tokens": 1, "tokens": 1, "wall_ms": 1}
    return [MeasuredTask(subject="s", task=task, passed=task in passes, **figures) for task in "ab"]


@pytest.mark.parametrize(
    ("base", "new", "verdict"),
    [
        ("", "", "inconclusive"),
        ("a", "b", "inconclusive"),
        ("", "a", "accepted"),
        ("a", "a", "accepted"),
        ("a", "", "rejected"),
    ],
)
def test_zero_against_zero_accepts_nothing(base, new, verdict):
    assert accept(rows(base), rows(new)).verdict == verdict
