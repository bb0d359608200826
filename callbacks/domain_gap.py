"""How far apart the domains are in the encoder's features: the paper's Figures 3 and 4g."""

from pathlib import Path
from typing import Any

import numpy as np
from lightning import Callback, Trainer

from shiftlab.callbacks.access import is_last_step
from shiftlab.data.errors import require_count
from shiftlab.data.rows import spread
from shiftlab.datamodules.contract import HasEncoder
from shiftlab.datamodules.splitting.split import Split
from shiftlab.models.inference import apply, evaluating


class DomainGap(Callback):
    """The proxy A-distance and a t-SNE picture, after pre-training and after the last step."""

    def __init__(self, split: Split, figures_dir: Path, distance_rows: int, picture_rows: int) -> None:
        require_count("distance_rows", distance_rows, 4)
        require_count("picture_rows", picture_rows, 4)
        self.data = split.training
        self.figures_dir = figures_dir
        self.distance_rows = distance_rows
        self.picture_rows = picture_rows

    def on_train_epoch_end(self, trainer: Trainer, system: Any) -> None:
        if self.data.source is None or (trainer.current_epoch and not is_last_step(trainer)):
            return
        count = min(len(self.data.source), len(self.data.target), self.distance_rows)
        if count < 4 or not isinstance(system, HasEncoder):
            return
        module: Any = system
        with evaluating(module):
            source, target = (
                apply(system.encode, rows.inputs[spread(len(rows), count)], module.device).float().numpy()
                for rows in (self.data.source, self.data.target)
            )
        module.log("a_distance", proxy_a_distance(source, target))
        moment = "after" if trainer.current_epoch else "before"
        if trainer.is_global_zero:
            path = self.figures_dir / f"tsne_{moment}.png"
            draw_tsne(source[: self.picture_rows], target[: self.picture_rows], path)


def proxy_a_distance(source: np.ndarray, target: np.ndarray) -> float:
    """2 (1 - 2 error), where the error is that of a linear SVM that tells held-out rows' domains apart."""
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import LinearSVC

    features = np.concatenate([source, target])
    domains = np.repeat([0, 1], [len(source), len(target)])
    classifier = make_pipeline(StandardScaler(), LinearSVC(C=0.1, dual=False, random_state=0))
    error = 1 - classifier.fit(features[::2], domains[::2]).score(features[1::2], domains[1::2])
    return max(0.0, 2 * (1 - 2 * error))


def draw_tsne(source: np.ndarray, target: np.ndarray, path: Path) -> None:
    from matplotlib.figure import Figure
    from sklearn.manifold import TSNE

    features = np.concatenate([source, target])
    # A random start, because PCA's divides by zero when an encoder has collapsed.
    tsne = TSNE(perplexity=min(30, len(features) / 3), init="random", max_iter=500, random_state=0)
    points = tsne.fit_transform(features)
    figure = Figure(figsize=(3.6, 3.6), layout="constrained")
    axes = figure.subplots()
    (x, y), count = points.T, len(source)
    axes.scatter(x[:count], y[:count], s=5, color="tab:blue", label="source")
    axes.scatter(x[count:], y[count:], s=7, color="tab:red", marker="x", linewidths=0.7, label="target")
    axes.set_axis_off()
    figure.legend(loc="outside lower center", ncols=2, frameon=False, markerscale=2)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=90)
