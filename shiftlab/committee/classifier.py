"""`CommitteeClassifier`: the method behind `shiftlab.adapt`, as a scikit-learn estimator."""

from dataclasses import replace
from typing import Any

import numpy as np

from shiftlab.committee.base import Adapter, Committee, as_a_table
from shiftlab.committee.members import logistic, usual_members
from shiftlab.committee.problem import Fit, Problem
from shiftlab.committee.stages import Chain, Dampen, Stage
from shiftlab.committee.tables import fit_table
from shiftlab.data.rows import Block, kind_of_rows
from shiftlab.data.target import softmax


class CommitteeClassifier(Adapter, Committee):
    """Learns from a source, and adapts to a target with few labels or none.

    `X` holds the rows of both. It is an array, a sparse matrix, or a pandas or polars frame with categories,
    dates, text and gaps as they are. Target rows whose label is -1, None or NaN are unlabelled, and the
    others are learnt from. With no target rows, the source serves as them.

    Args:
        members: Your own classifiers with `predict_proba`, as a list of (name, estimator). They get encoded
            rows. By default, a table has logistic regression, extra trees, a network and boosted trees.
        random_state: The seed.
        trees: In the default forest.
        target_rows: So many of the target's unlabelled rows are enough to adapt to.
        n_jobs: The threads on which the members are trained, as in scikit-learn.
        schema, text, categorical, ignore, keep, decimal, dates, text_model, device: As for `TableEncoder`.
        predict_anyway: Whether to predict for inputs with a column that seems to be in other units.

    Attributes:
        encoder_: The fitted `TableEncoder`, whose `schema_` says how each column was read.
        named_estimators_: For each member of a table's committee, its three fitted copies.
        estimators_: All of those.
        says_: Each voter's share of the vote.

    Example:
        >>> import pandas as pd
        >>> X = pd.DataFrame({"size": [1, 2, None, 7, 8, 9] * 2, "line": ["a", "a", "a", "b", None, "b"] * 2})
        >>> y = ["low"] * 3 + ["high"] * 3 + [None] * 6
        >>> model = CommitteeClassifier().fit(X, y, sample_domain=[1] * 6 + [-1] * 6)
        >>> model.predict(pd.DataFrame({"size": [8.5], "line": ["b"]})).tolist()
        ['high']
    """

    member_method = "predict_proba"

    def predict_proba(self, X: Any, sample_domain: Any = None) -> np.ndarray:
        """`sample_domain` is taken for skada's sake: one model predicts the rows of every domain."""
        return softmax(self._scores(X))

    def _fit(self, problem: Problem) -> Fit:
        """Which members sit depends on what the rows are. A table need not load the others' code."""
        kind, members = kind_of_rows(problem.blocks), self.members
        front: Stage
        if kind == "embedding" and members is None:
            from shiftlab.committee.embeddings import fit_embeddings

            return fit_embeddings(problem)
        if kind == "counts":
            front, members = Dampen(), members or [("logistic regression", logistic())]
            problem = problem.through(front)
        else:
            plain = (
                Block("numbers", problem.blocks[0].width),
            )  # the user's own members get an embedding whole
            front, problem = as_a_table(problem if kind == "table" else replace(problem, blocks=plain))
        members = members or usual_members(problem.source, problem.label.count, self.trees)
        fit = fit_table(problem, members, self.n_jobs)
        assert fit.unadapted is not None
        return replace(fit, model=Chain([front, fit.model]), unadapted=Chain([front, fit.unadapted]))
