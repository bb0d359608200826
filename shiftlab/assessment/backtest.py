"""What follows for the real run from holding out each of the source's domains.

benchmarks/backtest.py measures it against the real results.
"""

import numpy as np

from shiftlab.assessment.intervals import Range
from shiftlab.assessment.record import Backtest

PRIOR_DOMAINS, HALF_A_DOMAIN = 4, 100
"""The estimate without a backtest counts as so many domains, and a domain of so many rows counts half."""
NORMAL_90 = 1.645


def informed(guess: Range, backtest: Backtest | None, measure: str | None = None) -> Range:
    """It moves as the domains' estimates erred, and its range grows or shrinks with their scatter.

    Without a `measure`, it is the accuracy of the likeliest classes.
    """
    trials = [] if backtest is None else backtest.trials
    seen: list[tuple[float, ...]]
    if measure is None:
        seen = [(own.accuracy, each.rows, *own.estimate) for each in trials if (own := each.accuracies)]
    else:
        pairs = ((each.measured.get(measure), each.expected.get(measure)) for each in trials)
        seen = [(truth.value, truth.rows, *own.range) for truth, own in pairs if truth and own]
    if not seen:
        return guess
    truths, rows, estimates, lows, highs = np.array(seen).T
    width = max(guess.high - guess.low, 0.01)
    weights, errors = rows / (rows + HALF_A_DOMAIN), truths - estimates
    total = weights.sum() + PRIOR_DOMAINS
    bias = weights @ errors / total
    # The real target may be harder than any domain was, and its own wider range shows by how much.
    harder = np.maximum(1, width / (highs - lows).clip(0.01))
    scatter = max(0, weights @ (harder**2 * ((errors - bias) ** 2 - truths * (1 - truths) / rows)))
    factor = np.sqrt((PRIOR_DOMAINS + scatter * (2 * NORMAL_90 / width) ** 2) / total)
    ends = guess.accuracy + bias + factor * (np.array(guess) - guess.accuracy)
    return Range(*ends.clip(0, 1).tolist())
