"""Columns and rows that would make a wrong model look right."""

import numpy as np
import pandas as pd
import pytest

from shiftlab import TableEncoder
from shiftlab.data.opened import OwnData
from shiftlab.data.reading import Reading
from tests.shiftlab.own.test_checks import adapted

ROWS = 300
RANDOM = np.random.default_rng(7)
CAT = np.arange(ROWS) < 140
"""The source is sorted by class."""
PLACE, SHUFFLED = np.arange(ROWS), RANDOM.permutation(ROWS)
AMOUNTS, SOME = RANDOM.uniform(5, 90, ROWS).round(2), RANDOM.random(ROWS)
TICKETS = 1000 + RANDOM.integers(1, 9, ROWS).cumsum()
TIMES = pd.date_range("2024-01-01", periods=ROWS, freq="20h")


def pets(seed, is_cat=CAT, columns=3):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame((random.normal(size=(len(is_cat), columns)) + is_cat[:, None]).round(3)).add_prefix(
        "x"
    )
    return frame.assign(label=np.where(is_cat, "cat", "dog"))


@pytest.fixture
def schema(tmp_path):
    def find(source, target, name="extra", shuffle=False, **told):
        frames = [pets(0).assign(**{name: source}), pets(1, CAT[SHUFFLED])]
        frames[0] = frames[0].iloc[SHUFFLED] if shuffle else frames[0]
        frames[1] = frames[1] if target is None else frames[1].assign(**{name: target})
        paths = [tmp_path / "source.csv", tmp_path / "target.csv"]
        for frame, path in zip(frames, paths, strict=True):
            frame.to_csv(path, index=False)
        return OwnData((paths[0],), (paths[1],), Reading(**told)).schema

    return find


GIVEAWAYS = {
    "other names": (np.where(CAT, "A", "B"), np.where(CAT[SHUFFLED], "A", "B"), "copy"),
    "numbers": (np.where(CAT, 3, 7), 3, "copy"),
    "a copy with slips": (np.where(CAT ^ (PLACE % 150 == 5), "A", "B"), "A", "copy"),
    "a copy with gaps": (np.where(SOME < 0.3, "", np.where(CAT, "A", "B")), "", "copy"),
    "a refund": (AMOUNTS * CAT, 0, "after the outcome"),
    "a refund for some": (AMOUNTS * CAT * (SOME < 0.5), 0, "after the outcome"),
    "a refund that is empty later": (AMOUNTS * CAT * (SOME < 0.5), np.nan, "after the outcome"),
    "a refund that is absent later": (AMOUNTS * CAT * (SOME < 0.5), None, "after the outcome"),
    "a refund that is pending": (AMOUNTS * CAT * (SOME < 0.5), "pending", "after the outcome"),
    "a refund that a few rows have": (
        AMOUNTS * CAT * (SOME < 0.8),
        AMOUNTS * (SOME < 0.02),
        "after the outcome",
    ),
    "a noisy refund": (AMOUNTS * (CAT ^ (SOME < 0.08)), 0, "after the outcome"),
    "a reason": (np.where(CAT, RANDOM.choice(["moved", "price"], ROWS), "none"), "none", "after the outcome"),
    "a day of leaving": (pd.Series(TIMES[SHUFFLED]).where(CAT), np.nan, "after the outcome"),
    "a last word": (
        np.where(CAT, [f"I left because of the {n} th fee" for n in PLACE], ""),
        "",
        "after the outcome",
    ),
    "days to settle": (AMOUNTS + 100 * CAT, -1, "after the outcome"),
    "tickets": (TICKETS, TICKETS + 7, "order"),
    "falling tickets": (-TICKETS, TICKETS[SHUFFLED], "order"),
    "a range for each class": (TICKETS + 50_000 * CAT, TICKETS, "order"),
    "seconds": (PLACE * 2.5 + SOME, PLACE * 2.5 + SOME, "order"),
    "batches": (PLACE // 10, PLACE // 10 + 30, "order"),
    "batches across the classes": (PLACE // 25, PLACE // 25, "order"),
    "a reading each minute": (60 * PLACE, 60 * PLACE, "order"),
    "times": (TIMES, TIMES + pd.Timedelta(days=400), "order"),
    "days": (TIMES.to_period("W").start_time, TIMES, "order"),
    "Unix times": (1_700_000_000 + 60 * TICKETS, 1_800_000_000 + TICKETS, "order"),
    "remarks that the target lacks": (np.where(SOME < 0.5, "checked", "late"), None, "not in the target"),
    "nothing in the target": (AMOUNTS, np.nan, "empty in the target"),
}
HONEST = {
    "a perfect measurement": (SOME + 2 * CAT, SOME + 2 * CAT[SHUFFLED]),
    "whole numbers": (RANDOM.integers(20, 50, ROWS) + 30 * CAT, RANDOM.integers(20, 80, ROWS)),
    "incomes": (RANDOM.normal(90_000 + 400_000 * CAT, 20_000).round(), RANDOM.normal(3e5, 2e5, ROWS).round()),
    "a sorted measurement": (np.sort(RANDOM.normal(size=ROWS)), RANDOM.normal(size=ROWS)),
    "a strong category": (np.where(CAT ^ (SOME < 0.05), "A", "B"), np.where(SOME < 0.5, "A", "B")),
    "breeds": (
        RANDOM.integers(4, size=ROWS).astype(str).astype(object) + np.where(CAT, "th c", "th d"),
        np.resize(["1th c", "2th d"], ROWS),
    ),
    "one site in the target": (np.where(SOME < 0.4 + 0.2 * CAT, "north", "south"), "north"),
    "birthdays": (pd.Timestamp("1950-01-01") + pd.to_timedelta((SOME + CAT) * 9000, "D").round("D"), TIMES),
    "the hour": (TIMES[SHUFFLED].normalize() + pd.to_timedelta(3 + 12 * CAT, "h"), TIMES),
}


@pytest.mark.parametrize("name", GIVEAWAYS)
def test_a_giveaway_is_left_out_unless_it_is_kept(schema, name):
    source, target, reason = GIVEAWAYS[name]
    found = schema(source, target)
    assert found.inputs == ["x0", "x1", "x2"]
    assert reason in found.left_out["extra"]
    assert "extra" in schema(source, target, keep=("Extra",)).inputs


@pytest.mark.parametrize("values", [PLACE, TICKETS, RANDOM.integers(1, 3000, ROWS).cumsum(), TIMES])
def test_shuffling_the_source_does_not_hide_its_export_order(schema, values):
    assert "order" in schema(values, values, shuffle=True).left_out["extra"]


@pytest.mark.parametrize("name", HONEST)
def test_a_strong_honest_column_stays(schema, name):
    assert schema(*HONEST[name]).left_out == {}


@pytest.mark.parametrize(
    "doses",
    [
        np.linspace(0.5, 30, ROWS),
        5 * PLACE,
        np.repeat(np.arange(12) * 2.5, 25),
        np.sort(SOME * 60 + 18).round(),
    ],
    ids=["a series", "whole steps", "repeated levels", "sorted ages"],
)
@pytest.mark.parametrize("cuts", [[0.5], [0.9], [0.33, 0.66]], ids=["even", "rare", "three classes"])
def test_a_cause_by_which_both_files_are_sorted_stays_and_a_counter_goes(doses, cuts):
    def inputs(noise):
        effect = (doses - doses[0]) / np.ptp(doses) + np.random.default_rng(0).logistic(0, noise, ROWS)
        table = pets(0, SOME < 0.5).drop(columns="label").assign(dose=doses)
        encoder = TableEncoder().fit(table, np.digitize(effect, cuts))
        return encoder.get_feature_names_out()

    assert "dose" in inputs(noise=0.04)
    assert "dose" not in inputs(noise=0)


def test_a_few_stray_rows_do_not_hide_the_export_order():
    rows = np.where(PLACE % 40 == 3, PLACE[::-1], PLACE)
    table = pets(0).iloc[rows].assign(seconds=PLACE * 2.5)
    encoder = TableEncoder().fit(table.drop(columns="label"), table["label"])
    assert "seconds" not in encoder.get_feature_names_out()


def test_an_id_that_repeats_in_both_files_is_a_category(schema):
    stores = RANDOM.integers(12, size=ROWS)
    assert schema(stores, stores[SHUFFLED], "store_id").of_kind("category") == ["store_id"]
    assert schema(stores, stores + 12, "patient_id").group == "patient_id"
    assert schema([f"b{n // 20}" for n in PLACE], [f"c{n // 20}" for n in PLACE]).group == "extra"
    assert schema(SHUFFLED, SHUFFLED, "store_id").left_out == {"store_id": "an identifier"}
    assert "store_id" in schema(SHUFFLED, SHUFFLED, "store_id", keep=("store_id",)).inputs


def test_one_hot_copies_of_the_label_are_left_out():
    source = pets(0).assign(label=np.resize(["a", "b", "c"], ROWS))
    source = source.join(pd.get_dummies(source["label"], dtype=int))
    assert adapted(source, source.assign(x0=SOME)).model.step.needed_columns() == ["x0", "x1", "x2"]


def test_the_model_is_the_clean_one_and_the_column_is_named():
    source, target = pets(0), pets(1, CAT[SHUFFLED]).drop(columns="label")
    clean, leaky = (
        adapted(source, target),
        adapted(source.assign(refund=AMOUNTS * CAT), target.assign(refund=0)),
    )
    pd.testing.assert_frame_equal(leaky.predictions, clean.predictions)
    assert leaky.estimate == clean.estimate
    assert "Columns left out: refund (filled in only after the outcome)" in leaky.result["summary"]
    assert "name it in `keep`" in leaky.result["warnings"][0]
    kept = adapted(source.assign(refund=AMOUNTS * CAT), target.assign(refund=0), keep="refund")
    assert "refund" in kept.model.step.needed_columns()


def test_only_keep_spares_a_column():
    source, target = (pets(seed).assign(stage=pd.Categorical(np.where(CAT, "A", "B"))) for seed in (0, 1))
    assert "stage" not in adapted(source, target, categorical="stage").model.step.needed_columns()


def test_a_feature_file_is_judged_too(tmp_path):
    for seed, (name, last) in enumerate((("source", AMOUNTS * CAT), ("target", 0))):
        np.savez(tmp_path / name, X=pets(seed).drop(columns="label").assign(last=last), y=CAT)
    result = adapted(tmp_path / "source.npz", tmp_path / "target.npz").result
    assert "Columns left out: feature 4 (filled in only after the outcome)" in result["summary"]
    assert result["metrics"]["target_test_accuracy"] > 0.75


def test_rows_of_the_source_are_predicted_but_neither_scored_nor_offered():
    source, fresh = pets(0), pets(1)[100:200]
    outcome = adapted(source, pd.concat([source[::2], fresh]))
    result, right = outcome.result, outcome.predictions["prediction"][150:].to_numpy() == fresh["label"]
    assert (len(outcome.predictions), result["rows"]["target_test"]) == (250, 100)
    assert result["metrics"]["target_test_accuracy"] == pytest.approx(right.mean())
    assert "150 of the target's rows are also in the source" in result["warnings"][0]
    assert outcome.to_label["row"].astype(int).min() > 150


def test_a_target_that_is_the_source_is_not_estimated_by_what_was_learnt_by_heart():
    noise = pets(0, columns=10).assign(label=np.where(SOME < 0.5, "cat", "dog"))
    result = adapted(noise, noise).result
    assert result["rows"]["target_test"] == 0
    assert result["estimate"]["accuracy"] < 0.6


def test_duplicates_within_the_source_hide_no_overlap():
    source = pets(0, columns=6)
    outcome = adapted(pd.concat([source, source[::4]]), pd.concat([pets(1, columns=6), source[1:41]]))
    assert outcome.result["rows"]["also_in_source"] == 40


def test_one_repeated_row_counts_and_so_does_a_text():
    assert adapted(pets(0), pd.concat([pets(1), pets(0)[:1]])).result["rows"]["also_in_source"] == 1
    notes = pd.DataFrame({"text": [f"it is a {'good' if n % 2 else 'bad'} day w{n}" for n in range(70)]})
    notes["label"] = np.arange(70) % 2
    outcome = adapted(notes[:40], notes[30:], text_model="tfidf", settings={"method": "logistic"})
    assert outcome.result["rows"]["also_in_source"] == 10


@pytest.mark.parametrize(("columns", "digits"), [(2, 0), (2, 1), (3, 1), (6, 0)])
def test_rows_that_coincide_by_chance_are_no_overlap(columns, digits):
    source, target = (pets(seed, columns=columns).round(digits) for seed in (0, 2))
    assert len(source.drop(columns="label").merge(target.drop(columns="label")))
    assert adapted(source, target, settings={"method": "logistic"}).result["rows"]["target_test"] == ROWS
