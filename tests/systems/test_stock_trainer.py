"""Every method is whole by itself: a Trainer with no flag but `max_epochs` does what the runner does."""

import copy

import pytest
import torch
from lightning.pytorch.callbacks import EarlyStopping, LearningRateMonitor, ModelCheckpoint
from lightning.pytorch.loggers import CSVLogger

import shiftlab as package
from tests.support import SHORT, stock_trainer

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def built(method="atda", *overrides):
    return package.build("printed_handwritten", method, overrides=[*SHORT, "device=cpu", *overrides])


def trained(run, **options):
    (fitted := stock_trainer(run, **options)).fit(run.system, run.datamodule)
    return fitted


def test_validation_sees_no_target_label_unless_it_is_handed_over():
    plain, handed = built(), built("atda", "scenario.validation_rows=40")
    assert not [name for name in trained(plain).callback_metrics if name.startswith("target_validation")]
    assert "target_validation_labels" not in stock_trainer(plain).test(plain.system, plain.datamodule)[0]
    assert {"source_validation_accuracy", "target_validation_accuracy"} <= {*trained(handed).callback_metrics}
    assert stock_trainer(handed).test(handed.system, handed.datamodule)[0]["target_validation_labels"] == 40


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
        stock_trainer(run).fit(run.system, run.datamodule.loader(0))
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
