"""Is a row slower than the margin allows? A t interval, looked at as pairs come in.

The unit is a pair of processes, which gives one log ratio. Looks come at fixed numbers of pairs.
Look k of each row may be wrong with chance ERROR_RATE / (rows * k * (k + 1)). That adds up to less
than ERROR_RATE over all rows and looks, so a run may stop at any look.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from lctx_harness.records.rows import Outcome

ERROR_RATE = 0.05
MIN_PAIRS = 10


def looks() -> Iterator[int]:
    """10, 15, 20, 30, 40, 60, 80, ..."""
    for doubled in itertools.count():
        yield MIN_PAIRS << doubled
        yield (MIN_PAIRS * 3 // 2) << doubled


@dataclass(frozen=True)
class Estimate:
    """The time of the new side over that of the base, with its confidence interval."""

    ratio: float
    low: float
    high: float

    def outcome(self, margin: float) -> Outcome:
        """`same` rules out a slowdown beyond the margin, and does not show such a speed-up."""
        if self.low > 1 + margin:
            return "worse"
        if self.high > 1 + margin:
            return "undecided"
        return "better" if self.high < 1 / (1 + margin) else "same"


def log_ratio(base_ms: Sequence[float], new_ms: Sequence[float], one_pattern: bool) -> float:
    """What one pair of processes says. The calls at one position were made back to back.

    The median drops calls that the machine disturbed. Among different patterns it would also drop
    a slowdown of less than half of them, so there it is the mean.
    """
    each = np.log(new_ms) - np.log(base_ms)
    return float(np.median(each) if one_pattern else np.mean(each))


def interval(log_ratios: Sequence[float], error_rate: float) -> Estimate:
    mean = float(np.mean(log_ratios))
    reach = stats.t.isf(error_rate / 2, len(log_ratios) - 1) * stats.sem(log_ratios)
    return Estimate(math.exp(mean), math.exp(mean - reach), math.exp(mean + reach))


def estimate(log_ratios: Sequence[float], rows: int) -> Estimate:
    """The interval at the last look that these pairs reach, for one of `rows` rows."""
    reached = list(itertools.takewhile(lambda pairs: pairs <= len(log_ratios), looks()))
    look = len(reached)
    return interval(log_ratios[: reached[-1]], ERROR_RATE / (rows * look * (look + 1)))
