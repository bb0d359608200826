"""Target labels that were picked for their class, such as the confirmed faults alone.

They say nothing of the class shares, or of where the other classes begin. A model that learns from them only
names their classes more often.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import bdtr

from shiftlab.data.rows import UNLABELED
from shiftlab.datamodules.splitting.split import Split, TrainingData

CHANCE = 0.01


def are_one_sided(data: TrainingData, class_count: int, guessed: Callable[[], np.ndarray]) -> bool:
    """`guessed` gives each target row's class, by a model that has seen none of these labels."""
    is_labeled = data.target.labels >= 0
    named = np.unique(data.target.labels[is_labeled])
    teach_a_class = data.source is not None and not np.isin(named, data.source.labels).all()
    if teach_a_class or len(named) in (0, class_count):
        return False
    if len(named) == 1:
        return True
    # Most rows seem to be of other classes, and far fewer of the labelled rows do than chance would have it.
    seem_other = ~np.isin(guessed(), named)
    share = seem_other.mean()
    return bool(share > 0.5 and bdtr(seem_other[is_labeled].sum(), is_labeled.sum(), share) < CHANCE)


def without_labels(split: Split) -> Split:
    target = split.training.target
    training = replace(split.training, target=replace(target, labels=np.full(len(target), UNLABELED)))
    return replace(split, training=training, frozen=split.frozen and without_labels(split.frozen))


def explanation(labels: np.ndarray, class_names: list[str]) -> str:
    named = " or ".join(f"'{class_names[each]}'" for each in np.unique(labels[labels >= 0]))
    return (
        f"Every label that could teach the model is {named}. Such labels do not show where the other classes "
        "begin, so it has not learnt from them. Label some rows of the other classes too, as in to_label.csv."
    )
