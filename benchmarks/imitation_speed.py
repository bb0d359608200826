"""Finding GDSDA's lambda: Algorithm 2 against the paper's grid, done with scikit-learn's Ridge."""

import numpy as np
import torch
from _timing import best_of, seconds
from sklearn.linear_model import Ridge

from shiftlab.experiments.runs.hardware import using_threads
from shiftlab.models.distillation import imitation_parameters, label_sets, simplex_grid
from shiftlab.models.lssvm import LeastSquaresSVM

# Office-31 with 1 labelled and 10 unlabelled rows a class, on ResNet-50 features.
CLASSES, ROWS, TEST_ROWS, WIDTH = 31, 341, 2450, 2048
FEATURES, TEST_FEATURES = torch.nn.functional.normalize(torch.rand(ROWS + TEST_ROWS, WIDTH)).split(
    [ROWS, TEST_ROWS]
)
LABELS = torch.where(torch.arange(ROWS) < CLASSES, torch.arange(ROWS), -1)


def algorithm_2(scores: torch.Tensor) -> None:
    svm, sets = LeastSquaresSVM(FEATURES, 0.5), label_sets(LABELS, scores, 20)
    imitation = imitation_parameters(svm.leave_one_out(sets.flatten(1)).reshape(sets.shape), sets[:, 0], 50)
    svm.fit(torch.einsum("m,nmk->nk", imitation, sets))


def ridge_grid(scores: torch.Tensor) -> None:
    for temperature in (1, 2, 5, 10, 20, 50):
        sets = label_sets(LABELS, scores, temperature).float().numpy()
        for mixture in simplex_grid(sets.shape[1], 10).float().numpy():
            student = Ridge(alpha=1, fit_intercept=False).fit(
                FEATURES.numpy(), np.einsum("m,nmk->nk", mixture, sets)
            )
            student.predict(TEST_FEATURES.numpy()).argmax(1)


def compare(sources: int) -> None:
    scores = torch.randn(ROWS, sources, CLASSES)
    ours, theirs = (
        best_of(5, {"ours": lambda: algorithm_2(scores)})["ours"],
        seconds(lambda: ridge_grid(scores)),
    )
    print(f"{sources} sources: Algorithm 2 {ours:.3f} s, the grid {theirs:.2f} s, {theirs / ours:.0f}x")


if __name__ == "__main__":
    with using_threads(1):
        compare(1)
        compare(2)
