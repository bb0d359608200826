from types import SimpleNamespace

import pytest
import torch

from shiftlab.callbacks.share_correction import ShareCorrection


@pytest.mark.parametrize(
    ("positive", "step", "ratios"),
    [(20, 1, [1.6, 0.4]), (50, 1, [1, 1]), (0, 1, [2, 1 / 3]), (20, 0, [1, 1])],
)
def test_the_last_step_divides_the_odds_by_the_change_of_shares(positive, step, ratios):
    layer, rows = torch.nn.Linear(2, 2), torch.eye(2)[(torch.arange(100) < positive).long()]
    layer.weight.data, layer.bias.data = torch.eye(2), torch.zeros(2)
    pool = SimpleNamespace(
        target_count=100,
        target_inputs=rows.__getitem__,
        target_batches=lambda pieces: map(rows.__getitem__, pieces),
        source_shares=lambda _: torch.full((2,), 0.5),
    )
    trainer = SimpleNamespace(datamodule=pool, current_epoch=step, max_epochs=2)
    ShareCorrection(1.5).after_step(trainer, SimpleNamespace(predictor=lambda: layer))
    torch.testing.assert_close(layer.bias.data, -1.5 * torch.tensor(ratios).float().log())
