"""The committee for columns of numbers and categories."""

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from torch import nn

from shiftlab.datamodules.rows import Rows, spread
from shiftlab.models import inference
from shiftlab.models.graph import neighbor_graph, propagated
from shiftlab.models.progress import ProgressBar
from shiftlab.models.shares import class_shares, normalized
from shiftlab.models.voting import Members, Offset, Views, holding
from shiftlab.training.committee import labels as few
from shiftlab.training.committee.members import Verdict, forest, logistic, probabilities, trained, voting
from shiftlab.training.committee.views import Numbers, View, find_views
from shiftlab.training.learner import Task

NAMES = ("logistic regression", "balanced logistic regression", "random forest", "extra trees")
GRAPH_NAME = "graph"
NEIGHBORS, REACH = 10, 0.8
GRAPH_SAY, GRAPH_SAY_WITH_LABELS = 0.15, 0.3
SOURCE_DISCOUNT, VOTE_DISCOUNT = 0.25, 0.2
"""A frequent class is trusted only so far: votes are divided by its share of the source, and then of the
votes, to these powers. With labelled target rows, which pull towards the rare classes, they are not."""
SPARE_ROWS = 20
MOST_MEASURED_SOURCE_ROWS = 50_000


def fit_tables(source: Rows, target: Rows, numbers: Numbers, trees: int, task: Task) -> Verdict:
    class_count, known = task.class_count, target.take(np.flatnonzero(target.labels >= 0))

    def train(inputs: np.ndarray, labels: np.ndarray, weights: np.ndarray | None) -> list[nn.Module]:
        forests = (RandomForestClassifier, ExtraTreesClassifier)
        estimators = [logistic(), logistic(balanced=True)]
        estimators += [forest(kind, trees, len(labels), class_count, task.seed) for kind in forests]
        return trained(estimators, inputs, labels, weights, class_count)

    with ProgressBar("Training the committee", 4) as progress:
        members = train(source.inputs, source.labels, None)
        progress.reach(1)
        together = nn.Sequential(*voting(members, np.full(len(members), 1 / len(members)), class_count))
        measured = source.take(np.sort(spread(len(source), MOST_MEASURED_SOURCE_ROWS)))
        found = find_views(
            numbers, measured, target.inputs, lambda rows: probabilities(together, rows), task.goal.shares
        )
        names = [name for name, (_, weight) in found.items() if weight > 0 or len(known)]
        views = _layer([found[name][0] for name in names], numbers)
        # With labels to judge them, no view is ruled out beforehand.
        view_weights = normalized(np.array([found[name][1] + 0.1 * bool(len(known)) for name in names]))
        weights = np.repeat(view_weights / len(members), len(members))
        progress.reach(2)
        if len(known):
            before = nn.Sequential(views, *voting(members, weights, class_count))
            guess = (
                class_shares(probabilities(before, target.inputs).argmax(1), class_count) + 0.1 / class_count
            )
            shares = (
                few.likely_shares(normalized(guess), known.labels)
                if task.goal.shares is None
                else task.goal.shares
            )
            votes = inference.scores(nn.Sequential(views, Members(members)), known.inputs).numpy()
            weights = few.reweighted(
                weights, votes.reshape(len(known), -1, class_count), known.labels, shares
            )
            view_weights = weights.reshape(len(names), -1).sum(1)
            # Each labelled row is learnt as every view shows it.
            more = np.outer(few.label_weights(known.labels, shares, len(source)), view_weights).ravel()
            members = train(
                np.concatenate([source.inputs, inference.scores(views, known.inputs).numpy()]),
                np.concatenate([source.labels, known.labels.repeat(len(names))]),
                np.concatenate([np.ones(len(source)), more]),
            )
        labelers = nn.Sequential(views, *voting(members, weights, class_count))
        discounts = not len(known)
        factors = class_shares(source.labels, class_count).clip(1 / len(source)) ** -(
            discounts * SOURCE_DISCOUNT
        )
        votes = normalized(probabilities(labelers, target.inputs) * factors)
        # A handful of rows says little about the shares, so some evenly spread ones join them.
        again = (votes.sum(0) + SPARE_ROWS / class_count) ** -(discounts * VOTE_DISCOUNT)
        labelers.append(holding(Offset(class_count), offset=np.log(factors * again)))
        progress.reach(3)
        graph_member = _graph_member(target, normalized(votes * again), numbers, trees, task)
    say = GRAPH_SAY_WITH_LABELS if len(known) else GRAPH_SAY
    member_weights = (1 - say) * weights.reshape(len(names), -1).sum(0)
    return Verdict(
        nn.Sequential(*voting([labelers, graph_member], np.array([1 - say, say]), class_count)),
        dict(zip(NAMES, member_weights.tolist(), strict=True)) | {GRAPH_NAME: say},
        dict(zip(names, view_weights.tolist(), strict=True)),
    )


def _layer(views: list[View], numbers: Numbers) -> nn.Module:
    scale, shift = np.stack([each.scale for each in views]), np.stack([each.shift for each in views])
    return holding(Views(len(views), numbers.width, numbers.gaps), scale=scale, shift=shift)


def _graph_member(target: Rows, votes: np.ndarray, numbers: Numbers, trees: int, task: Task) -> nn.Module:
    """Like ATDA's target head, it learns from the target alone: from the votes, smoothed over neighbours."""
    rows, values = target.inputs.copy(), target.inputs[:, numbers.columns]
    rows[:, numbers.columns] = ((values - values.mean(0)) / values.std(0).clip(0.05)).clip(-4, 4)
    smoothed = propagated(neighbor_graph(rows, NEIGHBORS, by_cosine=False), votes, REACH, target.labels)
    student = forest(ExtraTreesClassifier, trees // 2 or 1, len(target), task.class_count, task.seed)
    # Large leaves keep it from learning each row by heart, so that it answers new rows alike.
    student.set_params(min_samples_leaf=max(student.min_samples_leaf, 3))
    return trained([student], target.inputs, smoothed.argmax(1), smoothed.max(1), task.class_count)[0]
