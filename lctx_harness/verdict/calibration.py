"""The rates that a calibration measured, each beside its target."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from scipy import stats

from lctx_harness.records.rows import TrialRow

# Scenario, what goes wrong, and the share of trials in which it may.
_TARGETS = (
    ("idle", "false alarms", Fraction(1, 40)),
    ("idle", "inconclusive", Fraction(4, 40)),
    ("loaded", "false alarms", Fraction(1, 40)),
    ("loaded", "inconclusive", None),
    ("slower", "missed", Fraction(2, 20)),
    ("token", "missed", Fraction(0)),
    ("lost", "missed", Fraction(0)),
)


@dataclass(frozen=True)
class Rate:
    scenario: str
    error: str
    errors: int
    trials: int
    allowed: int | None

    @property
    def met(self) -> bool:
        return self.allowed is None or self.errors <= self.allowed

    @property
    def upper_bound(self) -> float:
        """With 95% confidence the true rate is no higher (Clopper-Pearson, one-sided)."""
        test = stats.binomtest(self.errors, self.trials, alternative="less")
        return float(test.proportion_ci().high)


def rates(rows: Sequence[TrialRow]) -> list[Rate]:
    found = []
    for scenario, error, share in _TARGETS:
        if trials := [row for row in rows if row.scenario == scenario and row.status == "ok"]:
            errors = sum(_went_wrong(row, error) for row in trials)
            allowed = None if share is None else int(share * len(trials))
            found.append(Rate(scenario, error, errors, len(trials), allowed))
    return found


def _went_wrong(row: TrialRow, error: str) -> bool:
    if error == "missed":
        return not row.caught
    if error == "inconclusive":
        return row.verdict == "inconclusive"
    return row.verdict not in ("pass", "inconclusive")
