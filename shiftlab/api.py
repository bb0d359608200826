"""`shiftlab.adapt`: from labelled source data and a target to a model for the target."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from shiftlab.adapting.outcome import Outcome
from shiftlab.adapting.request import Request
from shiftlab.adapting.run import run_request
from shiftlab.datamodules.errors import as_keyword, spelling
from shiftlab.specs.values import absolute

__all__ = ["Outcome", "adapt"]


def adapt(
    source: str | Path | pd.DataFrame,
    target: str | Path | pd.DataFrame,
    out: str | Path | None = None,
    *,
    label: str | None = None,
    seed: int = 0,
    objective: str = "accuracy",
    classes: Iterable[Any] | None = None,
    shares: Mapping[Any, float] | Sequence[float] | None = None,
    describe: str | Path | Mapping[Any, str] | None = None,
    positive: Any = None,
    threshold: float | None = None,
    recall: float | None = None,
    cost_ratio: float | None = None,
    id: str | None = None,
    text: str | Sequence[str] = (),
    categorical: str | Sequence[str] = (),
    ignore: str | Sequence[str] = (),
    keep: str | Sequence[str] = (),
    no_label: str | Sequence[str] = (),
    exact_labels: bool = False,
    sheet: str | Sequence[str] = (),
    decimal: str | None = None,
    dates: str | None = None,
    encoding: str | None = None,
    skip_unreadable: bool = False,
    target_labels: str = "auto",
    backbone: str | None = None,
    image_size: int | None = None,
    finetune: bool = False,
    text_model: str | None = None,
    text_tokens: int | None = None,
    labels: str | Path | pd.DataFrame | None = None,
    current: str | Path | pd.DataFrame | None = None,
    private: bool = False,
    settings: Mapping[str, Any] | None = None,
    force: bool = False,
) -> Outcome:
    """Trains a classifier on the source that is meant to work on the target.

    Args:
        source: The labelled data: a pandas or polars frame, or the path of a table, a folder of images or a
            feature file.
        target: The data on which the model must work, in the same form.
        out: The folder for the results. Without it they go to a temporary one; see `Outcome.save`.
        label: The column of classes, unless it is named label, class, target or y.
        seed: Of the random numbers.
        objective: `accuracy`, or `balanced` for each class to count equally, however rare it is.
        classes: The classes that can occur in the target, if not all can.
        shares: The target's class shares if you know them, such as `{"fine": 0.9, "hot": 0.1}`.
        describe: For photos and text, a phrase for each class whose name says little, or a file of them.
        positive: The class whose rows are to be flagged. At most one of the next three says which rows.
        threshold: Flags a row from this probability on. Without any of the three, it is 0.5.
        recall: Flags the fewest rows that are expected to hold this fraction of that class.
        cost_ratio: Flags as is cheapest, if a miss costs as much as so many false alarms.
        id: A column that names the rows. It is carried into the predictions, and not learnt from.
        text: Columns of free text, where the guess is wrong.
        categorical: Columns of categories, such as codes that look like numbers.
        ignore: Columns to leave out.
        keep: Columns to learn from although they look like identifiers, or seem to give the label away.
        no_label: Labels that mean that the class is not known, such as `N/A`.
        exact_labels: Whether every label is a class as it is written, even `NA`, or `Cat` beside `cat`.
        sheet: The sheet to read, in workbooks that have several.
        decimal: `point` or `comma`, for a file in which `1,234` is ambiguous.
        dates: `day-first` or `month-first`, for a file in which `01/02/2024` is ambiguous.
        encoding: Of text files that are not UTF-8, such as `cp1252`.
        skip_unreadable: Whether to leave out the images that cannot be read.
        target_labels: `train`, `score` or `ignore`. By default some labels train, and a full set only scores.
        backbone: For images: `google/siglip-<size>`, `facebook/dinov2-<size>` or `timm/<model>`, or several
            that are joined with `+`. `none` trains from scratch.
        image_size: The side in pixels at which the model sees images.
        finetune: Whether to train the backbone too, which takes far longer than using its features.
        text_model: A sentence-transformers name or folder, or `tfidf`. Join several models with `+`.
        text_tokens: How much of a long text is read, in tokens, which are words or their pieces. It is 256.
        labels: An earlier run's to_label.csv, or its `Outcome.to_label`, with some labels filled in.
        current: The model in use, as a column of scores for each class and a row for each target row.
        private: Whether to keep the data's rows out of the report and of to_label.csv.
        settings: Any other setting of a run, such as `{"method": "logistic"}`.
        force: Whether to replace a run that is already in `out`.

    Raises:
        ValueError: If the data or an option is unusable. The message says where and why.

    Example:
        >>> source = pd.DataFrame({"size": [1, 2, 3, 7, 8, 9], "label": [0, 0, 0, 1, 1, 1]})
        >>> outcome = adapt(source, pd.DataFrame({"size": [2, 4, 8, 10]}))
        >>> outcome.predict(pd.DataFrame({"size": [1, 9]})).tolist()
        [0, 1]
    """
    options = dict(locals())
    keeper = TemporaryDirectory(prefix="shiftlab-") if out is None else None
    with spelling(as_keyword):
        folder = run_request(Request.of(options), absolute(keeper.name if keeper else out), force)
    outcome = Outcome(folder.path, keeper)
    for warning in outcome.result.get("private_warnings", outcome.result["warnings"]):
        warnings.warn(warning, stacklevel=2)
    return outcome
