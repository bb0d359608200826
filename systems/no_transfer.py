"""The GDSDA paper's "No transfer": LIBLINEAR on the labelled target rows alone."""

import warnings
from collections.abc import Sequence

import numpy as np
import torch

from shiftlab.datamodules.contract import Batch, Layout
from shiftlab.models.networks import EncoderFactory
from shiftlab.systems.student import LinearStudent

UNSEEN_SCORE = -1e6


class NoTransfer(LinearStudent):
    def __init__(
        self, input_shape: Sequence[int], class_count: int, features: EncoderFactory, cost: float
    ) -> None:
        super().__init__(input_shape, class_count, features, cost, bias=True)

    def batch_layout(self, rows: int, is_first_step: bool) -> Layout:
        return {"labeled": {"pools": ["labeled"], "rows": "all"}}

    def training_step(self, batch: Batch) -> None:
        from sklearn.svm import LinearSVC

        labels = batch["labeled"].labels.cpu().numpy()
        seen = np.unique(labels)
        weight = np.zeros(self.linear.weight.shape)
        bias = np.full(len(weight), UNSEEN_SCORE)
        bias[seen] = 0
        if len(seen) > 1:
            svm = LinearSVC(C=self.cost, max_iter=10_000, random_state=0)
            with warnings.catch_warnings():
                # One row a class is the point here, not a regression problem in disguise.
                warnings.filterwarnings("ignore", "The number of unique classes")
                svm.fit(self.featurize(batch["labeled"].inputs).cpu().numpy(), labels)
            # For two classes LIBLINEAR fits only the second one's score.
            signs = np.array([-1, 1]) if len(seen) == 2 else np.ones(len(seen))
            weight[seen], bias[seen] = signs[:, None] * svm.coef_, signs * svm.intercept_
        self.linear.weight.copy_(torch.from_numpy(weight))
        self.linear.bias.copy_(torch.from_numpy(bias))
