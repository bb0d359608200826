"""The committee for columns of numbers and categories."""

from functools import partial

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from torch import nn

from shiftlab.datamodules.rows import Rows, deal_folds, spread
from shiftlab.models import inference
from shiftlab.models.graph import neighbor_graph, propagated
from shiftlab.models.progress import ProgressBar
from shiftlab.models.shares import class_shares, normalized
from shiftlab.models.voting import Members, Offset, Views, holding
from shiftlab.training.committee import labels as few
from shiftlab.training.committee.members import (
    AGREEMENT_ROWS,
    Verdict,
    agreement,
    forest,
    logistic,
    probabilities,
    trained,
    voting,
)
from shiftlab.training.committee.views import Numbers, View, find_views
from shiftlab.training.learner import Task

NAMES = ("logistic regression", "balanced logistic regression", "random forest", "extra trees")
GRAPH_NAME, ALONE_NAME = "graph", "the target's labels alone"
FOLDS, DECISIVE_LEAD, MOST_ALONE_SAY = 3, 0.4, 0.8
NEIGHBORS, REACH = 10, 0.8
GRAPH_SAY, GRAPH_SAY_WITH_LABELS = 0.15, 0.3
SOURCE_DISCOUNT, VOTE_DISCOUNT = 0.25, 0.2
"""A frequent class is trusted only so far: votes are divided by its share of the source, and then of the
votes, to these powers. With labelled target rows, which pull towards the rare classes, they are not."""
SPARE_ROWS = 20
MOST_MEASURED_SOURCE_ROWS = 50_000


def fit_tables(source: Rows, target: Rows, numbers: Numbers, trees: int, task: Task) -> Verdict:
    known = target.take(np.flatnonzero(target.labels >= 0))
    with ProgressBar("Training the committee", 3) as progress:
        panel = _Panel(source, target, numbers, trees, task)
        progress.reach(1)
        labelers, says = panel.learn_from(known) if len(known) else panel.without_labels()
        progress.reach(2)
        graph_member = _graph_member(target, probabilities(labelers, target.inputs), numbers, trees, task)
    say = GRAPH_SAY_WITH_LABELS if len(known) else GRAPH_SAY
    return Verdict(
        nn.Sequential(*voting([labelers, graph_member], np.array([1 - say, say]), task.class_count)),
        {name: (1 - say) * each for name, each in says.items() if each} | {GRAPH_NAME: say},
        agreement(panel.votes(target.inputs[:AGREEMENT_ROWS]), panel.weights.ravel()),
        dict(zip(panel.view_names, panel.weights.sum(1).tolist(), strict=True)),
    )


class _Panel:
    """The members that learn from the source. Each of them votes once on each view of a target row."""

    def __init__(self, source: Rows, target: Rows, numbers: Numbers, trees: int, task: Task) -> None:
        self.source, self.target, self.trees, self.task = source, target, trees, task
        self.members = self._trained(source.inputs, source.labels, None)
        even = np.full(len(NAMES), 1 / len(NAMES))
        predict = partial(probabilities, nn.Sequential(*voting(self.members, even, task.class_count)))
        measured = source.take(np.sort(spread(len(source), MOST_MEASURED_SOURCE_ROWS)))
        found = find_views(numbers, measured, target.inputs, predict, task.goal.shares)
        # With labels to judge them, no view is ruled out beforehand.
        floor = 0.1 if (target.labels >= 0).any() else 0
        self.view_names = [name for name, (_, weight) in found.items() if weight + floor > 0]
        self.views = _layer([found[name][0] for name in self.view_names], numbers)
        self.weights = np.outer(
            normalized(np.array([found[name][1] + floor for name in self.view_names])), even
        )

    def without_labels(self) -> tuple[nn.Module, dict[str, float]]:
        """The network, and each member's say."""
        class_count = self.task.class_count
        factors = class_shares(self.source.labels, class_count).clip(1 / len(self.source)) ** -SOURCE_DISCOUNT
        votes = normalized(probabilities(self._network(), self.target.inputs) * factors)
        # A handful of rows says little about the shares, so some evenly spread ones join them.
        factors *= (votes.sum(0) + SPARE_ROWS / class_count) ** -VOTE_DISCOUNT
        return self._network().append(holding(Offset(class_count), offset=np.log(factors))), self._says(1)

    def learn_from(self, known: Rows) -> tuple[nn.Module, dict[str, float]]:
        """The labelled rows first weigh the voters, which have not seen them, and then train them."""
        source, class_count, shares = self.source, self.task.class_count, self.task.goal.shares
        if shares is None:
            guess = class_shares(probabilities(self._network(), self.target.inputs).argmax(1), class_count)
            shares = few.likely_shares(normalized(guess + 0.1 / class_count), known.labels)
        right = np.mean(probabilities(self._network(), known.inputs).argmax(1) == known.labels)
        alone, say = _labels_alone(known, float(right), self.task)
        votes = self.votes(known.inputs)
        self.weights = few.reweighted(self.weights.ravel(), votes, known.labels, shares).reshape(
            -1, len(NAMES)
        )
        # Each labelled row is learnt as every view shows it.
        more = np.outer(few.label_weights(known.labels, shares, len(source)), self.weights.sum(1))
        self.members = self._trained(
            np.concatenate([source.inputs, inference.scores(self.views, known.inputs).numpy()]),
            np.concatenate([source.labels, known.labels.repeat(len(self.view_names))]),
            np.concatenate([np.ones(len(source)), more.ravel()]),
        )
        both = nn.Sequential(*voting([self._network(), alone], np.array([1 - say, say]), class_count))
        return both if say else self._network(), self._says(1 - say) | {ALONE_NAME: say}

    def votes(self, inputs: np.ndarray) -> np.ndarray:
        """(rows, views * members, classes)."""
        found = inference.scores(nn.Sequential(self.views, Members(self.members)), inputs).numpy()
        return found.reshape(len(inputs), -1, self.task.class_count)

    def _trained(self, inputs: np.ndarray, labels: np.ndarray, weights: np.ndarray | None) -> list[nn.Module]:
        sizes = (self.trees, len(labels), self.task.class_count, self.task.seed)
        forests = [forest(kind, *sizes) for kind in (RandomForestClassifier, ExtraTreesClassifier)]
        return trained(
            [logistic(), logistic(balanced=True), *forests], inputs, labels, weights, self.task.class_count
        )

    def _network(self) -> nn.Sequential:
        return nn.Sequential(self.views, *voting(self.members, self.weights.ravel(), self.task.class_count))

    def _says(self, total: float) -> dict[str, float]:
        return dict(zip(NAMES, (total * self.weights.sum(0)).tolist(), strict=True))


def _layer(views: list[View], numbers: Numbers) -> nn.Module:
    scale, shift = np.stack([each.scale for each in views]), np.stack([each.shift for each in views])
    return holding(Views(len(views), numbers.width, numbers.gaps), scale=scale, shift=shift)


def _labels_alone(known: Rows, rival_accuracy: float, task: Task) -> tuple[nn.Module, float]:
    """A member that ignores the source, in case the classes mean something else in the target.

    Its say grows with its cross-validated lead over the source's members, beyond what chance would give.
    """

    def train(rows: Rows) -> nn.Module:
        estimators = [logistic(), forest(ExtraTreesClassifier, 20, len(rows), task.class_count, task.seed)]
        members = trained(estimators, rows.inputs, rows.labels, None, task.class_count)
        return nn.Sequential(*voting(members, np.full(2, 0.5), task.class_count))

    folds, right = deal_folds(known.labels, FOLDS), 0
    for fold in range(FOLDS if len(known) >= FOLDS else 0):
        held, rest = (known.take(np.flatnonzero(each)) for each in (folds == fold, folds != fold))
        right += np.sum(probabilities(train(rest), held.inputs).argmax(1) == held.labels)
    lead = right / len(known) - rival_accuracy - len(known) ** -0.5
    return train(known), float(np.clip(lead / DECISIVE_LEAD, 0, MOST_ALONE_SAY))


def _graph_member(target: Rows, votes: np.ndarray, numbers: Numbers, trees: int, task: Task) -> nn.Module:
    """Like ATDA's target head, it learns from the target alone: from the votes, smoothed over neighbours."""
    rows, values = target.inputs.copy(), target.inputs[:, numbers.columns]
    rows[:, numbers.columns] = ((values - values.mean(0)) / values.std(0).clip(0.05)).clip(-4, 4)
    smoothed = propagated(neighbor_graph(rows, NEIGHBORS, by_cosine=False), votes, REACH, target.labels)
    student = forest(ExtraTreesClassifier, trees // 2 or 1, len(target), task.class_count, task.seed)
    # Large leaves keep it from learning each row by heart, so that it answers new rows alike.
    student.set_params(min_samples_leaf=max(student.min_samples_leaf, 3))
    return trained([student], target.inputs, smoothed.argmax(1), smoothed.max(1), task.class_count)[0]
