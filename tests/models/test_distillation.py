import math

import pytest
import torch

from shiftlab.models.distillation import (
    balance,
    imitation_parameters,
    imitation_step,
    label_sets,
    simplex_grid,
)


def doubles(values):
    return torch.tensor(values, dtype=torch.float64)


def test_label_sets_hold_zero_hard_labels_and_tempered_soft_ones():
    scores = doubles([[[0, 2 * math.log(3)]], [[0, 0]]])
    expected = doubles([[[0, 1], [0.25, 0.75]], [[0, 0], [0.5, 0.5]]])
    torch.testing.assert_close(label_sets(torch.tensor([1, -1]), scores, temperature=2), expected)


def test_one_step_of_algorithm_2_worked_by_hand():
    # With equal weights both rows score their classes equally, so P = (1/2, 1/2) for each.
    left_out = doubles([[[0.4, 0.0], [0.1, 0.5]], [[0.2, 0.0], [0.3, 0.5]]])
    hard = doubles([[1, 0], [0, 0]])
    # Row 1 is labelled: P - y = (-1/2, 1/2), which gives (-0.2, 0.2). Row 2 is not: (0.1, 0.4).
    # The mean is (-0.05, 0.3). At iteration 2: (0.5, 0.5) - (0.45, 0.8) / 2 = (0.275, 0.1).
    stepped = imitation_step(doubles([0.5, 0.5]), left_out, hard, iteration=2)
    torch.testing.assert_close(stepped, doubles([0.275, 0.1]) / 0.375)


@pytest.mark.parametrize("first_row", [[[0, 0], [0, 0]], [[1, 0], [-1, 0]], [[1, 0], [0, 3]]])
def test_weights_that_would_explode_or_turn_negative_go_to_the_labelled_share(first_row):
    left_out, hard = torch.zeros(4, 2, 2).double(), torch.zeros(4, 2).double()
    left_out[0], hard[0, 0] = doubles(first_row), 1
    assert imitation_parameters(left_out, hard, 1).tolist() == [0.25, 0.75]


def test_the_grid_is_the_papers():
    assert simplex_grid(2, 10)[:, 0].tolist() == pytest.approx([step / 10 for step in range(11)])
    grid = simplex_grid(3, 10)
    assert len(grid.unique(dim=0)) == 66
    assert grid.min() == 0
    torch.testing.assert_close(grid.sum(1), torch.ones(66).double())


def test_balancing_reaches_the_prior_as_far_as_it_is_told_to():
    logits = torch.randn(50, 3, generator=torch.Generator().manual_seed(0)).double() + doubles([2, 0, 0])
    prior = doubles([0.2, 0.3, 0.5])
    free, partial, forced = (balance(logits, prior, strength) for strength in (0, 0.5, 1))
    torch.testing.assert_close(free, logits.softmax(1))
    torch.testing.assert_close(forced.mean(0), prior)
    assert prior[0] + 0.05 < partial[:, 0].mean() < free[:, 0].mean() - 0.05
