"""A label that is a number."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor

import shiftlab as package
from shiftlab import CommitteeRegressor
from shiftlab.committee.quantity_students import conformal_factor
from tests.support import served

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
INPUTS = ["area", "age"]


def houses(seed, rows=400, larger=0.0, dearer=0.0):
    random = np.random.default_rng(seed)
    area, age, town = (
        random.normal(100 + larger, 15, rows),
        random.uniform(0, 60, rows),
        random.integers(2, size=rows),
    )
    price = (2 * area - age + 30 * town + dearer + random.normal(100, 10, rows)).round(2)
    return pd.DataFrame({"area": area, "age": age, "town": np.array(["Ely", "York"])[town], "label": price})


def with_labels(table, count):
    return table.assign(label=table["label"][:count])


def error(outcome, table):
    return np.abs(outcome.predictions["prediction"] - table["label"]).mean()


def inside(outcome, table):
    return table["label"].between(outcome.predictions["low"], outcome.predictions["high"]).mean()


SOURCE, TARGET, DEARER = houses(0), houses(1, larger=10), houses(1, dearer=60)


@pytest.fixture(scope="module")
def adapted(tmp_path_factory):
    return package.adapt(SOURCE, TARGET.drop(columns="label"), tmp_path_factory.mktemp("run"))


def test_without_labels_it_gives_ranges_and_an_error_that_hold(adapted):
    assert "the label is a quantity" in repr(adapted)
    assert list(adapted.predictions) == ["row", "prediction", "low", "high"]
    assert adapted.estimate["low"] < error(adapted, TARGET) < min(10, adapted.estimate["high"])
    assert 0.87 < inside(adapted, TARGET) < 0.99
    np.testing.assert_allclose(adapted.predict(TARGET), adapted.predictions["prediction"], rtol=1e-6)


def test_predict_and_the_export_agree_with_the_run(run, adapted):
    TARGET.to_csv("new.csv", index=False)
    run("predict", adapted.folder, "new.csv")
    pd.testing.assert_frame_equal(pd.read_csv("predictions.csv"), adapted.predictions, rtol=1e-6)
    run("export", adapted.folder, "model.onnx")
    found = np.column_stack(served("model.onnx", TARGET))
    np.testing.assert_allclose(found, adapted.predictions[["prediction", "low", "high"]], rtol=1e-5)


def test_ten_labels_undo_a_rise_and_fifty_make_the_ranges_hold():
    assert error(package.adapt(SOURCE, with_labels(DEARER, 10)), DEARER) < 13
    outcome = package.adapt(SOURCE, with_labels(DEARER, 50), level=0.8)
    assert inside(outcome, DEARER) == pytest.approx(0.8, abs=0.1)
    assert "coverage" not in outcome.result["assessment"]["measured"]  # those labels have set the ranges


def test_the_loop_of_labelling(tmp_path):
    first = package.adapt(SOURCE, DEARER.drop(columns="label"), tmp_path)
    sheet = first.to_label
    sheet["label"] = DEARER["label"].to_numpy()[sheet["row"].astype(int) - 1]
    before, second = (
        error(first, DEARER),
        package.adapt(SOURCE, DEARER.drop(columns="label"), tmp_path, labels=sheet),
    )
    assert before > 50 > 12 > error(second, DEARER)
    assert second.estimate["low"] < error(second, DEARER) < second.estimate["high"]


@pytest.mark.parametrize("form", ["regressor", "column", "run"])
def test_a_model_is_corrected_without_its_source(adapted, form):
    line, target = Ridge().fit(SOURCE[INPUTS], SOURCE["label"]), with_labels(DEARER, 50)
    if form == "column":
        outcome = package.adapt(target, current=pd.Series(line.predict(target[INPUTS])))
    else:
        outcome = package.adapt(adapted if form == "run" else line, target)
    assert error(outcome, DEARER) < 18  # the line lacks the town, and alone is off by 60
    assert inside(outcome, DEARER) == pytest.approx(0.9, abs=0.08)


@pytest.mark.parametrize(
    "spelt", ["${:,.2f}".format, "{:.2f} kg".format, lambda each: f"{each:.2f}".replace(".", ",")]
)
def test_labels_are_read_as_columns_are(adapted, tmp_path, spelt):
    SOURCE.assign(label=SOURCE["label"].map(spelt)).to_csv(tmp_path / "source.csv", sep=";", index=False)
    outcome = package.adapt(tmp_path / "source.csv", TARGET.drop(columns="label"))
    np.testing.assert_allclose(
        outcome.predictions["prediction"], adapted.predictions["prediction"], rtol=0.02
    )


def test_ratings_stay_classes_unless_told():
    ratings = SOURCE.assign(label=1 + pd.qcut(SOURCE["label"], 5, labels=False))
    assert package.adapt(ratings, TARGET[:50].drop(columns="label")).classes.tolist() == [1, 2, 3, 4, 5]
    assert "low" in package.adapt(ratings, TARGET[:50].drop(columns="label"), task="regression").predictions
    with pytest.raises(ValueError, match="these labels are classes"):
        package.adapt(ratings, TARGET.drop(columns="label"), level=0.8)


def test_a_check_speaks_of_the_error_the_bias_and_the_coverage(adapted, tmp_path):
    sound, dearer = package.check(adapted, [houses(2, larger=10), DEARER], tmp_path).result["periods"]
    assert (sound["holds"], dearer["holds"]) == (True, False)
    found = {name: each["value"] for name, each in dearer["on_labels"].items()}
    assert found == pytest.approx({"error": 60, "bias": -60, "coverage": 0}, abs=3)
    assert found["coverage"] < 0.05


def test_texts_carry_a_quantity():
    def notes(seed):
        rooms = np.random.default_rng(seed).integers(4, size=200)
        words = np.array(["tiny", "modest", "roomy", "vast"])[rooms]
        texts = [f"a {word} flat near stop number {at}" for at, word in enumerate(words)]
        return pd.DataFrame(
            {"note": texts, "label": 50.0 * rooms + np.random.default_rng(seed).normal(100, 5, 200)}
        )

    assert error(package.adapt(notes(0), notes(1), text_model="tfidf"), notes(1)) < 10


def fitted(source, target, **options):
    both = pd.concat([source, target.assign(label=np.nan)])
    return CommitteeRegressor(**options).fit(both.drop(columns="label"), both["label"])


def test_it_follows_a_target_beyond_the_sources_range_with_wider_ranges():
    far = houses(1, larger=100)
    near, model = fitted(SOURCE, houses(1)), fitted(SOURCE, far)
    far, usual = far.drop(columns="label"), SOURCE.drop(columns="label")
    assert model.predict(far).mean() > SOURCE["label"].max()
    widths = [np.diff(each.predict_interval(usual)).mean() for each in (model, near)]
    # The area has moved by 1.9 deviations of all rows, and is one of the three columns that count.
    assert widths[0] / widths[1] == pytest.approx(1 + 0.25 * 1.9 / np.sqrt(3), abs=0.03)


def test_an_even_series_of_doses_is_no_row_counter_if_it_is_the_only_input():
    doses = pd.DataFrame({"dose": np.linspace(0.5, 30, 60)})
    model = CommitteeRegressor().fit(doses, 2 * doses["dose"])
    assert model.predict(pd.DataFrame({"dose": [10.0]})) == pytest.approx([20], abs=0.5)


def test_a_skewed_count_is_never_negative_and_its_ranges_grow_with_it():
    random = np.random.default_rng(0)
    source = pd.DataFrame({"x": (x := random.normal(size=600)), "label": random.poisson(np.exp(1 + x))})
    ranges = fitted(source, source).predict_interval(pd.DataFrame({"x": [-4, -1, 2]}))
    assert ranges.min() >= 0
    assert np.diff(ranges)[2] > 2 * np.diff(ranges)[1]


def test_own_members_and_weights():
    members = [("line", Ridge()), ("neighbours", KNeighborsRegressor())]
    rows, weights = pd.concat([SOURCE, DEARER]), np.repeat([0, 1], 400)
    model = CommitteeRegressor(members).fit(rows.drop(columns="label"), rows["label"], sample_weight=weights)
    assert model.says_["line"] > model.says_["neighbours"]
    assert np.mean(model.predict(DEARER.drop(columns="label")) - DEARER["label"]) == pytest.approx(0, abs=3)


def test_conformal_ranges_hold_new_rows_as_often_as_promised():
    random, reach = np.random.default_rng(0), np.tile([0, -1, 1], (19, 1))
    factors = [conformal_factor(random.uniform(-1, 1, 19), reach, np.ones(19), 0.9) for _ in range(500)]
    assert np.mean(factors) == pytest.approx(0.9, abs=0.01)


NOISE = np.random.default_rng(3).normal(size=400)
DOSES, AREAS = np.repeat(np.arange(1.0, 21), 20), np.sort(np.random.default_rng(3).uniform(40, 200, 400))
TICKETS = 1000 + np.random.default_rng(3).integers(1, 9, 400).cumsum()


@pytest.mark.parametrize(
    ("column", "label", "is_input"),
    [
        (DOSES, 4 * DOSES + NOISE, True),
        (AREAS, 3 * AREAS + 9 * NOISE, True),
        (np.linspace(0, 10, 400), np.linspace(0, 30, 400) + NOISE, True),
        (TICKETS, -np.sort(NOISE), False),
        (NOISE, np.exp(NOISE), False),
    ],
    ids=["doses", "a file sorted by area", "a grid", "a file sorted by the label", "a logarithm"],
)
def test_a_cause_by_which_the_file_is_sorted_stays_and_a_counter_or_a_copy_goes(column, label, is_input):
    source = pd.DataFrame({"extra": column, "age": SOURCE["age"], "label": label})
    target = source.assign(age=TARGET["age"]).drop(columns="label")
    assert ("extra" in package.adapt(source, target).model.step.needed_columns()) == is_input
    assert ("extra" in fitted(source, target).encoder_.schema_.inputs) == is_input
