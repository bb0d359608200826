from functools import partial

import numpy as np
import pytest
import torch
from sklearn.linear_model import Ridge
from sklearn.svm import LinearSVC

from shiftlab.datamodules.contract import Part
from shiftlab.models import networks
from shiftlab.models.distillation import label_sets
from shiftlab.systems.gdsda import GDSDA
from shiftlab.systems.gdsda_grid import GDSDAGrid
from shiftlab.systems.gdsda_plus import GDSDAPlus
from shiftlab.systems.no_transfer import NoTransfer

SIZES = {
    "input_shape": [12],
    "class_count": 4,
    "features": partial(networks.encoder, unit_length=True),
    "cost": 0.5,
}
PLUS = {"temperature": 3, "rounds": 5, "student_weight": 1, "labeled_share": 0.3, "prior_strength": 0.75}
TRUTH = torch.arange(120) % 4
FEW = torch.where(torch.arange(120) < 8, TRUTH, -1)
random = torch.Generator().manual_seed(0)
INPUTS = 3 * torch.eye(12)[TRUTH] + torch.randn(120, 12, generator=random)
# The first teacher is noisy and favours class 0; the second knows nothing.
TEACHERS = torch.randn(120, 2, 4, generator=random)
TEACHERS[:, 0] += 2.5 * torch.eye(4)[TRUTH] + torch.tensor([1.5, 0, 0, 0])


def train(system, labels=FEW, teachers=1):
    target = Part(INPUTS, labels, TEACHERS[:, :teachers])
    system.training_step(
        {
            "target": target,
            "test": Part(INPUTS, TRUTH),
            "labeled": Part(INPUTS[labels >= 0], labels[labels >= 0]),
        }
    )
    return system


def gdsda(teachers, several, screen=False):
    return GDSDA(
        **SIZES,
        teacher_count=teachers,
        temperature=20,
        multi_source_temperature=several,
        iterations=50,
        screen_teachers=screen,
    )


def plus(teachers=1, prior=None, **options):
    return GDSDAPlus(**SIZES, teacher_count=teachers, prior=prior, **PLUS | options)


def accuracy(system):
    return (system.predictor()(INPUTS).argmax(1) == TRUTH).double().mean().item()


@pytest.mark.parametrize(("teachers", "several", "temperature"), [(1, 5, 20), (2, 5, 5), (2, None, 40)])
@pytest.mark.parametrize(
    "labels", [FEW, TRUTH, torch.where(FEW == 2, -1, FEW)], ids=["few", "all", "class missing"]
)
def test_the_student_is_ridge_on_the_mixed_labels(teachers, several, temperature, labels):
    system = train(gdsda(teachers, several), labels, teachers)
    mixed = torch.einsum(
        "m,nmk->nk", system.imitation, label_sets(labels, TEACHERS[:, :teachers], temperature)
    )
    ridge = Ridge(alpha=1, fit_intercept=False).fit(torch.nn.functional.normalize(INPUTS), mixed)
    np.testing.assert_allclose(system.linear.weight, ridge.coef_, atol=1e-5)
    details = system.details(["first", "second"][:teachers])
    assert details["lambda_hard"] + sum(
        teacher["lambda"] for teacher in details["teachers"]
    ) == pytest.approx(1)


@pytest.mark.parametrize("labeled_rows", [4, 12, 24, 48, 96, 120])
def test_no_share_of_labels_turns_the_student_against_them(labeled_rows):
    system = train(gdsda(1, None), torch.where(torch.arange(120) < labeled_rows, TRUTH, -1))
    assert system.imitation.min() >= 0
    assert accuracy(system) > 0.6


def test_a_guessing_teacher_is_screened_out():
    labels = torch.where(torch.arange(120) < 40, TRUTH, -1)
    alone, screened = (train(gdsda(count, None, screen=True), labels, count) for count in (1, 2))
    assert screened.imitation.tolist() == [*alone.imitation.tolist(), 0]
    assert torch.equal(screened.linear.weight, alone.linear.weight)


def test_the_grid_keeps_its_best_student():
    system = train(GDSDAGrid(**SIZES, teacher_count=2, temperatures=[1, 20], divisions=10), teachers=2)
    assert system.accuracies.shape == (2, 66)
    assert accuracy(system) == system.accuracies.max() > system.accuracies.median()


@pytest.mark.parametrize(
    "labels",
    [FEW, TRUTH, torch.where(FEW == 2, -1, FEW), torch.full((120,), -1)],
    ids=["few", "all", "missing", "none"],
)
def test_gdsda_plus_beats_its_teacher(labels):
    assert accuracy(train(plus(), labels)) > (TEACHERS[:, 0].argmax(1) == TRUTH).double().mean() + 0.05


def test_gdsda_plus_discounts_a_guessing_teacher():
    assert train(plus(2), torch.where(torch.arange(120) < 40, TRUTH, -1), 2).teacher_weights[1] < 0.1


def test_the_prior_moves_the_predicted_shares():
    even, skewed = (train(plus(prior=prior, prior_strength=1)) for prior in (None, [1, 1, 1, 9]))
    shares = [(system.predictor()(INPUTS).argmax(1) == 3).double().mean() for system in (even, skewed)]
    assert shares[1] > shares[0] + 0.1
    with pytest.raises(ValueError, match="each of 4 classes"):
        plus(prior=[1, 2])


@pytest.mark.parametrize("seen", [[0, 1, 2, 3], [0, 1, 3], [1, 3]])
def test_no_transfer_is_liblinear(seen):
    labels = torch.where(torch.isin(FEW, torch.tensor(seen)), FEW, -1)
    features = torch.nn.functional.normalize(INPUTS)
    expected = (
        LinearSVC(C=0.5, random_state=0).fit(features[labels >= 0], labels[labels >= 0]).predict(features)
    )
    np.testing.assert_array_equal(train(NoTransfer(**SIZES), labels).predictor()(INPUTS).argmax(1), expected)


def test_no_transfer_with_one_class_predicts_it():
    system = train(NoTransfer(**SIZES), torch.where(FEW == 2, FEW, -1))
    assert (system.predictor()(INPUTS).argmax(1) == 2).all()
