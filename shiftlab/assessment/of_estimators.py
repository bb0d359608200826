"""`shiftlab.assess`: the assessment of `adapt`, for a fitted `CommitteeClassifier`."""

from typing import Any

from sklearn.utils.validation import check_is_fitted

from shiftlab.assessment import assessing
from shiftlab.assessment.background import Background
from shiftlab.assessment.record import Assessment
from shiftlab.assessment.statements import as_lines, statements
from shiftlab.committee.classifier import CommitteeClassifier
from shiftlab.committee.stages import applied
from shiftlab.data.overlap import also_in_source


class Assessed(Assessment):
    """Printing it gives the sentences of `adapt`'s summary."""

    def __repr__(self) -> str:
        return "\n".join(as_lines(statements(self)))


def assess(
    model: CommitteeClassifier, X: Any, y: Any, sample_domain: Any = None, sample_weight: Any = None
) -> Assessment:
    """Says how accurate a committee is likely to be on the target, and what adapting changed.

    It goes by what the committee found on rows that it held out, and trains only a logistic regression to
    compare with. To score a model on labels that it has never seen, use its `score`.

    Args:
        model: A fitted committee.
        X, y, sample_domain, sample_weight: What it was fitted on.

    Example:
        >>> import numpy as np
        >>> X = np.random.default_rng(0).normal(size=(200, 2)) + np.tile([[0], [5]], (100, 1))
        >>> y = np.where(np.arange(200) < 100, np.tile(["low", "high"], 100), None)
        >>> found = assess(CommitteeClassifier().fit(X, y), X, y)
        >>> found.shift, found.estimate.accuracy > 0.9
        ('none', True)
    """
    check_is_fitted(model)
    problem, fit = model.problem_of(X, y, sample_domain, sample_weight), model.fit_
    fresh = ~also_in_source(problem.target, problem.source)
    background = Background(
        problem.source, problem.target, model.encoder_.step_, problem.blocks, problem.label, fresh
    )
    scores = applied(fit.model, problem.target.inputs)
    found = assessing.assess(
        assessing.Candidate(scores, problem.label, True, True, fit.source_accuracy, fit.held_out), background
    )
    return Assessed(**vars(found))
