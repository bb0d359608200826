"""Cross-validation over the labelled target rows."""

from dataclasses import replace

import numpy as np

from shiftlab.data.errors import InputError
from shiftlab.data.rows import UNLABELED
from shiftlab.datamodules.splitting.split import Split


def fold_rows(labels: np.ndarray, seed: int, count: int, index: int | None) -> np.ndarray:
    """Positions of one fold, or of all for None. Rows are dealt class by class, so that folds are alike."""
    labeled = np.random.default_rng(seed).permutation(np.flatnonzero(labels != UNLABELED))
    if len(labeled) < count:
        raise InputError(f"compare.folds is {count}, but only {len(labeled)} target rows are labelled")
    dealt = labeled[np.argsort(labels[labeled], kind="stable")]
    return np.sort(dealt if index is None else dealt[index::count])


def hold_out_fold(split: Split, seed: int, count: int, index: int | None) -> Split:
    """The fold's rows become the test set. Their inputs stay, as unlabelled rows."""
    target = split.training.target
    held = fold_rows(split.fresh_labels, seed, count, index)
    labels = target.labels.copy()
    labels[held] = UNLABELED
    return replace(
        split,
        training=replace(split.training, target=replace(target, labels=labels)),
        truth=replace(split.truth, test=target.take(held)),
        test_positions=split.target_positions[held],
        test_in_target_file=True,
        transductive=True,
        frozen=split.frozen and hold_out_fold(split.frozen, seed, count, index),
    )
