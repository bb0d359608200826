"""Each of the source's domains in turn as a target whose labels are known."""

import logging
from dataclasses import replace

import numpy as np

from shiftlab.assessment.figures import gain, measured
from shiftlab.assessment.intervals import Range
from shiftlab.assessment.record import Accuracies, Backtest, Trial
from shiftlab.data.rows import UNLABELED, spread
from shiftlab.datamodules.own.domains import testable
from shiftlab.datamodules.scenario import Scenario
from shiftlab.datamodules.splitting.split import Split, TrainingData, Truth
from shiftlab.experiments.specs.run import RunSpec
from shiftlab.experiments.training.fitting import train
from shiftlab.experiments.training.goal import Goal
from shiftlab.experiments.training.learner import Task
from shiftlab.progress import ProgressBar

MOST_DOMAINS, MOST_SOURCE_ROWS, MOST_TARGET_ROWS = 8, 20_000, 5000


def run_backtest(spec: RunSpec, scenario: Scenario, split: Split, task: Task) -> Backtest | None:
    """None unless the source has domains. The user's rule holds for them, but not the target's shares."""
    source = split.training.source
    if source is None or source.domains is None:
        return None
    if not spec.assessed or spec.teachers or spec.method.needs_labels or spec.method.oracle:
        raise ValueError("A backtest needs an assessed method that learns from the source alone")
    names = testable(source.domains, source.labels)
    chosen = np.unique(np.linspace(0, len(names) - 1, min(len(names), MOST_DOMAINS)).round().astype(int))
    logging.getLogger(__name__).info(f"Backtesting {len(chosen)} domains, each like a run of its own.")
    rule = replace(task.goal.spec, classes=None, shares=None)
    trials, task = [], replace(task, journal=None, goal=Goal.of(rule, task.label))
    with ProgressBar("Backtesting", len(chosen)) as progress:
        for name in (names[at] for at in chosen):
            trials.append(_trial(name, spec, scenario, split.training, task))
            progress.reach(len(trials))
    return Backtest(trials, len(set(source.domains) - {""}))


def _trial(name: str, spec: RunSpec, scenario: Scenario, data: TrainingData, task: Task) -> Trial:
    assert data.source is not None
    inside = data.source.domains == name
    source, held = (
        data.source.take(rows[np.sort(spread(len(rows), most))])
        for rows, most in (
            (np.flatnonzero(~inside), MOST_SOURCE_ROWS),
            (np.flatnonzero(inside), MOST_TARGET_ROWS),
        )
    )
    # The held-out labels are in no part of the split.
    target, none = replace(held, labels=np.full(len(held), UNLABELED)), np.zeros(0, int)
    split = Split(
        TrainingData(source, target, described=data.described),
        Truth(target.labels, none, target.take(none), None),
        target_file=target,
        target_positions=np.arange(len(target)),
        test_positions=none,
        test_in_target_file=True,
        transductive=False,
        subsets=[],
    )
    from shiftlab.committee.stages import applied  # it brings scikit-learn, which most runs do without

    trained = train(spec, scenario, split, task)
    scores, cautious = trained.predictor.scores(held.inputs), trained.fitted.unadapted
    assert trained.judge is not None
    hidden = trained.judge.assessment(trained.label, scores, None)
    label, known = trained.label, replace(held, inputs=scores)
    trial = Trial(name, len(held), measured(label, known, known).figures, hidden.expected)
    if not label.has_classes or hidden.estimate is None or hidden.by_row is None:
        return trial

    def accuracy(scores: np.ndarray) -> float:
        return held.mean(scores.argmax(1) == held.labels)

    unadapted = applied(trained.judge.background.unadapted, held.inputs)
    # The estimate is of the accuracy under the rule, and the domains are compared without it.
    estimate = Range(*(min(1, each + hidden.by_row.found.cost_of_rule) for each in hidden.estimate))
    members = None if cautious is None else accuracy(cautious(held.inputs))
    auc_gain = gain(label, known, unadapted, "auc")
    accuracies = Accuracies(accuracy(scores), estimate, accuracy(unadapted), members)
    return trial._replace(accuracies=accuracies, auc_gain=auc_gain and auc_gain.value)
