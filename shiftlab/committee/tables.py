"""The committee for columns of numbers and categories."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from sklearn.metrics import pairwise_distances_argmin_min

from shiftlab.committee.members import JUDGED_ROWS, Members, Panel, out_of_fold, source_folds
from shiftlab.committee.problem import FOLDS, MEASURED_ROWS, Fit, Problem, agreement
from shiftlab.committee.rescaling import FEWEST_ROWS, SMALLEST_SPREAD, Scales, mended_distance, on_one_scale
from shiftlab.committee.stages import (
    BothWays,
    Chain,
    Mean,
    Rescale,
    Shift,
    Stage,
    applied,
    probabilities,
    tempered_to,
)
from shiftlab.data.rows import Rows, deal_folds, stacked
from shiftlab.data.target import TINY

SHARP_SKILLS = (0.5, 0.8)
"""Between these skills on the source, its classes count more and more as sharply apart."""
CLEARLY_CLOSER = (0.3, 0.9)
"""Rescaling mends a little of any distance. Between these parts of it, its say grows from none to all."""
CLEARLY_SURER, SURER_SAY = 0.04, 0.7
"""Rescaled rows of which the members are so much surer get this share of the vote."""
LEAN = 0.35
"""How much of the change in the predicted shares is followed further, if the classes overlap."""
RARE = 0.01


@dataclass(frozen=True)
class View:
    """The target's rows on the source's scale, and their share of the vote."""

    rescale: Rescale
    weight: float
    before: np.ndarray
    after: np.ndarray
    """The members' probabilities for a sample of the target: as it is, and rescaled."""

    @classmethod
    def of(cls, problem: Problem, scales: Scales, panel: Panel) -> Self:
        """Either of two signs earns the rescaled rows a say."""
        source, target = problem.source.sample(JUDGED_ROWS), _of_known_classes(problem)
        before = probabilities(panel.model(), target.inputs)
        if problem.shares is None:
            rescale = scales.estimated(panel.model(), before, source, target)
        else:
            rescale = scales.matching(source, problem.shares, target)
        rescaled = rescale(target.inputs)
        after = probabilities(panel.model(), rescaled)
        mended = mended_distance(
            *(rows[:, scales.columns] for rows in (source.inputs, target.inputs, rescaled))
        )
        closer = np.interp(mended, CLEARLY_CLOSER, (0, 1))
        # Where the classes are sharply apart, a drift puts rows between them, and undoing it puts them back.
        surer = np.clip((after.max(1).mean() - before.max(1).mean()) / CLEARLY_SURER, 0, 1)
        return cls(rescale, float(max(closer, SURER_SAY * _sharpness(panel) * surer)), before, after)

    def voting(self, members: Mean) -> Stage:
        if self.weight == 1:
            return Chain([self.rescale, members])
        return BothWays(members, self.rescale, self.weight)

    def tempering(self) -> Stage:
        """A vote on both is less sure than on each, though it is right about as often as the better one."""
        vote = (1 - self.weight) * self.before + self.weight * self.after
        return tempered_to(max(self.before.max(1).mean(), self.after.max(1).mean()), np.log(vote + TINY))


def fit_table(problem: Problem, members: Members, n_jobs: int | None) -> Fit:
    scales, sample = Scales.of(problem.blocks, problem.source), problem.target.sample(MEASURED_ROWS).inputs
    can_rescale = len(scales.columns) and min(len(problem.source), len(problem.target)) >= FEWEST_ROWS
    aligned = on_one_scale(problem.source, scales, problem.label) if can_rescale else None
    problem = replace(problem, source=aligned or problem.source)
    panel = Panel.of(members, problem.source, problem.label, problem.seed, n_jobs)

    view = View.of(problem, scales, panel) if can_rescale else None
    model: Stage
    if view is not None and aligned is not None:
        view = replace(view, weight=1.0)
        model = view.voting(panel.model())
    elif view is not None and view.weight >= RARE:
        model = Chain([view.voting(panel.model()), view.tempering()])
    else:
        view, model = None, panel.model()
    fit = Fit(
        Chain([model, _leaning(probabilities(model, sample), problem, panel)]),
        unadapted=panel.model(),
        says=dict(zip(panel.copies, panel.says.tolist(), strict=True)),
        agreement=agreement([applied(member, sample) for member in panel.model().models]),
        source_accuracy=panel.accuracy,
        estimators=panel.estimators,
        rescaled=0.0 if view is None else view.weight,
    )
    if not len(problem.target.known):
        return fit
    return _with_labels(fit, panel, problem, view)


def _of_known_classes(problem: Problem) -> Rows:
    """A sample of the target. A new class would pass for a shift, so the rows most like it are left out."""
    target, new = problem.target.sample(MEASURED_ROWS), problem.new_classes
    if not len(new):
        return target
    taught = problem.target.inputs[np.isin(problem.target.labels, new)]
    units = target.inputs.std(0).clip(SMALLEST_SPREAD)
    _, distances = pairwise_distances_argmin_min(target.inputs / units, taught / units)
    return target.take(np.flatnonzero(distances >= np.quantile(distances, len(new) / problem.label.count)))


def _sharpness(panel: Panel) -> float:
    return float(np.interp(panel.skill, SHARP_SKILLS, (0, 1)))


def _leaning(found: np.ndarray, problem: Problem, panel: Panel) -> Shift:
    """Where classes overlap, predictions show only a part of a change of shares.

    This is a damped first step of Saerens et al.'s (2002) re-estimation. More steps follow the errors.
    """
    before = problem.source_shares
    now = (found.sum(0) + FEWEST_ROWS * before) / (len(found) + FEWEST_ROWS)
    power = LEAN * (1 - _sharpness(panel))
    return Shift(power * np.log((now + RARE) / (before + RARE)))


def _with_labels(fit: Fit, panel: Panel, problem: Problem, view: View | None) -> Fit:
    """The members are trained again with the labelled rows. They learn those both ways, as they vote."""
    from shiftlab.committee.corrector import Teacher, corrected, teaching_weights

    source, known = problem.source, problem.target.take(problem.target.known)
    folds, heft = deal_folds(known.labels, FOLDS, known.groups), teaching_weights(problem, fit.model)
    ways = [(known.inputs, 1.0)]
    if view is not None:
        ways = [(known.inputs, 1 - view.weight), (view.rescale(known.inputs), view.weight)]
    rows = Rows(
        stacked([source.inputs, *(inputs for inputs, _ in ways)]),
        np.append(source.labels, np.tile(known.labels, len(ways))),
        weights=np.concatenate([source.importance, *(share * heft for _, share in ways)]),
    )
    panel = panel.trained_on(rows, np.append(source_folds(source), np.tile(folds, len(ways))))
    models: list[Stage] = [panel.model(fold) for fold in (*range(FOLDS), None)]
    if view is not None:
        models = [view.voting(panel.model(fold)) for fold in (*range(FOLDS), None)]
    return corrected(fit, Teacher(models[-1], out_of_fold(models, known, folds)), problem)
