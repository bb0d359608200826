import itertools
import math

import pytest
import torch
from torch.distributions import Normal, kl_divergence

from shiftlab.models import losses
from shiftlab.models.adversarial import DomainAdversary, reversal_schedule, reverse_gradient
from shiftlab.models.layers import NeighborVote


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_weight_constraint_worked_by_hand():
    first, second = torch.tensor([[1.0, 2.0]]), torch.tensor([[3.0, -4.0]])
    assert losses.weight_constraint(first, second) == (3 + 4 + 6 + 8) / 2
    assert losses.weight_constraint(first, second, rows=5) == (3 + 4 + 6 + 8) / 2


def test_the_sampled_constraint_and_its_gradient_average_to_the_exact_ones(monkeypatch):
    weights = [torch.randn(3, 4, requires_grad=True) for _ in range(2)]
    orders = iter(itertools.permutations(range(4)))
    monkeypatch.setattr(torch, "randperm", lambda *_, **__: torch.tensor(next(orders)))
    estimates = torch.stack([losses.weight_constraint(*weights, rows=2) for _ in range(24)])
    exact = losses.weight_constraint(*weights)
    assert estimates.std() > 0
    torch.testing.assert_close(estimates.mean(), exact)
    torch.testing.assert_close(*(torch.autograd.grad(each, weights) for each in (estimates.mean(), exact)))


def test_mmd_equals_the_sum_over_pairs():
    def mean_kernel(first, second):
        distances = [(x - y).square().sum().item() for x in first for y in second]
        return sum(math.exp(-each / (2 * v)) for each in distances for v in losses.MMD_VARIANCES) / len(
            distances
        )

    first, second = torch.randn(5, 7), torch.randn(3, 7) + 1
    expected = mean_kernel(first, first) + mean_kernel(second, second) - 2 * mean_kernel(first, second)
    assert len(losses.MMD_VARIANCES) == 19
    assert losses.squared_mmd(first, second).item() == pytest.approx(expected, rel=1e-4)
    with torch.autocast("cpu"):
        assert losses.squared_mmd(first, second).item() == pytest.approx(expected, rel=1e-4)


def test_the_scaled_mmd_equals_the_sum_over_distinct_pairs_at_any_scale():
    first, second = torch.randn(5, 7), torch.randn(3, 7) + 1
    rows = torch.cat([first, second])
    mean_square = torch.cdist(rows, rows).square().mean().item()

    def mean_kernel(pairs):
        distances = [(x - y).square().sum().item() / mean_square for x, y in pairs]
        return sum(math.exp(-f * each) for each in distances for f in (1, 2, 4, 8, 16)) / len(distances)

    within = sum(mean_kernel(itertools.combinations(each, 2)) for each in (first, second))
    expected = within - 2 * mean_kernel(itertools.product(first, second))
    for scale in (0.01, 1, 100):
        assert losses.scaled_mmd(scale * first, scale * second).item() == pytest.approx(expected, rel=1e-3)


def test_the_scaled_mmd_is_zero_for_one_row_or_equal_rows():
    assert losses.scaled_mmd(torch.randn(5, 7), torch.randn(1, 7)) == 0
    assert losses.scaled_mmd(torch.ones(5, 7), torch.ones(3, 7)) == 0


def test_the_scale_invariant_error_ignores_an_offset():
    wanted = torch.tensor([1.0, 3.0]).reshape(1, 1, 1, 2)
    assert losses.scale_invariant_error(torch.zeros(1, 1, 1, 2), wanted) == (1 + 9) / 2 - (4 / 2) ** 2
    assert losses.scale_invariant_error(wanted + 5, wanted) == 0


def test_subspace_overlap_worked_by_hand():
    code = torch.tensor([[3.0, 7], [3, 7], [-1, 7], [-1, 7]])
    assert losses.subspace_overlap(code, code) == 4**2 / 4
    assert losses.subspace_overlap(code, code[[0, 2, 1, 3]]) == 0


def test_the_triplet_takes_the_nearest_of_each_side():
    similarities = torch.tensor([0.5, 0.1, 0.4, -0.2]).expand(4, 4)
    same_class = torch.tensor([[1, 1, 0, 0], [1, 0, 1, 0], [0, 0, 0, 0], [1, 1, 1, 1]]).bool()
    torch.testing.assert_close(
        losses.nearest_triplet(similarities, same_class, 0.3), torch.tensor([0.2, 0, 0, 0])
    )


def test_the_gaussian_divergence_equals_torchs():
    mean, log_variance, prior_mean, prior_log_variance = values = torch.randn(4, 3, 5)
    expected = kl_divergence(
        Normal(mean, (log_variance / 2).exp()), Normal(prior_mean, (prior_log_variance / 2).exp())
    )
    torch.testing.assert_close(losses.gaussian_divergence(*values), expected.sum(1))


def test_reversal_keeps_the_values_and_turns_the_gradient():
    features = torch.tensor([1.5, -2.0], requires_grad=True)
    passed = reverse_gradient(features, 0.25)
    (passed * torch.tensor([4.0, 8.0])).sum().backward()
    assert passed.tolist() == [1.5, -2]
    assert features.grad.tolist() == [-1, -2]


def test_the_reversal_schedule():
    assert [reversal_schedule(p) for p in (0, 0.1, 1)] == pytest.approx([0, 0.462117, 0.999909], abs=1e-6)


def test_descent_helps_the_domain_head_and_makes_the_features_confuse_it():
    adversary, features = DomainAdversary(3, [4]), torch.randn(2, 6, 3, requires_grad=True)
    before = adversary(*features, 1)
    before.backward()
    assert adversary(*(features - 0.1 * features.grad), 1) > before
    torch.optim.SGD(adversary.parameters(), 0.1).step()
    assert adversary(*features, 1) < before


def test_neighbours_vote_and_the_oldest_give_way():
    vote, right = NeighborVote(rows=3, width=2, class_count=3, neighbors=2), torch.tensor([[1.0, 0]])
    vote.remember(-right, torch.tensor([2]))
    assert vote(right).tolist() == [[0, 0, 1]]
    vote.remember(torch.tensor([[1.0, 0], [0, 1]]), torch.tensor([0, 1]))
    torch.testing.assert_close(vote(right), torch.tensor([[3 / 5, 2 / 5, 0]]))
    vote.remember(right, torch.tensor([0]))
    assert vote(-right)[0, 2] == 0
