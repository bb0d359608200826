"""`shiftlab.adapt` makes a model for a target, and `shiftlab.check` says whether it still holds later."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from shiftlab.adapting.outcome import Outcome
from shiftlab.adapting.request import Request
from shiftlab.adapting.run import run_request
from shiftlab.adapting.teachers import outside_models
from shiftlab.conf.values import absolute
from shiftlab.data.errors import as_keyword, spelling
from shiftlab.data.raw import is_frame
from shiftlab.data.schema import Schema
from shiftlab.monitoring.outcome import Check
from shiftlab.monitoring.run import run_check
from shiftlab.saved_model import SavedModel, load_model
from shiftlab.saved_model.inputs import as_inputs

__all__ = ["Check", "Outcome", "adapt", "check"]


def adapt(
    source: Any = None,
    target: str | Path | pd.DataFrame | None = None,
    out: str | Path | None = None,
    *,
    label: str | None = None,
    task: str = "auto",
    level: float | None = None,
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
    domain: str | None = None,
    group: str | None = None,
    weight: str | None = None,
    schema: Schema | str | Path | pd.DataFrame | None = None,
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
    sample: int | None = None,
    target_labels: str = "auto",
    backbone: str | None = None,
    image_size: int | None = None,
    finetune: bool = False,
    text_model: str | None = None,
    text_tokens: int | None = None,
    labels: str | Path | pd.DataFrame | None = None,
    current: Any = None,
    private: bool | None = None,
    settings: Mapping[str, Any] | None = None,
    force: bool = False,
) -> Outcome:
    """Trains a model on the source, or corrects one that you have, so that it works on the target.

    Args:
        source: The labelled data: a pandas or polars frame, or the path of a table, a folder of images or a
            feature file. Or a model to adapt: a fitted classifier with `predict_proba` or a regressor, a
            run's folder or its `Outcome`, or a list of such. With `current`, it may be left out.
        target: The data on which the model must work, in the same form.
        out: The folder for the results. Without it they go to a temporary one; see `Outcome.save`.
        label: The column to predict, unless it is named label, class, target or y.
        task: `classification` or `regression`. By default, labels that are plainly a quantity are one.
        level: For a quantity: the share of the rows whose range should hold the true value. It is 0.9.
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
        domain: A column with each source row's site, device or period. A backtest holds out each in turn.
        group: The column of the patient or the machine, if one has several rows. It is usually found.
        weight: A column of sampling weights, unless it has a name such as `sample_weight`.
        schema: What the columns are: an earlier run's `Outcome.schema` or schema.csv, after your edits.
        text: Columns of free text, where the guess is wrong.
        categorical: Columns of categories, such as codes that look like numbers.
        ignore: Columns to leave out.
        keep: Columns to learn from although they look like identifiers, or seem to give the label away.
        no_label: Labels that mean that the class is not known, such as `N/A`.
        exact_labels: Whether every label is a class as it is written, even `NA`, or `Cat` beside `cat`.
        sheet: The sheet or table to read, in workbooks and databases that have several.
        decimal: `point` or `comma`, for a file in which `1,234` is ambiguous.
        dates: `day-first` or `month-first`, for a file in which `01/02/2024` is ambiguous.
        encoding: Of text files that are not UTF-8, such as `cp1252`.
        skip_unreadable: Whether to leave out the images that cannot be read.
        sample: A longer table is learnt from by a sample of so many rows. It is 200,000, and 0 means all.
        target_labels: `train`, `score` or `ignore`. By default some labels train, and a full set only scores.
        backbone: For images: `google/siglip-<size>`, `facebook/dinov2-<size>` or `timm/<model>`, or several
            that are joined with `+`. `none` trains from scratch.
        image_size: The side in pixels at which the model sees images.
        finetune: Whether to train the backbone too, which takes far longer than using its features.
        text_model: A sentence-transformers name or folder, or `tfidf`. Join several models with `+`.
        text_tokens: How much of a long text is read, in tokens, which are words or their pieces. It is 256.
        labels: An earlier run's to_label.csv, or its `Outcome.to_label`, with some labels filled in.
            They add to the labels that earlier runs in `out` were given.
        current: The model in use, as a column of scores for each class and a row for each target row.
            With a source, it is compared with. Without, it is adapted, and there may be a list of them.
        private: Whether to keep the data's rows out of the report, result.json and to_label.csv.
            By default, a run is private if the one that it replaces or adapts was.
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
    if target is None and current is not None:
        source, target = None, source
    options = dict(locals())
    keeper = TemporaryDirectory(prefix="shiftlab-") if out is None else None
    with spelling(as_keyword):
        folder, trusts_code = run_request(
            Request.of(options), absolute(keeper.name if keeper else out), force
        )
    outcome = Outcome.of_new_run(folder.path, trusts_code, keeper, outside_models(options))
    for warning in outcome.result["warnings"]:
        warnings.warn(warning, stacklevel=2)
    return outcome


def check(
    model: str | Path | Outcome | SavedModel,
    batch: str | Path | pd.DataFrame | Sequence[str | Path | pd.DataFrame],
    out: str | Path | None = None,
    *,
    period: str | None = None,
    every: str = "month",
    group: str | None = None,
    label: str | None = None,
    no_label: str | Sequence[str] = (),
    current: Any = None,
    private: bool | None = None,
    trust_code: bool = False,
    sheet: str | Sequence[str] = (),
    decimal: str | None = None,
    dates: str | None = None,
    encoding: str | None = None,
    skip_unreadable: bool = False,
) -> Check:
    """Says whether a model has probably got worse on a new batch, or on the last of several.

    Args:
        model: A run's folder, its `Outcome`, or what `load_model` opened.
        batch: The new rows, in any form that the model predicts. Any labels among them measure it.
            A list of paths or frames is one batch after another.
        out: A folder for check.json and check.html. A later check adds to the history there.
        period: A column that divides one table into batches.
        every: If that holds dates: `day`, `week`, `month`, `quarter` or `year`.
        group: The column of the patient or the machine, if the model does not know it already.
        label: The column of the true classes, if it has another name than when the model was adapted.
        current: For a model that corrects another: that classifier, or its scores for the batch.
        private: Whether to keep the data's values out of the results. By default, that is as the run was.
        trust_code: Lets a model in a folder import classes from outside torch and shiftlab.
        no_label, sheet, decimal, dates, encoding, skip_unreadable: As for `adapt`.

    Example:
        >>> rows = pd.DataFrame({"size": [1.0, 2.5, 3, 7, 8.5, 9] * 10, "label": [0, 0, 0, 1, 1, 1] * 10})
        >>> outcome = adapt(rows, rows[["size"]] + 0.1)
        >>> check(outcome, rows).holds, check(outcome, rows[["size"]] + 5).holds
        (True, False)
    """
    options = dict(locals())
    if isinstance(model, Outcome):
        saved, options["current"] = model.model, model.scorers(current)
    else:
        saved = model if isinstance(model, SavedModel) else load_model(model, trust_code)
    # A model of one column of texts also takes a list of those.
    batches = batch if isinstance(batch, list | tuple) and any(map(_is_a_batch, batch)) else [batch]
    with spelling(as_keyword):
        origins = [as_inputs(each, saved.step, "batch") for each in batches]
        return run_check(saved, origins, None if out is None else absolute(out), options)


def _is_a_batch(given: Any) -> bool:
    if isinstance(given, str):
        return os.path.exists(given)  # noqa: PTH110 - this never raises, however long a text is
    return is_frame(given) or isinstance(given, os.PathLike)
