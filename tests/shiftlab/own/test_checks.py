"""One check of the data, in training and in prediction."""

import warnings

import numpy as np
import pandas as pd
import pytest

import shiftlab as package
from shiftlab.commands import predict
from shiftlab.data import errors
from shiftlab.data.formats import records
from shiftlab.data.profile.cells import Summary
from shiftlab.data.profile.units import other_units
from tests.release.test_releases import RELEASE

QUICK = {"method.learner.trees": 5}


def weather(seed, rows=200):
    random = np.random.default_rng(seed)
    rain = np.arange(rows) % 2
    columns = {
        "pressure": random.normal(1020 - 20 * rain, 4).round(1),
        "warmth": random.normal(15, 5, rows).round(1),
        "wind": random.choice(["north", "south", "east"], rows),
        "coastal": random.choice([True, False], rows),
    }
    return pd.DataFrame(columns | {"label": np.array(["dry", "wet"])[rain]})


def adapted(source, target, **options):
    with warnings.catch_warnings(action="ignore"):
        return package.adapt(source, target, **{"settings": QUICK} | options)


@pytest.fixture(scope="module")
def model():
    return adapted(weather(0), weather(1))


def first_row(value):
    return lambda frame: frame["pressure"].where(frame.index != 0, value)


FAULTS = [
    ({"pressure": lambda frame: frame["pressure"] / 10}, "'pressure' is about 10 times smaller", True),
    ({"warmth": lambda frame: frame["warmth"] * 1.8 + 32}, "'warmth' is like Fahrenheit for Celsius", True),
    # The model hardly leans on these two columns.
    ({"warmth": np.nan}, "empty in ", False),
    ({"wind": lambda frame: frame["wind"].str[0]}, "'wind' has new values (", False),
    # A code spoils no other row, and counts as a gap in its own.
    ({"pressure": first_row(999_999_999)}, "'pressure' holds 999999999 in ", False),
]


@pytest.mark.parametrize(("change", "said", "is_refused"), FAULTS)
def test_a_fault_is_named_in_training_and_in_prediction(model, change, said, is_refused):
    faulty = weather(2).assign(**change)
    assert said in adapted(weather(0), faulty).result["warnings"][0]
    if is_refused:
        with pytest.raises(ValueError, match=r"The column.*pass anyway=True"):
            model.predict(faulty)
    with pytest.warns(UserWarning, match="The column") as caught:
        model.predict(faulty, anyway=is_refused)
    assert [said in str(each.message) for each in caught] == [True]


def test_a_column_that_the_model_leans_on_must_not_go_empty(model):
    with pytest.raises(ValueError, match=r"'pressure' is empty in.*pass anyway=True"):
        model.predict(weather(2).assign(pressure=np.nan))


def test_a_plain_shift_and_another_spelling_of_yes_are_no_faults(model):
    target = weather(2).assign(
        pressure=lambda frame: frame["pressure"] + 15, warmth=lambda frame: frame["warmth"] * 1.7
    )
    assert adapted(weather(0), target.assign(coastal=target["coastal"].astype(int))).result["warnings"] == []
    with warnings.catch_warnings(action="error", category=UserWarning):
        spelt = model.predict_proba(target.assign(coastal=target["coastal"].map({True: "Y", False: "N"})))
        np.testing.assert_array_equal(spelt, model.predict_proba(target))
        assert len(model.predict(target[:1])) == 1


def test_drift_in_many_columns_is_not_taken_for_units():
    random = np.random.default_rng(0)
    source, target = (pd.DataFrame(random.normal(10, 1, (100, 30))).add_prefix("s") for _ in range(2))
    source["label"] = np.arange(100) % 2
    assert adapted(source, target * np.geomspace(0.05, 20, 30)).result["warnings"] == []
    assert "1,000 times larger" in adapted(source, target * 1000).result["warnings"][0]


def test_a_sentinel_does_not_wipe_out_its_column():
    outcome = adapted(*(weather(seed).assign(pressure=first_row(-999_999)) for seed in (0, 1)))
    assert outcome.result["metrics"]["target_test_accuracy"] > 0.95


def test_one_row_with_a_gap_or_an_extreme_value_is_predicted(model):
    for change in ({"warmth": np.nan}, {"warmth": 15_000.0}):
        with pytest.warns(UserWarning, match="The column 'warmth'"):
            assert len(model.predict(weather(2)[:1].assign(**change))) == 1


def test_other_written_units_in_the_target_are_refused():
    source, target = (
        weather(0).assign(warmth=lambda rows, unit=unit: rows["warmth"].astype(str) + unit)
        for unit in ("°C", "°F")
    )
    with pytest.raises(ValueError, match="'warmth' is in °F in the target, but in °C in the source"):
        adapted(source, target)


def test_at_most_three_warnings_are_printed_and_the_gravest_first():
    changes = [FAULTS[index][0] for index in (0, 2, 3)]
    target = weather(1).assign(**changes[0] | changes[1] | changes[2], height=[1e9, *np.arange(199) % 7])
    result = adapted(weather(0).assign(height=np.arange(200) % 7), target).result
    printed = [line for line in result["summary"] if line.startswith("Warning")]
    assert (len(result["warnings"]), len(printed)) == (4, 3)
    assert "'warmth' (empty in the target)" in printed[0]
    assert "10 times smaller" in printed[1]


def test_other_units_are_refused_and_nothing_is_written_even_in_pieces(model, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(records, "CHUNK_CELLS", 35)
    arguments = [str(model.folder), str(tmp_path / "new.csv"), "--out", str(tmp_path / "out.csv")]
    weather(3).assign(pressure=lambda frame: frame["pressure"] * 100).to_csv(
        tmp_path / "new.csv", index=False
    )
    with pytest.raises(SystemExit, match="2"):
        predict.main(arguments)
    assert capsys.readouterr().err.count("100 times larger") == 1
    assert not (tmp_path / "out.csv").exists()
    predict.main([*arguments, "--anyway"])
    assert "Warning: The column 'pressure'" in capsys.readouterr().err
    weather(3).assign(pressure=first_row(-999)).to_csv(tmp_path / "new.csv", index=False)
    with pytest.raises(SystemExit, match="2"):
        predict.main([*arguments, "--strict"])
    weather(3).sort_values("pressure").to_csv(tmp_path / "new.csv", index=False)
    predict.main(arguments)
    assert len(pd.read_csv(tmp_path / "out.csv")) == 200


def test_an_old_model_gets_the_checks_that_its_statistics_allow(tmp_path, capsys):
    pd.DataFrame({"size": np.linspace(500, 5500, 30), "weight": 40, "colour": "blue"}).to_csv(
        tmp_path / "new.csv"
    )
    predict.main(
        [
            str(RELEASE / "models" / "columns"),
            str(tmp_path / "new.csv"),
            "--out",
            str(tmp_path / "o.csv"),
            "--anyway",
        ]
    )
    said = capsys.readouterr().err
    assert "'size' is about 1,000 times larger" in said
    assert "'colour' has new values (blue)" in said


def test_a_model_remembers_how_its_files_were_read(tmp_path):
    rows = [f"{n % 2 * 3 + 1}.{n:03};{n % 28 + 1:02}/03/2024;grün;{n % 2}" for n in range(40)]
    for name, lines in (("all", rows), ("one", rows[3:4])):
        (tmp_path / f"{name}.csv").write_text("\n".join(["x;day;c;label", *lines]), "cp1252")
    outcome = adapted(*[tmp_path / "all.csv"] * 2, decimal="comma", encoding="cp1252")
    assert outcome.model.step.numeric[0]["mean"] > 1000
    with warnings.catch_warnings(action="error", category=UserWarning):
        alone = outcome.predict_proba(tmp_path / "one.csv")
    np.testing.assert_allclose(alone, outcome.predict_proba(tmp_path / "all.csv")[3:4], atol=1e-6)


def test_what_would_not_fit_is_refused_with_the_estimate(monkeypatch):
    monkeypatch.setattr(errors, "machine_memory", lambda: 100_000)
    with pytest.raises(ValueError, match=r"needs about 0\.\d MB of memory, and this machine has 0\.1 MB"):
        adapted(weather(0, 5000), weather(1))


@pytest.mark.parametrize(("rows", "found"), [(150, {}), (5000, {"dose": "about 10 times smaller"})])
def test_the_tail_of_a_mostly_empty_column_shows_a_unit_only_among_many_rows(rows, found):
    known, new = ({"dose": Summary(rows, 0, [0, 0, 0, 0, top], [0, 500])} for top in (30, 3))
    assert other_units(known, new) == found
