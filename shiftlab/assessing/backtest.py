"""What follows for the real run from holding out each of the source's domains.

benchmarks/backtest.py measures it against the real results.
"""

from collections.abc import Sequence

import numpy as np

from shiftlab.assessing.record import Backtest, Range, Trial

NOTABLE_HARM = 0.01
PRIOR_DOMAINS, HALF_A_DOMAIN = 4, 100
"""The estimate without a backtest counts as so many domains, and a domain of so many rows counts half."""
NORMAL_90 = 1.645


def adapted_share(trials: Sequence[Trial]) -> float:
    """Adapting loses half of the vote if it did harm, and all of it if it surely did."""
    if any(each.members_unadapted is None for each in trials):
        return 1.0
    gains = np.array([each.accuracy - (each.members_unadapted or 0) for each in trials])
    # A gain is the mean of some rows' wins and losses, and so is unsure even if all domains agree.
    spread = np.mean(np.abs(gains) / [each.rows for each in trials]) + gains.var()
    error = np.sqrt(spread / max(1, len(gains) - 1))
    return 1.0 if gains.mean() > -max(NOTABLE_HARM, error) else 0.5 if gains.mean() > -3 * error else 0.0


def informed(guess: Range, backtest: Backtest | None) -> Range:
    """It moves as the domains' estimates erred, and its range grows or shrinks with their scatter."""
    if backtest is None:
        return guess
    trials, lost = backtest.trials, 1 - backtest.adapted_share
    truths = np.array(
        [each.accuracy + lost * ((each.members_unadapted or 0) - each.accuracy) for each in trials]
    )
    estimates, lows, highs = np.array([each.estimate for each in trials]).T
    rows, width = np.array([each.rows for each in trials]), max(guess.high - guess.low, 0.01)
    weights, errors = rows / (rows + HALF_A_DOMAIN), truths - estimates
    total = weights.sum() + PRIOR_DOMAINS
    bias = weights @ errors / total
    # The real target may be harder than any domain was, and its own wider range shows by how much.
    harder = np.maximum(1, width / (highs - lows).clip(0.01))
    scatter = max(0, weights @ (harder**2 * ((errors - bias) ** 2 - truths * (1 - truths) / rows)))
    factor = np.sqrt((PRIOR_DOMAINS + scatter * (2 * NORMAL_90 / width) ** 2) / total)
    ends = guess.accuracy + bias + factor * (np.array(guess) - guess.accuracy)
    return Range(*ends.clip(0, 1).tolist())
