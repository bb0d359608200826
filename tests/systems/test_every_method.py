"""Promises that hold for each file in conf/method, a new one too.

Each method is run once by the command. Everything else is compared with that run, by direct calls.
"""

import shutil

import numpy as np
import pandas as pd
import pytest
import torch
import yaml
from lightning.pytorch.callbacks import ModelCheckpoint

import shiftlab as package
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
    DEVICE,
    FAULTS,
    METHODS,
    SHORT,
    Command,
    is_neural,
    kinds,
    read,
    same_weights,
    spec,
    stock_trainer,
    weights,
    write_decaf,
    write_reviews,
)
from tests.wandb_support import written_keys

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")
SCENARIOS = {
    "images": ("printed_handwritten", "scenario.target_rows=100"),
    "counts": ("amazon_books_dvd", "scenario.validation_rows=10"),
    "features": ("office_multi_amazon", "scenario.backbone=decaf", "scenario.unlabeled_per_class=2"),
}
FOR_FEW_ROWS = {
    "boosted_trees": ["method.estimator.min_samples_leaf=2", "method.estimator.max_iter=5"],
    "self_training": ["method.system.threshold=0"],  # a short run is never sure
}
ORACLES = ("target_only", "gdsda_grid")


def settings(method, data_dir, kind=None):
    """The scenario, and the overrides. Without a kind, it is the first that the method suits."""
    scenario, *own = SCENARIOS[kind or kinds(method)[0]]
    own += ["scenario.shots=2", "precision=32-true", "recipe.pretrain_iterations=6", f"data_dir={data_dir}"]
    if "teachers" in spec(method).uses:
        own.append("++method.teacher.datamodule.iterations=10")
    return scenario, own + FOR_FEW_ROWS.get(method, [])


def arguments(method, data_dir, kind=None):
    scenario, overrides = settings(method, data_dir, kind)
    return [f"scenario={scenario}", f"method={method}", "seed=3", *overrides]


def built(method, data_dir, kind=None, *more):
    scenario, overrides = settings(method, data_dir, kind)
    return package.build(scenario, method, 3, [*SHORT, f"device={DEVICE}", *overrides, *more])


@pytest.fixture(scope="module")
def data_dir(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    write_reviews(folder)
    write_decaf(folder, per_class=6)
    return folder


@pytest.fixture(scope="module")
def finished(tmp_path_factory, data_dir):
    commands = {}

    def command_of(method):
        if method not in commands:
            commands[method] = Command(tmp_path_factory.mktemp(method))
            commands[method](*arguments(method, data_dir))
        return commands[method]

    return command_of


def weights_in_the_runner(system, command):
    return type(system).load_from_checkpoint(command.folder() / "checkpoint.ckpt").state_dict()


@pytest.mark.parametrize("method", filter(is_neural, METHODS))
def test_a_stock_trainer_trains_tests_predicts_and_resumes_as_the_runner_does(
    finished, data_dir, method, tmp_path
):
    command, run = finished(method), built(method, data_dir)
    stock = stock_trainer(run, callbacks=[ModelCheckpoint(tmp_path, "{epoch}", save_top_k=-1)])
    stock.fit(run.system, run.datamodule)
    assert same_weights(run.system.state_dict(), weights_in_the_runner(run.system, command))
    (tested,) = stock.test(run.system, run.datamodule, verbose=False)
    accuracy = command.result()["metrics"]["target_test_accuracy"]
    assert tested["target_test_accuracy"] == pytest.approx(accuracy)

    reloaded = type(run.system).load_from_checkpoint(stock.checkpoint_callback.best_model_path)
    assert reloaded.hparams == run.system.hparams != {}
    expected = load_model(command.folder()).row_scores(run.datamodule.held_out.target.inputs)
    np.testing.assert_allclose(torch.cat(stock.predict(reloaded, run.datamodule)), expected, atol=1e-4)

    if run.epochs > 1:
        resumed, checkpoint = built(method, data_dir), tmp_path / f"epoch={run.epochs - 2}.ckpt"
        stock_trainer(resumed).fit(
            resumed.system, resumed.datamodule, ckpt_path=checkpoint, weights_only=True
        )
        assert same_weights(run.system.state_dict(), resumed.system.state_dict())


@pytest.mark.parametrize("method", METHODS)
def test_scrambling_the_truth_changes_no_weight_except_in_oracles(
    finished, shiftlab, data_dir, method, monkeypatch
):
    """A method that does not declare the granted labels loses them too: `compare` counts on that."""
    command, split, may_learn = finished(method), Scenario.split, "target_labels" in spec(method).uses
    monkeypatch.setattr(Scenario, "split", lambda *given: scrambled(split(*given), may_learn))
    shiftlab(*arguments(method, data_dir))
    assert command.result()["oracle"] == (method in ORACLES)
    assert same_weights(weights(command.folder()), weights(shiftlab.folder())) == (method not in ORACLES)
    result = shiftlab.result()
    assert result["metrics"]["target_test_accuracy"] < 1 / len(result["class_names"]) + 0.15


@pytest.mark.parametrize("method", METHODS)
def test_the_saved_model_gives_the_runs_predictions_and_score(finished, method):
    folder, result = finished(method).folder(), finished(method).result()
    run = RunSpec.parse(yaml.safe_load((folder / "config.yaml").read_bytes()))
    model, split = load_model(folder), build_scenario(run).split(run.store, run.seed, True)
    written, test = pd.read_csv(folder / "predictions.csv", dtype=str), split.truth.test
    assert model.predict(split.target_file.inputs) == written["prediction"].tolist()
    right = model.scores(test.inputs).argmax(1) == test.labels
    assert right.mean() == result["metrics"]["target_test_accuracy"]
    assert model.predict(test.inputs[:1]) == model.predict(test.inputs)[:1]


@pytest.mark.parametrize("method", METHODS)
def test_the_dashboard_has_a_declared_panel_for_each_key_that_is_logged(finished, method):
    logged = Logged.by_run(RunFolder(finished(method).folder()), finished(method).result())
    sections = arrange([logged])
    assert logged.method not in sections
    assert {name for name, _ in logged.declared} <= sections.keys()
    # The committee has these on tables and texts alone.
    wanted = {key for _, key in logged.declared if "*" not in key} - {"agreement", "names"}
    assert wanted <= logged.keys.keys()


@pytest.mark.parametrize("method", ["atda", "gdsda"])
def test_wandb_gets_the_keys_that_the_dashboard_shows(shiftlab, data_dir, method):
    shiftlab(*arguments(method, data_dir), "wandb.mode=offline")
    sections = arrange([Logged.by_run(RunFolder(shiftlab.folder()), shiftlab.result())])
    assert {key for keys in sections.values() for key in keys} == written_keys(shiftlab.folder())


@pytest.mark.parametrize("method", ["atda_plus", "adda", "gdsda", "logistic"])
def test_an_interrupted_command_resumes_to_the_same_bits(finished, shiftlab, data_dir, method, tmp_path):
    whole, log = finished(method), tmp_path / "steps.log"
    last = whole.result()["settings"]["method"]["steps"]
    typed = [*FAULTS, *arguments(method, data_dir), "diagnostics=fault", f"diagnostics.fault.log={log}"]
    if is_neural(method):
        shiftlab(
            *typed,
            "diagnostics.fault.action=raise",
            f"diagnostics.fault.step={last}",
            "diagnostics.fault.seed=3",
            status=1,
        )
        shiftlab(*typed)
        assert [int(line.split()[1]) for line in log.read_text().splitlines()] == [*range(last + 1), last]
        assert shiftlab.predictions() == whole.predictions()
    else:  # it has no steps, so a repeat starts afresh
        shutil.copytree(whole.output_dir, shiftlab.output_dir)
        shutil.rmtree(shiftlab.folder() / "model")
    # Killed after the last checkpoint, a run has only its scoring left.
    (shiftlab.folder() / "result.json").unlink()
    shiftlab(*typed)
    assert same_weights(weights(whole.folder()), weights(shiftlab.folder()))
    assert shiftlab.result() | {"seconds": 0} == whole.result() | {"seconds": 0}
    curves = [pd.read_csv(each.folder() / "curves.csv").drop(columns="seconds") for each in (whole, shiftlab)]
    pd.testing.assert_frame_equal(*curves, check_like=True)


@pytest.mark.parametrize("method", [name for name in METHODS if "counts" in kinds(name) and is_neural(name)])
def test_a_word_that_gives_the_class_away_is_learnt(data_dir, method):
    run = built(method, data_dir, "counts", "recipe.pretrain_iterations=20", "recipe.steps=1")
    (stock := stock_trainer(run)).fit(run.system, run.datamodule)
    assert stock.test(run.system, run.datamodule, verbose=False)[0]["target_test_accuracy"] > 0.9


def test_adabn_differs_from_source_only_in_its_statistics_alone(finished):
    plain, adapted = (weights(finished(name).folder()) for name in ("source_only", "adabn"))
    differing = {name.rpartition(".")[2] for name in plain if not plain[name].equal(adapted[name])}
    assert differing == {"running_mean", "running_var", "num_batches_tracked"}


@pytest.mark.parametrize(("change", "is_same"), [("scenario.target_rows=50", True), ("seed=4", False)])
def test_source_only_depends_on_the_seed_and_on_no_target_row(finished, shiftlab, data_dir, change, is_same):
    shiftlab(*arguments("source_only", data_dir), change)
    assert same_weights(weights(shiftlab.folder()), weights(finished("source_only").folder())) == is_same


@pytest.mark.parametrize(
    ("method", "kind"),
    [
        *((method, None) for method in METHODS),
        *[("atda_plus", "counts"), ("atda_plus", "features"), ("shot", "counts")],
    ],
)
def test_every_method_keeps_to_the_rules_of_a_gpu(shiftlab, data_dir, method, kind):
    """Apple's has stricter rules, so the methods that train on it are tried there."""
    is_strict = (kind or kinds(method)[0]) == "images" and training_device(
        "mps", "mps", spec(method)
    ) == "mps"
    name, shortest = "mps" if is_strict else "cuda", ("pretrain_iterations=2", "iterations=1", "steps=1")
    with pretending(name) as device:
        shiftlab(
            *arguments(method, data_dir, kind), f"device={name}", *(f"recipe.{each}" for each in shortest)
        )
    assert read(shiftlab.folder() / "provenance.json")["device"] == ("mps" if is_strict else "Pretend")
    assert device.operations or not is_neural(method)
