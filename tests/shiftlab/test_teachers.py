import json
import shutil

import numpy as np
import pandas as pd
import pytest

from shiftlab.experiments.training import lightning_learner
from shiftlab.experiments.training.student_checks import student_warnings
from shiftlab.systems.supervised import Supervised
from tests.support import Command, same_weights, weights, write_digits

GDSDA = ("method=gdsda", "scenario.shots=1", "method.teacher.datamodule.iterations=30")


@pytest.fixture(scope="module")
def atda_run(tmp_path_factory):
    command = Command(tmp_path_factory.mktemp("atda"))
    command("recipe.pretrain_iterations=100")
    return command.folder()


def test_a_teacher_is_trained_once_for_all_draws_and_methods(shiftlab, tmp_path, monkeypatch):
    fits, fit = [], lightning_learner.fit

    def counting(system, *arguments, **options):
        fits.extend([system] * isinstance(system, Supervised))
        fit(system, *arguments, **options)

    monkeypatch.setattr(lightning_learner, "fit", counting)
    cache = f"cache_dir={tmp_path / 'cache'}"
    shiftlab("-m", *GDSDA, "method=gdsda,teacher_only", "seed=0,1", cache)
    assert len(fits) == 1
    assert len(list(tmp_path.rglob("result.json"))) == 4
    metrics = json.loads((shiftlab.folders("teacher_only")[0] / "result.json").read_text())["metrics"]
    assert metrics["target_test_accuracy"] == metrics["teacher_test_accuracy"]
    cached = weights(shiftlab.folders("gdsda")[1])
    fresh = shiftlab.elsewhere("fresh")
    fresh(*GDSDA, "seed=1", f"cache_dir={tmp_path / 'other'}")
    assert same_weights(cached, weights(fresh.folder()))
    shiftlab(*GDSDA, "method.teacher.system.optimizer.lr=0.01", cache)
    assert len(fits) == 3


@pytest.mark.parametrize("method", ["gdsda", "gdsda_plus"])
def test_with_the_source_deleted_a_run_or_its_scores_still_teach(shiftlab, tmp_path, method):
    write_digits(tmp_path / "data")
    scenario = ("scenario=usps_mnist", "scenario.validation_rows=0", f"data_dir={tmp_path / 'data'}")
    shiftlab(*scenario, "method=source_only")
    shutil.rmtree(tmp_path / "data" / "usps")
    teacher = shiftlab.folder()
    for name, entry in (("folder", teacher), ("file", teacher / "predictions.csv")):
        student = shiftlab.elsewhere(name)
        student(*scenario, f"method={method}", "scenario.shots=1", f"teachers={entry}")
        assert student.result()["metrics"]["target_test_accuracy"] > 0.5
        assert all(path.startswith("mnist/") for path in student.result()["settings"]["data"])
    assert not (tmp_path / "data" / "usps").exists()


def test_a_score_file_in_another_class_order_teaches_as_its_model_does(shiftlab, atda_run, tmp_path):
    table = pd.read_csv(atda_run / "predictions.csv").filter(like="probability_")
    table.rename(columns=lambda name: name[-1]).iloc[:, ::-1].to_csv(
        tmp_path / "my scores, v=2.csv", index=False
    )
    from_file = shiftlab.elsewhere("file")
    shiftlab(*GDSDA, f"teachers={atda_run}")
    from_file(*GDSDA, f"teachers={tmp_path / 'my scores, v=2.csv'}")
    np.testing.assert_allclose(
        *(weights(each.folder())["1.weight"] for each in (shiftlab, from_file)), atol=1e-5
    )
    teacher_accuracy = json.loads((atda_run / "result.json").read_text())["metrics"]["target_test_accuracy"]
    assert shiftlab.result()["metrics"]["teacher_test_accuracy"] == teacher_accuracy


def test_several_teachers_each_get_a_lambda_and_their_content_is_in_the_hash(shiftlab, atda_run, tmp_path):
    scores = tmp_path / "scores.csv"
    for seed in (0, 1):
        pd.DataFrame(np.random.default_rng(seed).normal(size=(1197, 10))).to_csv(scores, index=False)
        shiftlab(*GDSDA, f"teachers=[sources,{atda_run},{scores}]")
    first, _ = shiftlab.folders()
    details = json.loads((first / "result.json").read_text())["details"]
    assert [teacher["name"] for teacher in details["teachers"]] == ["printed", str(atda_run), str(scores)]


@pytest.mark.parametrize(("order", "fault"), [("9876543210", None), ("012345678x", "has the classes")])
def test_a_models_classes_are_matched_by_name(shiftlab, atda_run, tmp_path, order, fault):
    shutil.copytree(atda_run / "model", tmp_path / "model")
    path = tmp_path / "model" / "model.json"
    path.write_text(
        json.dumps(json.loads(path.read_text()) | {"class_names": list(order), "checksums": None})
    )
    outcome = shiftlab("method=teacher_only", f"teachers={path.parent}", status=int(bool(fault)))
    if fault:
        assert fault in outcome.err
    else:
        original, renamed = (
            pd.read_csv(each / "predictions.csv")["prediction"] for each in (atda_run, shiftlab.folder())
        )
        assert (renamed == 9 - original).all()


def test_a_missing_or_unusable_teacher_is_named(shiftlab, atda_run, tmp_path):
    assert "nothing.csv does not exist" in shiftlab(*GDSDA, "teachers=nothing.csv", status=2).err
    assert "holds no saved model" in shiftlab(*GDSDA, f"teachers={tmp_path}", status=2).err
    assert "teachers is empty" in shiftlab(*GDSDA, "teachers=[]", status=2).err
    scores = atda_run / "predictions.csv"
    assert "not score files" in shiftlab("method=teacher_only", f"teachers={scores}", status=1).err


@pytest.mark.parametrize(
    ("teacher", "student", "warning"),
    [
        ("right", "right", None),
        ("wrong", "right", None),
        ("right", "wrong", "disagrees with its teachers on 100%"),
        ("wrong", "wrong", "only 0 of its own 12 labelled rows"),
    ],
)
def test_a_student_that_leaves_its_teacher_or_its_labels_is_warned_of(teacher, student, warning):
    truth = np.arange(60) % 3
    classes = {"right": truth, "wrong": (truth + 1) % 3}
    labels = np.where(np.arange(60) < 12, truth, -1)
    found = student_warnings(classes[student], 5 * np.eye(3)[classes[teacher]][:, None], labels)
    assert [warning in each for each in found] == [True] * bool(warning)


def test_a_run_warns_when_a_bad_teacher_outweighs_the_labels(shiftlab, atda_run, tmp_path):
    scores = pd.read_csv(atda_run / "predictions.csv").filter(like="probability_")
    scores.set_axis(np.roll(scores.columns, 1), axis=1).to_csv(tmp_path / "wrong.csv", index=False)
    told = shiftlab(*GDSDA, f"teachers='{tmp_path / 'wrong.csv'}'")
    assert "of its own 10 labelled rows" in told.out + told.err
