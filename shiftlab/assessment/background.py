"""What the rows show before any model is judged: the kind of shift, and the model that is not adapted."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shiftlab.assessment.sample import Sample, flat
from shiftlab.committee.members import CrossValidated, fitted_line
from shiftlab.committee.regressors import ridge
from shiftlab.committee.stages import Stage, applied
from shiftlab.data.profile import Profile
from shiftlab.data.quantity import Quantity
from shiftlab.data.rows import Block, Inputs, Rows, kind_of_rows
from shiftlab.data.steps import Step
from shiftlab.data.target import TINY, Target

UNADAPTED_ROWS = 20_000
NOTABLE_MOVE = 0.05
"""Of a column, in standard deviations beyond chance."""


@dataclass(frozen=True)
class Background:
    source: Rows | None
    target: Rows
    step: Step
    blocks: tuple[Block, ...]
    label: Target
    fresh: np.ndarray
    """Whether each of the target's rows is not also one of the source's."""
    in_use: Stage | None = None
    """The model that was adapted, if there is no source."""

    @property
    def kind(self) -> str:
        return kind_of_rows(self.blocks)

    @property
    def source_count(self) -> int:
        """Of its rows, or of its groups if it has any."""
        assert self.source is not None
        return len(self.source if self.source.groups is None else np.unique(self.source.groups))

    @cached_property
    def sample(self) -> Sample:
        among = np.flatnonzero(self.fresh) if self.fresh.any() else np.arange(len(self.target))
        return Sample.of(self.source, self.target, self.kind, among)

    @cached_property
    def unadapted(self) -> Stage:
        """The model in use, or else what `method=logistic` gives."""
        return self.in_use or unadapted_line(self._source, self.kind, self.label)

    def unadapted_classes(self, inputs: Inputs, label: Target | None = None) -> np.ndarray:
        """The likeliest ones, unless a `label` brings a rule."""
        return applied(lambda rows: (label or self.label).decide(self.unadapted(rows)), inputs)

    @cached_property
    def line(self) -> CrossValidated:
        """Of the sample's points, for a model that kept no held-out scores of its own."""
        assert self.sample.source is not None
        points = self.sample.source
        return CrossValidated.of(points, self.label, cost=1 / max(float(points.inputs.var(0).mean()), TINY))

    def kind_of_shift(self, shares: np.ndarray | None) -> str:
        """`none`; `shares`, if the source with these class shares looks like the target; or `inputs`."""
        if not self._has_moved_from(self._source):
            return "none"
        return (
            "inputs"
            if shares is None or self._has_moved_from(_with_shares(self._source, shares))
            else "shares"
        )

    @cached_property
    def _source(self) -> Rows:
        assert self.source is not None
        return self.source.sample(UNADAPTED_ROWS)

    @cached_property
    def _profile(self) -> Profile:
        return Profile(self.step).add_rows(self.target.inputs, self.target.groups)

    def _has_moved_from(self, rows: Rows) -> bool:
        moves = self._profile.moves_from(Profile(self.step).add_rows(rows.inputs, rows.groups).shapes())
        return any(each.size > each.chance + NOTABLE_MOVE for each in moves)


def unadapted_line(source: Rows, kind: str, label: Target) -> Stage:
    """A logistic or a ridge regression that has seen nothing of the target."""
    source = source.sample(UNADAPTED_ROWS)
    if isinstance(label, Quantity):
        own = ridge(flat(source.inputs, kind), label.numbers(source.labels), source.weights)
        return lambda rows: own(flat(rows, kind)).repeat(label.count, 1)
    line = fitted_line(Rows(flat(source.inputs, kind), source.labels, weights=source.weights), label.count)
    return lambda rows: line(flat(rows, kind))


def _with_shares(source: Rows, shares: np.ndarray) -> Rows:
    """As many of its rows as can have these class shares."""
    counts = np.bincount(source.labels, minlength=len(shares))
    total = np.min(counts / shares.clip(1e-9), where=counts > 0, initial=len(source))
    order = np.random.default_rng(0).permutation(len(source))
    kept = [
        order[source.labels[order] == label][: int(np.ceil(total * share))]
        for label, share in enumerate(shares)
    ]
    return source.take(np.sort(np.concatenate(kept)))
