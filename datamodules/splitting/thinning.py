"""Uneven or absent target classes for a split that holds every row of the user's files."""

from dataclasses import replace

import numpy as np

from shiftlab.data.errors import InputError
from shiftlab.data.rows import UNLABELED
from shiftlab.datamodules.splitting.draw import thin
from shiftlab.datamodules.splitting.split import Split


def thinned(split: Split, shares: np.ndarray, random: np.random.Generator) -> Split:
    """Each class keeps its share of the unlabelled rows and of the test rows. Granted labels all stay."""
    truth, granted = split.truth, split.training.target.labels != UNLABELED
    if (truth.target_labels == UNLABELED).any():
        raise InputError("Making the target's classes uneven needs a label for each of its rows")
    hidden = thin(truth.target_labels, np.flatnonzero(~granted), shares, random)
    kept = np.union1d(hidden, np.flatnonzero(granted))
    tested = (
        np.flatnonzero(np.isin(split.test_positions, kept))
        if split.test_in_target_file
        else thin(truth.test.labels, np.arange(len(truth.test)), shares, random)
    )
    return replace(
        split,
        training=replace(split.training, target=split.training.target.take(kept)),
        truth=replace(
            truth,
            target_labels=truth.target_labels[kept],
            validation=np.flatnonzero(np.isin(kept, truth.validation)),
            test=truth.test.take(tested),
        ),
        target_positions=kept,
        test_positions=split.test_positions[tested],
        chosen=np.flatnonzero(np.isin(kept, split.chosen)).tolist(),
    )
