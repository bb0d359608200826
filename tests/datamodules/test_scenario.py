import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shiftlab.data.errors import InputError
from shiftlab.data.rows import Rows
from shiftlab.datamodules.domain import Domain
from shiftlab.datamodules.scenario import Scenario

seeds = st.integers(0, 1000)


class Numbered(Domain):
    """A row's one feature is its number. Rows 100 to 119 repeat rows 0 to 19."""

    name, class_names, official_rows = "numbered", ("a", "b", "c", "d"), (500, 40)

    def __init__(self, with_test=False, broken=False):
        self.with_test, self.broken = with_test, broken

    def train(self, store):
        numbers = np.arange(120)
        return Rows(
            np.where(self.broken & (numbers == 6), np.inf, numbers)[:, None], numbers % 4, None, numbers % 100
        )

    def test(self, store):
        return Rows(np.arange(200.0, 240)[:, None], np.arange(40) % 4) if self.with_test else None


def split(seed=0, with_test=False, **settings):
    return Scenario("test", "features", [Numbered()], Numbered(with_test), **settings).split(None, seed, True)


def numbers(rows):
    return rows.inputs[:, 0].astype(int)


@given(seeds, st.integers(0, 3), st.integers(0, 30))
def test_only_granted_labels_are_in_the_training_data(seed, shots, validation_rows):
    found = split(seed, True, shots=shots, validation_rows=validation_rows)
    target, truth = found.training.target, found.truth
    granted = target.labels >= 0
    assert len(target) == 120
    assert np.bincount(target.labels[granted], minlength=4).tolist() == [shots] * 4
    assert len(truth.validation) == validation_rows
    assert not granted[truth.validation].any()
    np.testing.assert_array_equal(truth.target_labels, numbers(target) % 4)
    assert (found.target_file.labels < 0).all()
    assert set(numbers(found.oracle_rows("target_labels"))) == set(range(120)) - set(truth.validation)


@given(seeds)
def test_the_rest_is_the_test_set_without_repeats_of_training_rows(seed):
    found = split(seed, shots=1, unlabeled_per_class=5)
    trained = numbers(found.training.target)
    assert np.bincount(trained % 4).tolist() == [6] * 4
    assert set(numbers(found.truth.test)) == {
        number for number in range(120) if number % 100 not in trained % 100
    }
    assert not found.transductive


def test_with_every_row_drawn_the_unlabelled_ones_are_scored():
    found = split(labeled_rows=40, missing_classes=1)
    target = found.training.target
    counts = np.sort(np.bincount(target.labels[target.labels >= 0], minlength=4))
    assert found.transductive
    assert (counts.sum(), counts[0]) == (40, 0)
    assert counts[3] > 2 * counts[1]
    assert not set(numbers(found.truth.test) % 100) & set(numbers(target)[target.labels >= 0] % 100)


def test_imbalance_thins_the_same_classes_in_training_and_test_rows():
    found = split(with_test=True, imbalance=10)
    train, test = np.bincount(found.truth.target_labels), np.bincount(found.truth.test.labels)
    assert (sorted(train), sorted(test)) == ([3, 6, 14, 30], [1, 2, 5, 10])
    np.testing.assert_array_equal(train.argsort(), test.argsort())


def test_a_seed_is_a_draw_and_more_unlabelled_rows_keep_its_labelled_ones():
    def labeled(seed, per_class):
        target = split(seed, shots=2, unlabeled_per_class=per_class).training.target
        return numbers(target)[target.labels >= 0].tolist()

    assert labeled(0, 3) == labeled(0, 9) != labeled(1, 3)


def test_a_share_caps_the_unlabelled_rows_and_source_validation_is_held_out():
    found = split(unlabeled_per_class=20, unlabeled_share=0.5, source_validation_rows=20)
    assert len(found.training.target) == 60
    assert sorted([*numbers(found.training.source), *numbers(found.truth.source_validation)]) == list(
        range(120)
    )


def test_a_subset_is_named():
    assert set(split(with_test=True).subsets) == {"numbered has 120 of the official 500 training rows"}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"shots": 31}, "class a has 30"),
        ({"shots": -1}, "whole number from 0"),
        ({"unlabeled_per_class": 99}, "left for testing"),
        ({"unlabeled_per_class": 0}, "holds no row"),
        ({"labeled_rows": 121}, "choose 0 to 120"),
        ({"shots": 1, "labeled_rows": 1}, "both set"),
    ],
)
def test_an_impossible_draw_is_explained(settings, message):
    with pytest.raises(ValueError, match=message):
        split(**settings)


def test_a_non_finite_feature_is_found():
    with pytest.raises(InputError, match="numbered has NaN or infinite values in 1 rows, first in row 7"):
        Scenario("test", "features", [], Numbered(broken=True)).split(None, 0, False)


def test_an_absent_class_leaves_the_training_and_test_rows():
    found = split(with_test=True, absent_classes=1)
    assert set(found.truth.target_labels) == set(found.truth.test.labels)
    assert len(set(found.truth.test.labels)) == 3
