"""Promises that hold for each file in conf/method, a new one too."""

import shutil

import numpy as np
import pandas as pd
import pytest
import yaml

from shiftlab.datamodules.scenario import Scenario
from shiftlab.experiments.runs.folder import RunFolder
from shiftlab.experiments.runs.hardware import training_device
from shiftlab.experiments.runs.panels import Logged, arrange
from shiftlab.experiments.specs.run import RunSpec
from shiftlab.experiments.specs.scenarios import build_scenario
from shiftlab.saved_model import load_model
from shiftlab.testing import scrambled
from tests.pretend_device import pretending
from tests.support import (
    FAULTS,
    METHODS,
    Command,
    kinds,
    read,
    same_weights,
    spec,
    weights,
    write_decaf,
    write_digits,
    write_house_numbers,
    write_reviews,
    write_signs,
)
from tests.wandb_support import written_keys

SCENARIOS = {
    # The made-up USPS has its bars at other heights than MNIST, so learning it well would score 0.
    "images": "scenario=mnist_mnistm scenario.validation_rows=10",
    "counts": "scenario=amazon_books_dvd scenario.validation_rows=10",
    "features": "scenario=office_multi_amazon scenario.backbone=decaf scenario.unlabeled_per_class=2",
}


def settings(method, data_dir, kind=None):
    """Without a kind: the default scenario, or else the first that the method suits."""
    teacher = (
        ["++method.teacher.datamodule.iterations=30"] if "teacher" in method or "gdsda" in method else []
    )
    scenario = SCENARIOS[kind or kinds(method)[0]] if kind or "images" not in kinds(method) else ""
    few_rows = ["method.estimator.min_samples_leaf=2", "method.estimator.max_iter=5"] * (
        method == "boosted_trees"
    )
    return [
        f"method={method}",
        *few_rows,
        *(["method.system.threshold=0"] if method == "self_training" else []),  # a short run is never sure
        "scenario.shots=2",
        f"data_dir={data_dir}",
        *scenario.split(),
        *teacher,
    ]


@pytest.fixture(scope="module", params=METHODS)
def finished(request, tmp_path_factory, data_dir):
    command = Command(tmp_path_factory.mktemp(request.param))
    command(*settings(request.param, data_dir), "wandb.mode=offline")
    return command


@pytest.fixture(scope="module")
def data_dir(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    for write in (write_digits, write_reviews, write_decaf, write_house_numbers, write_signs):
        write(folder)
    return folder


def test_scrambling_the_truth_changes_no_weight_except_in_oracles(finished, shiftlab, data_dir, monkeypatch):
    """A method that does not declare the granted labels loses them too: `compare` counts on that."""
    split, result = Scenario.split, finished.result()
    may_learn = "target_labels" in spec(result["method"]).uses
    monkeypatch.setattr(Scenario, "split", lambda *arguments: scrambled(split(*arguments), may_learn))
    shiftlab(*settings(result["method"], data_dir))
    assert result["oracle"] == (result["method"] in ("target_only", "gdsda_grid"))
    assert same_weights(weights(finished.folder()), weights(shiftlab.folder())) != result["oracle"]
    assert shiftlab.result()["metrics"]["target_test_accuracy"] < 1 / len(result["class_names"]) + 0.15


def test_an_interrupted_run_resumes_to_the_same_bits(finished, shiftlab, data_dir, tmp_path):
    result, log = finished.result(), tmp_path / "steps.log"
    last = result["settings"]["method"]["steps"]
    arguments = [
        *FAULTS,
        *settings(result["method"], data_dir),
        "diagnostics=fault",
        f"diagnostics.fault.log={log}",
    ]
    if "learner" in result["settings"]["method"]:  # it has no steps, so a repeat starts afresh
        shutil.copytree(finished.output_dir, shiftlab.output_dir)
        shutil.rmtree(shiftlab.folder() / "model")
    else:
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


def test_the_dashboard_has_a_declared_panel_for_each_key_that_wandb_got(finished):
    logged = Logged.by_run(RunFolder(finished.folder()), finished.result())
    sections = arrange([logged])
    assert {key for keys in sections.values() for key in keys} == written_keys(finished.folder())
    assert logged.method not in sections
    assert {name for name, _ in logged.declared} <= sections.keys()
    # The committee has these on tables and texts alone.
    wanted = {key for _, key in logged.declared if "*" not in key} - {"agreement", "names"}
    assert wanted <= logged.keys.keys()


def test_the_saved_model_gives_the_runs_predictions_and_score(finished):
    run = RunSpec.parse(yaml.safe_load((finished.folder() / "config.yaml").read_bytes()))
    model, domain = load_model(finished.folder()), build_scenario(run).target
    train, test = (part(run.store) for part in (domain.train, domain.test))
    written = pd.read_csv(finished.folder() / "predictions.csv", dtype=str)
    assert model.predict(train.inputs) == written["prediction"].tolist()
    assert (
        np.mean(model.scores(test.inputs).argmax(1) == test.labels)
        == finished.result()["metrics"]["target_test_accuracy"]
    )
    assert model.predict(test.inputs[:1]) == model.predict(test.inputs)[:1]


@pytest.mark.parametrize(("method", "kind"), [(method, kind) for method in METHODS for kind in kinds(method)])
def test_every_kind_of_data_is_learnt(shiftlab, data_dir, method, kind):
    shiftlab(*settings(method, data_dir, kind), "recipe.pretrain_iterations=40")
    result = shiftlab.result()
    assert result["metrics"]["target_test_accuracy"] > 1.3 / len(result["class_names"])


@pytest.mark.parametrize(
    "arguments",
    [
        *(f"scenario={name}" for name in ("svhn_mnist", "mnist_svhn", "syndigits_svhn", "synsigns_gtsrb")),
        *(f"scenario={name} scenario.source_rows=50" for name in ("fontdigits_svhn", "drawnsigns_gtsrb")),
        "scenario=usps_mnist",
        *(f"scenario=mnist_usps method={name}" for name in ("dann", "mmd", "dsn", "drcn", "knn_ad")),
    ],
)
def test_the_papers_wide_networks_take_real_steps(shiftlab, data_dir, arguments):
    counts = ("steps=1", "pretrain_iterations=1", "iterations=1", "labeler_rows=8", "target_head_rows=8")
    small = [f"recipe.{each}" for each in (*counts, "statistics_rows=8", "threshold=0", "constraint_rows=16")]
    shiftlab(*arguments.split(), "budget=paper", f"data_dir={data_dir}", "scenario.target_rows=12", *small)
    curves = pd.read_csv(shiftlab.folder() / "curves.csv")
    assert curves["loss"].nunique() == curves["target_validation_accuracy"].count() == 2
    assert shiftlab.result()["settings"]["budget"] == "paper"
    shutil.rmtree(shiftlab.output_dir)  # each checkpoint is about 500 MB


@pytest.mark.parametrize("precision", ["32-true", "bf16-mixed"])
@pytest.mark.parametrize("scenario", ["mnist_mnistm", "mnist_mnistm_built"])
def test_the_papers_budget_takes_real_steps(shiftlab, data_dir, scenario, precision):
    small = ("recipe.labeler_rows=16", "recipe.target_head_rows=16", "recipe.statistics_rows=16")
    shiftlab(f"scenario={scenario}", "budget=paper", f"precision={precision}", f"data_dir={data_dir}", *small)
    loss = pd.read_csv(shiftlab.folder() / "curves.csv")["loss"]
    assert loss.iloc[-1] < loss.iloc[0]
    assert "mnist has 80 of the official 60,000 training rows" in shiftlab.result()["subsets"]


def test_adabn_differs_from_source_only_in_its_statistics_alone(shiftlab):
    shiftlab("-m", "method=source_only,adabn")
    plain, adapted = (weights(shiftlab.folder(name)) for name in ("source_only", "adabn"))
    differing = {name.rpartition(".")[2] for name in plain if not plain[name].equal(adapted[name])}
    assert differing == {"running_mean", "running_var", "num_batches_tracked"}


def test_source_only_sees_no_target_row(shiftlab):
    few = shiftlab.elsewhere("few")
    shiftlab("method=source_only")
    few("method=source_only", "scenario.target_rows=5")
    assert same_weights(weights(shiftlab.folder()), weights(few.folder()))


def test_another_seed_gives_other_weights(shiftlab):
    shiftlab("-m", "seed=0,1")
    assert not same_weights(*map(weights, shiftlab.folders()))


@pytest.mark.parametrize("method", METHODS)
def test_every_method_keeps_to_the_rules_of_a_gpu(shiftlab, data_dir, method):
    """Apple's has stricter rules, so the methods that train on it are tried there."""
    strict = "images" in kinds(method) and training_device("mps", "mps", spec(method)) == "mps"
    with pretending(name := "mps" if strict else "cuda") as device:
        shiftlab(
            *settings(method, data_dir), f"device={name}", "recipe.pretrain_iterations=2", "recipe.steps=1"
        )
    assert read(shiftlab.folder() / "provenance.json")["device"] == ("mps" if strict else "Pretend")
    assert device.operations or "learner" in spec(method).node


@pytest.mark.parametrize(
    ("method", "kind"), [("atda_plus", "counts"), ("atda_plus", "features"), ("shot", "counts")]
)
def test_other_kinds_of_data_keep_to_them_too(shiftlab, data_dir, method, kind):
    with pretending("cuda") as device:
        shiftlab(*settings(method, data_dir, kind), "device=cuda", "recipe.pretrain_iterations=2")
    assert device.operations
