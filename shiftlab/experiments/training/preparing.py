"""From a run's spec to the rows that its method may see."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from shiftlab.data.rows import kind_of_rows, redrawn
from shiftlab.datamodules.held_out import HeldOutRows
from shiftlab.datamodules.scenario import Scenario
from shiftlab.datamodules.splitting.folds import hold_out_fold
from shiftlab.datamodules.splitting.split import Split, TrainingData
from shiftlab.experiments.specs.run import DEFAULT_METHOD, RunSpec
from shiftlab.experiments.training import finetuning
from shiftlab.experiments.training.kept_teachers import with_outside_scores
from shiftlab.experiments.training.learner import Task
from shiftlab.experiments.training.one_sided_labels import are_one_sided, explanation, without_labels
from shiftlab.experiments.training.teachers import Teacher, load_teachers, stack_scores


def split_and_teachers(spec: RunSpec, scenario: Scenario) -> tuple[Split, list[Teacher]]:
    split = scenario.split(spec.store, spec.seed, "source" in spec.method.uses)
    if spec.fold is not None:
        split = hold_out_fold(split, spec.seed, **spec.fold)
    teachers = load_teachers(spec, scenario, split)
    return with_outside_scores(split, teachers) if spec.method.keeps_teachers else (split, teachers)


def held_out_rows(spec: RunSpec, scenario: Scenario, split: Split) -> HeldOutRows:
    """A method that opens no source is not validated on one."""
    source = partial(scenario.source_validation, split, spec.store) if spec.opens_source else dict
    return HeldOutRows(source, None, split.truth.test, split.target_file)


def training_data(
    spec: RunSpec, scenario: Scenario, split: Split, task: Task, teachers: Sequence[Teacher]
) -> tuple[TrainingData, Split, list[str]]:
    """With the split as it then stands, and remarks on what was left out."""
    method, goal = spec.method, task.goal
    data = replace(
        split.training,
        teacher_scores=stack_scores(teachers, split.target_positions),
        oracle=split.oracle_rows(method.oracle) if method.oracle else None,
    )
    data, remarks = goal.narrow(data, scenario.label), []
    if data.source is not None and data.source.weights is not None and method.name != DEFAULT_METHOD:
        # Only the committee takes weights. Others see each row about as often as its weight says.
        data = replace(data, source=replace(data.source.take(redrawn(data.source.weights)), weights=None))
    may_do_without = spec.own is not None and "target_labels" in method.uses and not method.needs_labels
    if (
        may_do_without
        and task.label.has_classes
        and are_one_sided(data, task.label.count, partial(_guessed, split, data, task))
    ):
        remarks.append(explanation(data.target.labels, scenario.class_names))
        split = without_labels(split)
        data = replace(data, target=split.training.target)
    committee_first = asks_committee_first(spec, data)
    if method.backbone and data.source is not None:
        _announce_finetuning(spec, data, task, split.frozen is None and (committee_first or spec.assessed))
        if split.frozen is None and (committee_first or spec.assessed):
            split = replace(split, frozen=finetuning.frozen_split(split, method.backbone, task))
    if committee_first and split.frozen is not None:
        frozen = goal.narrow(split.frozen.training, scenario.label)
        data = replace(data, teacher_scores=finetuning.committee_scores(frozen, task))
    return data, split, remarks


def asks_committee_first(spec: RunSpec, data: TrainingData) -> bool:
    return spec.method.node.get("committee_first", False) and bool(spec.method.backbone and data.source)


def _guessed(split: Split, data: TrainingData, task: Task) -> np.ndarray:
    """Each target row's class, by the teachers or else by a simple model of the source."""
    if data.teacher_scores is not None:
        return data.teacher_scores.sum(1).argmax(1)
    from shiftlab.assessment.background import unadapted_line  # it brings scikit-learn
    from shiftlab.committee.stages import applied

    seen = split.frozen.training if split.frozen else data
    assert seen.source is not None
    return applied(
        unadapted_line(seen.source, kind_of_rows(seen.blocks), task.label), seen.target.inputs
    ).argmax(1)


def _announce_finetuning(spec: RunSpec, data: TrainingData, task: Task, frozen_too: bool) -> None:
    journal = task.journal
    if journal and journal.progress_title and not journal.folder.checkpoint.exists():
        minutes = math.ceil(finetuning.expected_seconds(spec.method, data, task, frozen_too) / 60)
        logging.getLogger(__name__).info(
            f"Fine-tuning will take about {minutes:,} {'minutes' if minutes > 1 else 'minute'}."
        )
