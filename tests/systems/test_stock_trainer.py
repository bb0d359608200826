"""Every method is whole by itself: a Trainer with no flag but `max_epochs` does what the runner does."""

import copy

import numpy as np
import pytest
import torch
from lightning import Trainer
from lightning.pytorch.callbacks import EarlyStopping, LearningRateMonitor, ModelCheckpoint
from lightning.pytorch.loggers import CSVLogger

import shiftlab as package
from shiftlab.saved_model import load_model
from tests.support import METHODS, SHORT, kinds, read, same_weights, spec, write_reviews

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")
NEURAL = [name for name in METHODS if "learner" not in spec(name).node]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def trainer(run, **options):
    quiet = {"enable_progress_bar": False, "enable_model_summary": False, "accelerator": "cpu"}
    return Trainer(**{"max_epochs": run.epochs} | quiet | options)


def built(method="atda", *overrides):
    return package.build("printed_handwritten", method, overrides=[*SHORT, "device=cpu", *overrides])


def trained(run, **options):
    (fitted := trainer(run, **options)).fit(run.system, run.datamodule)
    return fitted


@pytest.mark.parametrize("method", NEURAL)
def test_it_trains_tests_predicts_and_reloads_as_in_the_runner(shiftlab, method, tmp_path):
    settings = ["scenario.shots=2", "precision=32-true", "scenario.validation_rows=30"]
    scenario = "printed_handwritten"
    if "images" not in kinds(method):
        write_reviews(tmp_path)
        scenario, settings = "amazon_books_dvd", [f"data_dir={tmp_path}", "scenario.validation_rows=10"]
    shiftlab(f"scenario={scenario}", f"method={method}", "seed=3", "device=cpu", *settings)
    folder = shiftlab.folder()
    saved, result = load_model(folder), read(folder / "result.json")

    run = package.build(scenario, method, 3, [*SHORT, "device=cpu", *settings])
    stock = trained(run)
    in_runner = type(run.system).load_from_checkpoint(folder / "checkpoint.ckpt")
    assert same_weights(run.system.state_dict(), in_runner.state_dict())
    (tested,) = stock.test(run.system, run.datamodule, verbose=False)
    assert tested["target_test_accuracy"] == pytest.approx(result["metrics"]["target_test_accuracy"])

    reloaded = type(run.system).load_from_checkpoint(stock.checkpoint_callback.best_model_path)
    assert reloaded.hparams == run.system.hparams != {}
    expected = saved.row_scores(run.datamodule.held_out.target.inputs)
    for system in (run.system, reloaded):
        np.testing.assert_allclose(torch.cat(stock.predict(system, run.datamodule)), expected, atol=1e-4)


def test_validation_sees_no_target_label_unless_it_is_handed_over():
    plain, handed = built(), built("atda", "scenario.validation_rows=40")
    assert not [name for name in trained(plain).callback_metrics if name.startswith("target_validation")]
    assert "target_validation_labels" not in trainer(plain).test(plain.system, plain.datamodule)[0]
    assert {"source_validation_accuracy", "target_validation_accuracy"} <= {*trained(handed).callback_metrics}
    assert trainer(handed).test(handed.system, handed.datamodule)[0]["target_validation_labels"] == 40


def test_lightnings_callbacks_work_and_the_best_checkpoint_has_the_score_that_chose_it(tmp_path):
    run, watched = (
        built("atda_plus", "recipe.steps=8"),
        {"monitor": "source_validation_accuracy", "mode": "max"},
    )
    best, stopping = ModelCheckpoint(**watched), EarlyStopping(**watched, patience=2, min_delta=1.0)
    rates = LearningRateMonitor("step")
    stock = trained(run, callbacks=[best, stopping, rates], logger=CSVLogger(tmp_path), log_every_n_steps=1)
    assert stock.current_epoch == 3
    assert len(rates.lrs) == sum(len(each.param_groups) for each in stock.optimizers)
    assert all(rates.lrs.values())
    system = package.ATDA.load_from_checkpoint(best.best_model_path)
    (again,) = stock.validate(system, run.datamodule, verbose=False)
    assert again["source_validation_accuracy"] == pytest.approx(float(best.best_model_score))


@pytest.mark.parametrize("method", ["atda", "atda_plus", "dann"])
def test_a_stock_checkpoint_resumes_exactly(method, tmp_path):
    whole, resumed = built(method), built(method)
    trained(whole, callbacks=[ModelCheckpoint(tmp_path, "{epoch}", save_top_k=-1)])
    trainer(resumed).fit(
        resumed.system, resumed.datamodule, ckpt_path=tmp_path / "epoch=1.ckpt", weights_only=True
    )
    assert same_weights(whole.system.state_dict(), resumed.system.state_dict())


@pytest.mark.parametrize("method", ["atda", "dann"])
def test_gradients_are_clipped(method):
    def distance(**options):
        run = built(method)
        first = copy.deepcopy(list(run.system.parameters()))
        trained(run, **options)
        return sum((now - then).norm() for now, then in zip(run.system.parameters(), first, strict=True))

    assert distance(gradient_clip_val=1e-14) < distance() / 10


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_epochs": 1}, "would adapt nothing"),
        ({"max_steps": 10}, "leave max_steps alone"),
        ({"overfit_batches": 1}, "draws new batches"),
        ({"val_check_interval": 2}, "whole only at the end of an epoch"),
        ({"accumulate_grad_batches": 2}, "accumulates no gradients"),
    ],
)
def test_a_flag_under_which_it_would_train_something_else_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        trained(built(), **options)


def test_pseudo_labelling_cannot_be_forgotten():
    run = built()
    run.datamodule.setup("fit")
    with pytest.raises(ValueError, match="reads the target's rows between epochs"):
        trainer(run).fit(run.system, run.datamodule.loader(0))
    run.system.method_callbacks = []
    with pytest.raises(ValueError, match="needs a PseudoLabeler"):
        trained(run)


def test_fast_dev_run_goes_through_every_stage():
    run = built()
    assert "target_test_accuracy" in trained(run, fast_dev_run=True).test(run.system, run.datamodule)[0]


@pytest.mark.parametrize(
    ("method", "overrides", "message"),
    [
        ("committee", [], "no LightningModule"),
        ("atda", ["trainer.gradient_clip_val=1"], "the Trainer is yours"),
        ("atda", ["recipe.steps=1,2"], "one run"),
        ("atda", ["recipe.stepz=1"], "Unknown setting"),
        ("gdsda", [], "needs labelled target rows"),
        ("atad", [], "Unknown method"),
    ],
)
def test_build_says_what_it_cannot_do(method, overrides, message):
    with pytest.raises(ValueError, match=message):
        built(method, *overrides)


def test_build_leaves_the_random_state_alone():
    before = torch.get_rng_state()
    built()
    assert torch.equal(before, torch.get_rng_state())
