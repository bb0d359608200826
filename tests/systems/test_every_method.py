"""Promises that hold for each file in conf/method, a new one too."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from shiftlab.datamodules.readers.small_digits import HandwrittenDigits
from shiftlab.datamodules.scenario import Scenario
from shiftlab.saved_model import load_model
from tests.support import (
    FAULTS,
    METHODS,
    Command,
    same_weights,
    weights,
    write_decaf,
    write_digits,
    write_reviews,
)


def settings(method):
    teacher = (
        ["++method.teacher.datamodule.iterations=30"] if "teacher" in method or "gdsda" in method else []
    )
    return [f"method={method}", "scenario.shots=2", *teacher]


@pytest.fixture(scope="module", params=METHODS)
def finished(request, tmp_path_factory):
    command = Command(tmp_path_factory.mktemp(request.param))
    command(*settings(request.param))
    return command


@pytest.fixture(scope="module")
def data_dir(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    for write in (write_digits, write_reviews, write_decaf):
        write(folder)
    return folder


def test_scrambling_the_truth_changes_no_weight_except_in_oracles(finished, shiftlab, monkeypatch):
    split = Scenario.split

    def scrambled(*arguments):
        found, shuffle = split(*arguments), np.random.default_rng(0).permutation
        test = replace(found.truth.test, labels=shuffle(found.truth.test.labels))
        return replace(
            found, truth=replace(found.truth, target_labels=shuffle(found.truth.target_labels), test=test)
        )

    monkeypatch.setattr(Scenario, "split", scrambled)
    result = finished.result()
    shiftlab(*settings(result["method"]))
    assert result["oracle"] == (result["method"] in ("target_only", "gdsda_grid"))
    assert same_weights(weights(finished.folder()), weights(shiftlab.folder())) != result["oracle"]
    assert shiftlab.result()["metrics"]["target_test_accuracy"] < 0.2


def test_an_interrupted_run_resumes_to_the_same_bits(finished, shiftlab, tmp_path):
    result, log = finished.result(), tmp_path / "steps.log"
    last = result["settings"]["method"]["steps"]
    arguments = [*FAULTS, *settings(result["method"]), "diagnostics=fault", f"diagnostics.fault.log={log}"]
    shiftlab(*arguments, "diagnostics.fault.action=raise", f"diagnostics.fault.step={last}", status=1)
    shiftlab(*arguments)
    assert [int(line.split()[1]) for line in log.read_text().splitlines()] == [*range(last + 1), last]
    assert shiftlab.predictions() == finished.predictions()
    # Killed after the last checkpoint, a run has only its scoring left.
    (shiftlab.folder() / "result.json").unlink()
    shiftlab(*arguments)
    assert same_weights(weights(finished.folder()), weights(shiftlab.folder()))
    assert shiftlab.result() | {"seconds": 0} == result | {"seconds": 0}
    curves = [
        pd.read_csv(each.folder() / "curves.csv").drop(columns="seconds") for each in (finished, shiftlab)
    ]
    pd.testing.assert_frame_equal(*curves, check_like=True)


def test_the_saved_model_gives_the_runs_predictions_and_score(finished):
    model, domain = load_model(finished.folder()), HandwrittenDigits()
    written = pd.read_csv(finished.folder() / "predictions.csv", dtype=str)
    assert model.predict(domain.train(None).inputs) == written["prediction"].tolist()
    test = domain.test(None)
    assert (
        np.mean(model.scores(test.inputs).argmax(1) == test.labels)
        == finished.result()["metrics"]["target_test_accuracy"]
    )
    assert model.predict(test.inputs[:1]) == model.predict(test.inputs)[:1]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "scenario",
    [
        "scenario=amazon_books_dvd scenario.validation_rows=10",
        "scenario=usps_mnist scenario.validation_rows=10",
        "scenario=office_multi_amazon scenario.backbone=decaf scenario.unlabeled_per_class=2",
    ],
)
def test_every_kind_of_data_is_learnt(shiftlab, data_dir, method, scenario):
    shiftlab(*settings(method), *scenario.split(), f"data_dir={data_dir}", "recipe.pretrain_iterations=40")
    result = shiftlab.result()
    assert result["metrics"]["target_test_accuracy"] > 1.3 / len(result["class_names"])


@pytest.mark.parametrize("precision", ["32-true", "bf16-mixed"])
@pytest.mark.parametrize("scenario", ["mnist_mnistm", "mnist_mnistm_built"])
def test_the_papers_budget_takes_real_steps(shiftlab, data_dir, scenario, precision):
    shiftlab(f"scenario={scenario}", "budget=paper", f"precision={precision}", f"data_dir={data_dir}")
    loss = pd.read_csv(shiftlab.folder() / "curves.csv")["loss"]
    assert loss.iloc[-1] < loss.iloc[0]
    assert "mnist has 80 of the official 60,000 training rows" in shiftlab.result()["subsets"]


def test_source_only_sees_no_target_row(shiftlab):
    few = shiftlab.elsewhere("few")
    shiftlab("method=source_only")
    few("method=source_only", "scenario.target_rows=5")
    assert same_weights(weights(shiftlab.folder()), weights(few.folder()))


def test_another_seed_gives_other_weights(shiftlab):
    shiftlab("-m", "seed=0,1")
    assert not same_weights(*map(weights, shiftlab.folders()))
