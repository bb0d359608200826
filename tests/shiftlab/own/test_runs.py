import shutil

import numpy as np
import pandas as pd
import pytest

from shiftlab.assessment.intervals import paired_interval
from shiftlab.experiments.selection.verdict import judge
from shiftlab.saved_model import load_model
from tests.support import FAULTS, METHODS, kinds, read, same_weights, weights

TEACHER = "++method.teacher.datamodule.iterations=60"


def predictions(command):
    return pd.read_csv(command.folder() / "predictions.csv", dtype=str, na_filter=False)


@pytest.mark.parametrize("method", [method for method in METHODS if "features" in kinds(method)])
def test_every_method_works_on_a_table(custom, shiftlab, tables, method):
    more = [TEACHER] if "gdsda" in method or "teacher" in method else []
    more += ["method.estimator.min_samples_leaf=2"] * (method == "boosted_trees")
    custom(*tables, f"method={method}", "scenario.test=target", "scenario.shots=3", "evidence=true", *more)
    result = shiftlab.result()
    assert result["transductive"]
    assert result["rows"]["target_test"] == 30 - 9
    assert result["metrics"]["target_test_accuracy"] > 0.5
    assert set(predictions(shiftlab)["prediction"]) <= {"EU", "007", "café"}


@pytest.mark.parametrize("method", ["atda", "atda_plus", "gdsda_plus"])
def test_the_targets_labels_are_not_trained_on_unless_told(custom, shiftlab, frames, tables, method):
    custom(*tables, f"method={method}", "scenario.test=target")
    assert shiftlab.result()["rows"]["target_test"] == 30
    frames[1].assign(label="unheard of").to_csv(tables[1], index=False)
    other = shiftlab.elsewhere("other")
    custom(*tables, f"method={method}", command=other)
    assert same_weights(weights(shiftlab.folder()), weights(other.folder()))
    assert "target_test_accuracy" not in other.result()["metrics"]


def test_when_told_labelled_rows_are_labelled_and_blank_ones_are_not(custom, shiftlab, frames, tables):
    frames[1].assign(label=frames[1]["label"].where(np.arange(30) < 6)).to_csv(tables[1], index=False)
    assert "set scenario.shots or scenario.use_target_labels" in custom(*tables, "method=gdsda", status=2).err
    custom(*tables, "method=gdsda", "scenario.use_target_labels=true", TEACHER)
    assert (shiftlab.result()["rows"]["target_labeled"], len(predictions(shiftlab))) == (6, 30)


def test_a_run_teaches_without_its_source_through_its_own_preprocessing(custom, shiftlab, tables):
    custom(*tables, "method=source_only", "recipe.pretrain_iterations=100")
    tables[0].unlink()
    student = shiftlab.elsewhere("student")
    custom(
        None,
        tables[1],
        "method=gdsda_plus",
        "scenario.test=target",
        f"teachers={shiftlab.folder()}",
        command=student,
    )
    assert student.result()["metrics"]["teacher_test_accuracy"] > 0.8


def test_several_sources_a_labelled_file_and_a_test_file(custom, shiftlab, frames, tables, tmp_path):
    frames[1][:3].to_csv(tmp_path / "few.csv", index=False)
    frames[0].assign(size=frames[0]["size"] + 0.001).to_csv(tmp_path / "test.csv", index=False)
    more = (
        f"scenario.labeled={tmp_path / 'few.csv'}",
        f"scenario.test={tmp_path / 'test.csv'}",
        "method=gdsda",
        TEACHER,
    )
    custom(f"[{tables[0]},{tmp_path / 'few.csv'}]", tables[1], *more)
    result = shiftlab.result()
    assert [teacher["name"] for teacher in result["details"]["teachers"]] == ["source.csv", "few.csv"]
    assert (result["rows"]["target_labeled"], result["rows"]["target_test"], result["transductive"]) == (
        3,
        60,
        False,
    )


def test_files_count_by_content_not_by_place(custom, tables, tmp_path):
    assert "Chosen for this data: " in custom(*tables).out
    assert "Already finished" in custom(shutil.copy(tables[0], tmp_path / "moved.csv"), tables[1]).out


@pytest.mark.parametrize("method", ["atda", "atda_plus"])
def test_a_flat_target_of_one_image_and_a_class_of_one(custom, shiftlab, folders, method):
    source, target = folders
    (source / "odd").mkdir()
    shutil.copy(source / "top" / "0.png", source / "odd")
    (target.parent / "flat").mkdir()
    shutil.copy(target / "bottom" / "9.png", target.parent / "flat" / "a, b=c.PNG")
    assert "one source row" in custom(source, target.parent / "flat", "evidence=true", f"method={method}").out
    assert predictions(shiftlab)["row"].tolist() == ["a, b=c.PNG"]


def test_a_users_own_module_is_the_encoder(custom, shiftlab, tables):
    custom(*tables, *FAULTS, "encoder._target_=own_network.Wide", "+encoder.size=9")
    assert load_model(shiftlab.folder(), trust_code=True).network[0].inner.out_features == 9


def test_sentence_embeddings_from_a_local_model(custom, shiftlab, tmp_path):
    from sentence_transformers import SentenceTransformer, models

    SentenceTransformer(modules=[models.BoW(vocab=["good", "bad", "day", "very"])]).save(
        str(tmp_path / "model")
    )
    rows = [(f"a very {word} day number {index}", word) for index in range(15) for word in ("good", "bad")]
    for name, some in (("old", rows[:20]), ("new", rows[20:])):
        pd.DataFrame(some, columns=["note", "label"]).to_csv(tmp_path / f"{name}.csv", index=False)
    custom(
        tmp_path / "old.csv",
        tmp_path / "new.csv",
        "scenario.text=note",
        "scenario.test=target",
        f"scenario.text_model={tmp_path / 'model'}",
    )
    assert load_model(shiftlab.folder()).input_shape == [4]
    assert shiftlab.result()["metrics"]["target_test_accuracy"] == 1


def test_domains_on_different_scales_are_warned_of(custom, shiftlab, tmp_path):
    rows = np.random.default_rng(0).random((60, 8))
    for name, scale in (("source", 255), ("target", 1), ("alike", 254)):
        np.savez(tmp_path / f"{name}.npz", X=rows * scale, y=rows[:, 0] > 0.5)
    outcome = custom(tmp_path / "source.npz", tmp_path / "target.npz", "evidence=true", "method=source_only")
    assert "about 255 times smaller in the target" in outcome.out
    assert "the model has collapsed" in outcome.out
    calm = custom(
        tmp_path / "source.npz", tmp_path / "alike.npz", "evidence=true", "recipe.pretrain_iterations=100"
    )
    assert "Warning" not in calm.out
    distances = [shiftlab.result(name)["metrics"]["a_distance"] for name in ("atda", "source_only")]
    assert distances[0] < 1 < distances[1]


def test_an_uneven_target_is_no_collapse(custom, shiftlab, tmp_path):
    for name, share in (("source", 0.5), ("target", 0.05)):
        labels = np.arange(300) < 300 * share
        rows = np.random.default_rng(len(name) + int(share > 0.1)).normal(size=(300, 2)) + 4 * labels[:, None]
        np.savez(tmp_path / f"{name}.npz", X=rows, y=labels)
    said = custom(
        tmp_path / "source.npz", tmp_path / "target.npz", "evidence=true", "method=logistic", short=False
    ).out
    assert "the class shares differ" in said
    assert "Warning" not in said
    assert shiftlab.result("logistic")["class_shares"]["predicted"][1] == pytest.approx(0.05, abs=0.02)


def test_comparing_never_scores_a_row_whose_label_was_trained_on(custom, shiftlab, frames, tables, tmp_path):
    pd.get_dummies(frames[1]["label"], dtype=int).to_csv(tmp_path / "perfect.csv", index=False)
    options = (
        "compare.folds=3",
        f"compare.current={tmp_path / 'perfect.csv'}",
        "compare.methods=[source_only,no_transfer]",
    )
    outcome = custom(*tables, "scenario.use_target_labels=true", *options)
    assert "no evidence of a gain over current" in outcome.out
    folds = sorted(shiftlab.output_dir.glob(".folds/*/no_transfer/*/seed0"))
    assert [read(fold / "result.json")["rows"]["target_labeled"] for fold in folds] == [20] * 3
    assert sorted(row for fold in folds for row in pd.read_csv(fold / "test_predictions.csv")["row"]) == list(
        range(1, 31)
    )
    assert shiftlab.result()["rows"]["target_labeled"] == 30
    assert str(shiftlab.folder()) in outcome.out


def test_the_compared_model_is_the_shipped_one(custom, shiftlab, tables):
    custom(*tables, "scenario.use_target_labels=true", "compare.folds=2", "compare.methods=[atda_plus,atda]")
    folds = {
        name: sorted(shiftlab.output_dir.glob(f".folds/*/{name}/*/seed0")) for name in ("atda", "atda_plus")
    }
    assert [read(fold / "result.json")["rows"]["target_labeled"] for fold in folds["atda_plus"]] == [15, 15]
    custom(*tables, "scenario.use_target_labels=true", "method=atda")
    assert same_weights(weights(*folds["atda"]), weights(shiftlab.folder("atda")))


def test_the_paired_interval_worked_by_hand():
    # 7 wins and 1 loss in 18 rows: (7.5 - 1.5) / 20, give or take 1.96 * sqrt(9 - 36 / 20) / 20.
    rows = np.arange(18)
    assert paired_interval(rows < 7, rows == 7) == pytest.approx((0.3 - 0.26296, 0.3 + 0.26296), abs=1e-4)


@pytest.mark.parametrize(("rows", "verdict"), [(6, "There is no evidence"), (60, "new beats current")])
def test_the_verdict_needs_enough_rows(rows, verdict):
    labels = np.arange(rows) % 2
    grids, best, said = judge(
        {"current": labels * 0, "other": labels * 0, "new": labels}, labels, ["a", "b"], "current"
    )
    assert (best, said.startswith(verdict)) == ("new", True)
    assert [cell.text for cell in grids[0].lines[1][:3]] == ["current", "50.0", "33.3"]
    assert [cell.text for cell in grids[1].lines[2][2:]] == ["0", "0", "100"]


def test_own_data_can_be_given_uneven_and_absent_classes(shiftlab, tmp_path):
    source, table = tmp_path / "source.csv", tmp_path / "target.csv"
    for path, start in ((source, 0), (table, 120)):
        path.write_text(
            "x,label\n" + "".join(f"{n % 3 + n / 999},{'abc'[n % 3]}\n" for n in range(start, start + 120))
        )
    own = ("scenario=custom", f"scenario.source={source}", f"scenario.target={table}", "scenario.test=target")
    shiftlab(*own, "method=logistic", "scenario.imbalance=4", "+scenario.absent_classes=1", short=False)
    result = shiftlab.result()
    assert sorted(map(sum, result["confusion_matrix"])) == [0, 10, 40]
    assert (result["rows"]["target"], result["metrics"]["target_test_accuracy"]) == (50, 1)
