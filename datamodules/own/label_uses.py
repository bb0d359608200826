"""Which of a user's target labels train, which validate and which test."""

from dataclasses import replace

import numpy as np

from shiftlab.data.errors import InputError
from shiftlab.data.rows import Rows
from shiftlab.datamodules.own.settings import OwnSettings
from shiftlab.datamodules.rows import concatenate


def grant_labels(
    settings: OwnSettings, labels: np.ndarray, class_names: list[str], random: np.random.Generator
) -> np.ndarray:
    """Whether a method may learn each row's label."""
    granted = np.full(len(labels), settings.use_target_labels and not settings.draw.shots) & (labels >= 0)
    if settings.draw.shots:
        granted[settings.draw.labeled(labels, class_names, random)] = True
    if settings.use_target_labels and not granted.any():
        raise InputError(
            f"scenario.use_target_labels is set, but no row of {settings.files.target} has a label"
        )
    return granted


def with_labeled_file(target: Rows, labeled: Rows) -> Rows:
    assert target.names is not None
    assert labeled.names is not None
    names = [*map(str, target.names), *(f"labeled/{name}" for name in labeled.names)]
    return replace(concatenate([target, labeled]), names=np.array(names, dtype=object))


def divide_labels(
    settings: OwnSettings,
    unused: np.ndarray,
    checks: np.ndarray,
    repeated: np.ndarray,
    random: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """The validation rows and the test rows, among those whose labels are `unused` in training.

    The `checks` of to_label.csv always validate. Rows that are `repeated` from the source do neither.
    """
    draw, files = settings.draw, settings.files
    hidden = np.setdiff1d(unused, np.union1d(checks, repeated))
    if draw.validation_rows > len(hidden):
        raise InputError(
            f"scenario.validation_rows is {draw.validation_rows}, "
            f"but {files.target} has {len(hidden)} labels to spare"
        )
    validation = np.union1d(draw.validation(random.permutation(hidden)), np.setdiff1d(checks, repeated))
    tested = np.setdiff1d(hidden, validation) if files.transductive else hidden[:0]
    if files.transductive and not len(tested) and not np.isin(unused, repeated).any():
        raise InputError(
            f"scenario.test is the target, but {files.target} has no label that is not trained on"
        )
    return validation, tested
