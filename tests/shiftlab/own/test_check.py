"""Whether a model still holds on a new batch."""

import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.linear_model import LogisticRegression

import shiftlab as package
from shiftlab.data.formats import records
from tests.support import ROOT, read

QUICK = {"method.learner.trees": 6}


def table(seed, rows=500, heat=0.0, noise=0.0, line="<i>east"):
    random = np.random.default_rng(seed)
    is_hot, is_west = random.random(rows) < 0.4, random.random(rows) < 0.5
    return pd.DataFrame(
        {
            "heat": (50 + 3 * is_hot + 2 * is_west + random.normal(heat, 1, rows)).round(4),
            "noise": np.where(random.random(rows) < 0.1, np.nan, random.normal(noise, 1, rows).round(4)),
            "line": np.where(is_west, "west", line),
            "state": np.where(is_hot, "hot", "fine"),
        }
    )


def unlabelled(seed, rows=500, heat=4.0, **options):
    return table(seed, rows, heat, **options).drop(columns="state")


@pytest.fixture(scope="module")
def adapted(tmp_path_factory):
    return package.adapt(
        table(0), table(1, heat=4), tmp_path_factory.mktemp("run"), label="state", settings=QUICK
    )


def test_a_batch_like_the_target_holds_and_one_like_the_source_does_not(run, adapted, tmp_path):
    unlabelled(2).to_csv("like.csv", index=False)
    assert "The model still holds" in run("check", adapted.folder, "like.csv", "--out", "out").out
    found = read(tmp_path / "out/check.json")
    assert (found["holds"], found["rows"], found["measured"]) == (True, 500, None)
    assert found["estimate"]["accuracy"] == pytest.approx(adapted.estimate["accuracy"], abs=0.03)
    assert found["shares"] == pytest.approx(
        pd.Series(adapted.predict("like.csv")).value_counts(normalize=True).sort_index()
    )

    unlabelled(2, heat=0).to_csv("old.csv", index=False)
    said = run("check", adapted.folder, "old.csv", "--out", "out", status=3).out
    assert f"'heat' ({unlabelled(2, heat=0)['heat'].mean():.4g} on average, against" in said
    first = read(tmp_path / "out/check.json")["columns"][0]
    assert (first["name"], first["leaning"]) == ("heat", pytest.approx(1, abs=0.1))
    assert first["move"] == pytest.approx(4 / table(1)["heat"].std(), rel=0.1)
    assert first["from_source"] < first["chance"]
    assert "should be adapted again" in (tmp_path / "out/check.html").read_text()


def test_a_move_counts_as_far_as_the_model_leans_on_the_column(adapted):
    found = package.check(adapted, unlabelled(2, noise=1.5))
    assert found.holds
    assert "Moved: noise" in str(found)
    assert not package.check(adapted, unlabelled(2, heat=5.2)).holds


def test_categories_and_gaps_move_too(adapted, tmp_path):
    found = package.check(adapted, unlabelled(2).assign(line="<i>east"), tmp_path)
    assert "'line' ('<i>east' in 100% of the rows" in str(found)
    assert "<i>east" not in (tmp_path / "check.html").read_text()
    assert "east" not in json.dumps(
        package.check(adapted, unlabelled(2, line="southeast"), private=True).result
    )
    minor, major = (
        package.check(adapted, unlabelled(2).assign(**{name: np.nan})) for name in ("noise", "heat")
    )
    assert "is empty in 100%" in minor.result["warnings"][0]
    assert "is empty in 100%" in major.result["reasons"][0]
    assert (minor.holds, major.holds) == (True, False)


def test_labels_give_the_real_accuracy(adapted):
    batch = table(2, heat=4)
    batch.loc[300:, "state"] = None
    found = package.check(adapted.model, batch.replace("hot", "HOT"))
    assert (found.holds, found.result["labels"]) == (True, 300)
    assert found.result["measured"]["accuracy"] == np.mean(
        adapted.predict(batch[:300]) == batch["state"][:300]
    )
    reasons = package.check(adapted.folder, batch.replace({"hot": "fine", "fine": "hot"})).result["reasons"]
    assert "The accuracy of the labelled rows" in " ".join(reasons)
    batch.loc[:20, "state"] = "loose"
    assert "21 rows have a label that is no class of the model (loose)" in str(package.check(adapted, batch))
    with pytest.raises(ValueError, match="no column 'truth'"):
        package.check(adapted, batch, label="truth")


@pytest.mark.parametrize("rows", [1, 2, 8, 30])
def test_a_small_batch_raises_no_false_alarm(adapted, rows):
    found = [package.check(adapted, unlabelled(seed, rows)) for seed in range(5)]
    assert all(found)
    assert f"With only {rows} rows" in str(found[0])


def test_a_sorted_file_is_streamed_and_sampled_fairly(adapted, tmp_path, monkeypatch):
    table(2, 6000, heat=4).sort_values("heat").to_csv(tmp_path / "long.csv", index=False)
    whole = package.check(adapted, tmp_path / "long.csv").result
    monkeypatch.setattr(records, "CHUNK_CELLS", 2000)
    monkeypatch.setattr("shiftlab.data.profile.MOST_CELLS", 2500)
    streamed = package.check(adapted, tmp_path / "long.csv").result
    assert streamed["holds"]
    assert streamed["columns"][0]["chance"] > whole["columns"][0]["chance"]
    assert [streamed[key] for key in ("rows", "shares", "measured")] == [
        whole[key] for key in ("rows", "shares", "measured")
    ]


def test_the_model_keeps_summaries_and_no_rows(adapted):
    larger = package.adapt(table(0), table(1, 2000, heat=4), label="state", settings=QUICK)
    assert len(json.dumps(larger.model.baseline)) < 1.1 * len(json.dumps(adapted.model.baseline)) < 4000


def test_a_model_that_corrects_another_leans_as_that_one_does():
    old = table(0).fillna(0)
    teacher = LogisticRegression().fit(old[["heat", "noise"]], old["state"])
    outcome = package.adapt(teacher, unlabelled(1, heat=0).fillna(0))
    assert package.check(outcome, unlabelled(2, heat=0, noise=1.5).fillna(0)).holds
    assert "'heat'" in package.check(outcome, unlabelled(2, heat=2).fillna(0)).result["reasons"][0]
    with pytest.raises(ValueError, match="`current`"):
        package.check(outcome.folder, unlabelled(2))


def test_texts():
    def texts(seed, filler):
        random, labels = np.random.default_rng(seed), ["good", "bad"] * 100
        return pd.DataFrame(
            {
                "text": [" ".join([each, *random.choice(filler.split(), 6)]) for each in labels],
                "label": labels,
            }
        )

    usual = "it was a very long day at the office and then"
    outcome = package.adapt(
        texts(0, usual), texts(1, usual), text_model="tfidf", settings={"method": "logistic"}
    )
    assert package.check(outcome, texts(2, usual)).holds
    assert "have moved: 'text'" in str(package.check(outcome, texts(2, "it was a very long day")))


def test_photos(hub, tmp_path):
    def write(name, seed, blue=0):
        random = np.random.default_rng(seed)
        for index in range(40):
            (folder := tmp_path / name / ("red", "green")[index % 2]).mkdir(parents=True, exist_ok=True)
            colour = random.integers(60, size=3) + 150 * np.eye(3)[index % 2] + [0, 0, blue]
            pixels = colour + random.integers(30, size=(80, 90, 3))
            Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{index}.jpg")
        return tmp_path / name

    outcome = package.adapt(write("source", 0), write("target", 1))
    same = package.check(outcome, write("same", 2))
    assert (same.holds, same.result["labels"]) == (True, 40)
    assert "have moved: 'the images'" in str(package.check(outcome, write("blue", 2, 150)))
    for name in ("red", "green"):
        (tmp_path / "same" / name).rename(tmp_path / "same" / f"day {name[0]}")
    assert package.check(outcome, tmp_path / "same").result["labels"] == 0


def test_a_feature_file_with_labels(tmp_path):
    for seed in range(3):
        rows = table(seed).fillna(0)
        np.savez(tmp_path / f"{seed}.npz", X=rows[["heat", "noise"]], y=rows["state"].to_numpy(str))
    outcome = package.adapt(tmp_path / "0.npz", tmp_path / "1.npz", settings=QUICK)
    found = package.check(outcome, tmp_path / "2.npz")
    assert (found.holds, found.result["labels"]) == (True, 500)


def test_bad_input_is_an_error_and_loses_nothing(run, adapted, tmp_path):
    batch = unlabelled(2)
    for name, rows in {"empty": batch[:0], "narrow": batch.drop(columns="heat"), "good": batch}.items():
        rows.to_csv(f"{name}.csv", index=False)
    for name, message in (("empty.csv", "has only a header"), ("narrow.csv", "no column 'heat'")):
        assert message in run("check", adapted.folder, name, "--out", "out", status=2).err
    with pytest.raises(ValueError, match="has no rows to check"):
        package.check(adapted, batch[:0])
    assert not (tmp_path / "out").exists()
    (tmp_path / "check.json").write_text('{"mine": 1}')
    assert "is not a check" in run("check", adapted.folder, "good.csv", "--out", ".", status=2).err
    assert read(tmp_path / "check.json") == {"mine": 1}


def test_a_model_of_an_earlier_release_gets_its_summaries_by_adapting(tmp_path):
    old = ROOT / "tests/release/0.3.0/table"
    with pytest.raises(ValueError, match="shiftlab adapt RUN_DIR TARGET"):
        package.check(old, unlabelled(2))
