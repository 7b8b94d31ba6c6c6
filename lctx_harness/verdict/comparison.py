"""The statistics of every comparison of costs: of tasks, of logged runs, of replays."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import median

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, stdtrit

CONFIDENCE = 0.95
FEWEST_FOR_INTERVAL = 5
_RESAMPLES = 10_000
_DRAWS_AT_ONCE = 500_000

Interval = tuple[float, float]


@dataclass(frozen=True, order=True)
class Pair:
    """What one task cost each side."""

    name: str
    base: float
    new: float


@dataclass(frozen=True)
class Comparison:
    """Ratios are new over base."""

    count: int
    base: float
    new: float
    ratio: float
    interval: Interval | None
    median: float
    """Of the tasks' own ratios."""
    geometric_mean: float | None
    geometric_interval: Interval | None
    dearer: int
    cheaper: int
    largest: str
    largest_share: float
    """The most that one task makes up of either side's total."""
    without_largest: float | None


def compare_costs(pairs: Iterable[Pair]) -> Comparison | None:
    """None if the base cost nothing. The same pairs, in any order, give the same interval."""
    ordered = sorted(pairs)
    base, new = math.fsum(x.base for x in ordered), math.fsum(x.new for x in ordered)
    if base <= 0:
        return None

    def share(pair: Pair) -> float:
        return max(pair.base / base, pair.new / new if new else 0)

    largest = max(ordered, key=share)
    rest = base - largest.base
    ratios = [x.new / x.base if x.base else math.inf if x.new else 1.0 for x in ordered]
    logs = np.log(ratios) if all(0 < ratio < math.inf for ratio in ratios) else None
    around_logs = None if logs is None else _interval(logs, np.ones(len(logs)))
    return Comparison(
        count=len(ordered),
        base=base,
        new=new,
        ratio=new / base,
        interval=_interval(np.array([x.new for x in ordered]), np.array([x.base for x in ordered])),
        median=median(ratios),
        geometric_mean=None if logs is None else math.exp(logs.mean()),
        geometric_interval=around_logs and (math.exp(around_logs[0]), math.exp(around_logs[1])),
        dearer=sum(ratio > 1 + 1e-9 for ratio in ratios),
        cheaper=sum(ratio < 1 - 1e-9 for ratio in ratios),
        largest=largest.name,
        largest_share=share(largest),
        without_largest=(new - largest.new) / rest if rest > 0 else None,
    )


def _interval(above: NDArray[np.float64], below: NDArray[np.float64]) -> Interval | None:
    """A bootstrap of sum(above) / sum(below), which draws whole pairs.

    Plain percentiles are too narrow for few pairs, so they are widened as Student's t would be.
    """
    count = len(above)
    if count < FEWEST_FOR_INTERVAL:
        return None
    generator, at_once = np.random.default_rng(0), max(1, _DRAWS_AT_ONCE // count)
    ratios = []
    for done in range(0, _RESAMPLES, at_once):
        drawn = generator.integers(count, size=(min(at_once, _RESAMPLES - done), count))
        totals = below[drawn].sum(axis=1)
        ratios.append(above[drawn].sum(axis=1)[totals > 0] / totals[totals > 0])
    tail = ndtr(math.sqrt(count / (count - 1)) * stdtrit(count - 1, (1 - CONFIDENCE) / 2))
    low, high = np.quantile(np.concatenate(ratios), [tail, 1 - tail])
    return float(low), float(high)
