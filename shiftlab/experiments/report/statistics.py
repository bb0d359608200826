"""Summaries of values that are keyed by seed."""

import math
import statistics
from collections.abc import Sequence

BySeed = dict[int, float]


def mean_and_deviation(values: BySeed) -> tuple[float | None, float | None]:
    """The sample standard deviation needs two values."""
    numbers = list(values.values())
    if not numbers:
        return None, None
    mean = statistics.fmean(numbers)
    squares = math.fsum((number - mean) ** 2 for number in numbers)
    return mean, math.sqrt(squares / (len(numbers) - 1)) if len(numbers) > 1 else None


def average(columns: Sequence[BySeed]) -> BySeed:
    """Each seed's mean over the columns, for the seeds that all of them have."""
    seeds = set.intersection(*(set(column) for column in columns))
    return {seed: statistics.fmean(column[seed] for column in columns) for seed in sorted(seeds)}


def differences(values: BySeed, baseline: BySeed) -> BySeed:
    return {seed: value - baseline[seed] for seed, value in values.items() if seed in baseline}


def interval(values: BySeed) -> tuple[float, float] | None:
    """Student's 95% interval of the mean."""
    from scipy.special import stdtrit

    mean, deviation = mean_and_deviation(values)
    if mean is None or deviation is None:
        return None
    margin = float(stdtrit(len(values) - 1, 0.975)) * deviation / math.sqrt(len(values))
    return mean - margin, mean + margin
