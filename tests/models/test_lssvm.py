import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

from shiftlab.models import lssvm
from shiftlab.models.lssvm import LeastSquaresSVM

shapes = st.tuples(st.integers(2, 12), st.integers(1, 12))
costs = st.sampled_from([0.05, 0.5, 50.0])


def problem(rows, width):
    random = np.random.default_rng([rows, width])
    return random.normal(size=(rows, width)), random.normal(size=(rows, 3)), random.uniform(0.5, 4, rows)


def ridge(features, targets, weights, cost):
    return Ridge(alpha=1 / (2 * cost), fit_intercept=False).fit(features, targets, sample_weight=weights)


def assert_matches_refits(features, targets, weights, cost, dual):
    svm = LeastSquaresSVM(torch.tensor(features), cost, torch.tensor(weights), dual)
    np.testing.assert_allclose(
        svm.fit(torch.tensor(targets)), ridge(features, targets, weights, cost).coef_.T, atol=1e-8
    )
    refits = [
        ridge(*(np.delete(array, row, 0) for array in (features, targets, weights)), cost).predict(
            features[[row]]
        )[0]
        for row in range(len(features))
    ]
    np.testing.assert_allclose(svm.leave_one_out(torch.tensor(targets)), refits, atol=1e-8)


@given(shapes, costs, st.booleans())
def test_student_and_leave_one_out_equal_ridge_refits(shape, cost, dual):
    assert_matches_refits(*problem(*shape), cost, dual)


@pytest.mark.parametrize("dual", [True, False])
def test_duplicate_rows_a_zero_row_and_a_constant_feature(dual):
    features, targets, weights = problem(9, 4)
    features[:, 0] = 1
    features[1] = features[2] = features[3]
    features[4] = 0
    assert_matches_refits(features, targets, weights, 0.5, dual)


def test_primal_in_chunks_equals_dual(monkeypatch):
    monkeypatch.setattr(lssvm, "CHUNK_ROWS", 7)
    features, targets, _ = map(torch.tensor, problem(30, 10))
    primal, dual = (LeastSquaresSVM(features.float(), 0.5, dual=form) for form in (False, True))
    torch.testing.assert_close(primal.fit(targets), dual.fit(targets))
    torch.testing.assert_close(primal.leave_one_out(targets), dual.leave_one_out(targets))


def test_the_smaller_system_is_chosen():
    assert LeastSquaresSVM(torch.ones(3, 9), 1).dual
    assert not LeastSquaresSVM(torch.ones(9, 3), 1).dual


@pytest.mark.parametrize("dual", [True, False])
@pytest.mark.parametrize("value", [float("nan"), float("inf")])
def test_non_finite_features_are_named(dual, value):
    with pytest.raises(ValueError, match="NaN or infinite"):
        LeastSquaresSVM(torch.tensor([[1.0, value], [0.0, 1.0]]), 0.5, dual=dual)
