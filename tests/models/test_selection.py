import pytest
import torch

from shiftlab.models.selection import REJECTED, ClassAwareSelector

EVEN = torch.tensor([0.5, 0.5], dtype=torch.float64)


def logits(margins):
    margins = torch.as_tensor(margins, dtype=torch.float32)
    return torch.stack([torch.zeros_like(margins), margins], 1)


def test_a_class_that_is_less_sure_still_gets_its_surest_rows():
    scores = logits([9, 8, 7, 6, -0.1, -0.4, -0.2, -0.3])
    labels = ClassAwareSelector(first_share=0.5)(scores, scores, EVEN, 0)
    assert labels.tolist() == [1, 1, REJECTED, REJECTED, REJECTED, 0, REJECTED, 0]


@pytest.mark.parametrize(("progress", "kept"), [(0, 20), (0.25, 50), (0.5, 80), (0.9, 80)])
def test_the_kept_share_grows(progress, kept):
    scores = logits(torch.linspace(-5, 5, 100))
    selector = ClassAwareSelector(first_share=0.2, last_share=0.8, grown_at=0.5)
    assert (selector(scores, scores, EVEN, progress) != REJECTED).sum() == kept


def test_the_labellers_must_still_agree():
    assert ClassAwareSelector()(logits([3, 3]), logits([2, -1]), EVEN, 1).tolist() == [1, REJECTED]


@pytest.mark.parametrize(
    ("found", "progress", "aligned"),
    [(70, 0.5, 50), (70, 0.1, 70), (90, 0.5, 90), (100, 0.5, 100)],
)
def test_a_small_drift_is_corrected_and_a_clearly_uneven_target_is_not(found, progress, aligned):
    scores = logits((torch.arange(100) + found - 99.5) / 5)
    selector = ClassAwareSelector(alignment=1, align_from=0.2, tolerance=3)
    assert (selector(scores, scores, EVEN, progress) == 1).sum() == aligned


def test_a_class_that_the_target_lacks_gets_no_row_while_the_others_are_aligned():
    scores = torch.cat([logits((torch.arange(100) - 34.5) / 5), torch.full((100, 1), -4.0)], 1)
    labels = ClassAwareSelector(alignment=1)(scores, scores, torch.full([3], 1 / 3, dtype=torch.float64), 1)
    assert labels.bincount(minlength=3).tolist() == pytest.approx([50, 50, 0], abs=1)
    assert 2 not in labels


def test_with_a_reach_a_doubtful_row_follows_its_neighbours():
    features = torch.eye(2).repeat_interleave(9, 0) + torch.linspace(0, 0.1, 18)[:, None]
    logits = 3 * torch.eye(2).repeat_interleave(9, 0)
    logits[0] = torch.tensor([0, 0.5])
    arguments = (logits, logits, torch.tensor([0.5, 0.5]), 0, features)
    assert ClassAwareSelector()(*arguments)[0] == 1
    assert ClassAwareSelector(reach=0.75)(*arguments).tolist() == [0] * 9 + [1] * 9
