"""The committee for columns of numbers and categories."""

from dataclasses import replace

import numpy as np

from shiftlab.committee.corrector import Teacher, corrected, teaching_weights
from shiftlab.committee.members import JUDGED_ROWS, Members, Panel, out_of_fold, source_folds
from shiftlab.committee.problem import FOLDS, MEASURED_ROWS, Fit, Problem, agreement
from shiftlab.committee.rescaling import FEWEST_ROWS, Scales, mended_distance, on_one_scale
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

SHARP_SKILLS = (0.5, 0.8)
"""Between these skills on the source, its classes count more and more as sharply apart."""
CLEARLY_SURER, SURER_SAY = 0.04, 0.7
"""Rescaled rows of which the members are so much surer get this share of the vote."""
LEAN = 0.35
"""How much of the change in the predicted shares is followed further, if the classes overlap."""
RARE = 0.01


def fit_table(problem: Problem, members: Members, n_jobs: int | None) -> Fit:
    scales, sample = Scales.of(problem.blocks, problem.source), problem.target.sample(MEASURED_ROWS)
    can_rescale = len(scales.columns) and min(len(problem.source), len(sample)) >= FEWEST_ROWS
    aligned = on_one_scale(problem.source, scales, problem.label) if can_rescale else None
    problem = replace(problem, source=aligned or problem.source)
    panel = Panel.of(members, problem.source, problem.label, problem.seed, n_jobs)
    rescale, weight = None, 0.0
    if can_rescale:
        rescale = rescaling(problem, scales, panel.model())
        weight = 1.0 if aligned else evidence_for(rescale, problem, scales, panel)
    model = _as_sure_as_either(_voting(panel.model(), rescale, weight), sample.inputs)
    model = Chain([model, _leaning(probabilities(model, sample.inputs), problem, panel)])
    fit = Fit(
        model,
        unadapted=panel.model(),
        says=dict(zip(panel.copies, panel.says.tolist(), strict=True)),
        agreement=agreement([applied(member, sample.inputs) for member in panel.model().models]),
        source_accuracy=panel.accuracy,
        estimators=panel.estimators,
        rescaled=weight,
    )
    if not len(problem.target.known):
        return fit
    return corrected(fit, _retrained(panel, problem, fit.model, rescale, weight), problem)


def rescaling(problem: Problem, scales: Scales, model: Stage) -> Rescale:
    source, target = problem.source.sample(JUDGED_ROWS), problem.target.sample(MEASURED_ROWS)
    if problem.shares is None:
        return scales.estimated(model, source, target)
    return scales.matching(source, problem.shares, target)


def evidence_for(rescale: Rescale, problem: Problem, scales: Scales, panel: Panel) -> float:
    """The rescaled rows' share of the vote. Either of two signs earns it."""
    before = problem.target.sample(MEASURED_ROWS).inputs
    after, source = rescale(before), problem.source.sample(JUDGED_ROWS).inputs
    closer = mended_distance(*(rows[:, scales.columns] for rows in (source, before, after)))
    # Where the classes are sharply apart, a drift puts rows between them, and undoing it puts them back.
    sure, surer = (probabilities(panel.model(), rows).max(1).mean() for rows in (before, after))
    gained = _sharpness(panel) * np.clip((surer - sure) / CLEARLY_SURER, 0, 1)
    return float(max(closer, SURER_SAY * gained))


def _voting(model: Mean, rescale: Rescale | None, weight: float) -> Stage:
    if rescale is None or weight < RARE:
        return model
    return Chain([rescale, model]) if weight == 1 else BothWays(model, rescale, weight)


def _as_sure_as_either(model: Stage, target: np.ndarray) -> Stage:
    """A vote of two views is less sure than each, though it is right about as often as the better one."""
    if not isinstance(model, BothWays):
        return model
    confidence = max(
        probabilities(model.model, rows).max(1).mean() for rows in (target, model.rescale(target))
    )
    return Chain([model, tempered_to(confidence, applied(model, target))])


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


def _retrained(
    panel: Panel, problem: Problem, model: Stage, rescale: Rescale | None, weight: float
) -> Teacher:
    """The members, trained on the source and the labelled rows. They learn those both ways, as they vote."""
    source, known = problem.source, problem.target.take(problem.target.known)
    folds, heft = deal_folds(known.labels, FOLDS), teaching_weights(problem, model)
    ways = [(known.inputs, 1 - weight)]
    if rescale is not None:
        ways.append((rescale(known.inputs), weight))
    ways = [(inputs, share) for inputs, share in ways if share >= RARE]
    rows = Rows(
        stacked([source.inputs, *(inputs for inputs, _ in ways)]),
        np.append(source.labels, np.tile(known.labels, len(ways))),
        weights=np.concatenate([source.importance, *(share * heft for _, share in ways)]),
    )
    panel = panel.trained_on(rows, np.append(source_folds(source.labels), np.tile(folds, len(ways))))
    by_fold = [_voting(panel.model(fold), rescale, weight) for fold in range(FOLDS)]
    return Teacher(_voting(panel.model(), rescale, weight), out_of_fold(by_fold, known, folds))
