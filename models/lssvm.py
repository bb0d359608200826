"""The one-vs-all least-squares SVM of GDSDA (Eq. 4), with closed-form leave-one-out predictions (Eq. 8)."""

from collections.abc import Iterator

import torch
from torch import Tensor

CHUNK_ROWS = 4096


class LeastSquaresSVM:
    """Minimises |W|^2 / 2 + C sum_j weight_j |x_j W - s_j|^2: ridge regression at 1 / (2C), with no bias.

    The system is factorised once, in float64; every set of targets after that costs a few products.
    `features` (N, D) stay in their own type and are widened a chunk at a time.
    """

    def __init__(
        self, features: Tensor, cost: float, row_weights: Tensor | None = None, dual: bool | None = None
    ) -> None:
        rows, width = features.shape
        self.features = features
        self.dual = rows <= width if dual is None else dual
        ones = torch.ones(rows, dtype=torch.float64, device=features.device)
        self.row_weights = ones if row_weights is None else row_weights.double()
        ridge = 1 / (2 * cost)
        if self.dual:
            wide = features.double()
            kernel = wide @ wide.T
            kernel.diagonal().add_(ridge / self.row_weights)
            self.inverse = torch.cholesky_inverse(_cholesky(kernel))
            return
        gram = ridge * torch.eye(width, dtype=torch.float64, device=features.device)
        for part, chunk in self._chunks():
            gram.addmm_(chunk.T, chunk * self.row_weights[part, None])
        self.factor = _cholesky(gram)
        whitened = (
            torch.linalg.solve_triangular(self.factor, chunk.T, upper=False) for _, chunk in self._chunks()
        )
        self.leverage = self.row_weights * torch.cat([chunk.square().sum(0) for chunk in whitened])

    def fit(self, targets: Tensor) -> Tensor:
        """W (D, K) for targets (N, K)."""
        if self.dual:
            return self.features.double().T @ (self.inverse @ targets.double())
        weighted = targets.double() * self.row_weights[:, None]
        moments = torch.stack([chunk.T @ weighted[part] for part, chunk in self._chunks()]).sum(0)
        return torch.cholesky_solve(moments, self.factor)

    def leave_one_out(self, targets: Tensor) -> Tensor:
        """Row j's prediction (N, K) by the model that is fitted to all the other rows."""
        targets = targets.double()
        if self.dual:
            return targets - self.inverse @ targets / self.inverse.diagonal()[:, None]
        weights = self.fit(targets)
        fitted = torch.cat([chunk @ weights for _, chunk in self._chunks()])
        return (fitted - self.leverage[:, None] * targets) / (1 - self.leverage[:, None])

    def _chunks(self) -> Iterator[tuple[slice, Tensor]]:
        for start in range(0, len(self.features), CHUNK_ROWS):
            part = slice(start, start + CHUNK_ROWS)
            yield part, self.features[part].double()


def _cholesky(matrix: Tensor) -> Tensor:
    if not matrix.isfinite().all():
        raise ValueError("The student's features hold NaN or infinite values")
    factor, failed = torch.linalg.cholesky_ex(matrix)
    if failed:
        raise ValueError(
            "The student's system is singular at this cost; lower the cost or scale the features"
        )
    return factor
