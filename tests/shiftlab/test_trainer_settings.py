"""Hydra's `trainer`, `logger` and `callbacks`."""

import json

import pytest

import shiftlab as package
from shiftlab.experiments.runs import provenance
from shiftlab.testing import MethodChecks
from tests.support import FAULTS, same_weights, weights
from tests.wandb_support import history, summary


class TestAPlainModuleThatSavesItsHyperparameters(MethodChecks):
    config_dir = FAULTS[1]
    settings = ("method=plain",)


def test_the_trainers_names_for_old_settings_give_the_same_run(shiftlab):
    shiftlab("recipe.steps=1", "precision=32-true")
    shiftlab(
        "trainer.max_epochs=2", "trainer.precision=32", "trainer.accelerator=cpu", "trainer.devices=null"
    )
    assert len(shiftlab.folders()) == 1


def test_a_trainers_setting_is_another_run_with_other_weights(shiftlab):
    shiftlab("-m", "trainer.gradient_clip_val=null,0.01")
    assert not same_weights(*map(weights, shiftlab.folders()))


def test_watching_changes_no_weight(shiftlab):
    shiftlab("-m", "callbacks=model_checkpoint", "logger=tensorboard")
    (watched,) = shiftlab.folders()
    assert list(watched.glob("trainer_logs/tensorboard/version_0/events.*"))
    shiftlab()
    assert same_weights(*map(weights, shiftlab.folders()))


def test_a_forced_run_replaces_its_logs(shiftlab):
    shiftlab("logger=csv")
    shiftlab("logger=csv", "force=true")
    assert [path.name for path in shiftlab.folder().rglob("metrics*")] == ["metrics.csv"]


def test_stopping_by_the_targets_labels_is_said_in_the_result_and_the_report(shiftlab):
    shiftlab("callbacks=early_stopping", "callbacks.early_stopping.monitor=target_validation_accuracy")
    said = "stopping early by target_validation_accuracy, which uses the target's labels"
    assert shiftlab.result()["selection"] == said
    assert said in shiftlab.report()


def test_wandb_gets_the_loggers_values_the_commit_and_the_overrides(shiftlab):
    shiftlab("logger=wandb", "wandb.mode=offline", "trainer.gradient_clip_val=5")
    config, rows = summary(shiftlab.folder())["config"], history(shiftlab.folder())["rows"]
    assert "trainer.gradient_clip_val=5" in config["overrides"]
    assert config.get("commit") == json.loads((shiftlab.folder() / "provenance.json").read_bytes())["commit"]
    assert sum("trainer-loss" in row for row in rows) == 3


def test_wandbs_logger_is_quiet_when_wandb_is_off(shiftlab):
    shiftlab("logger=wandb")
    assert not list(shiftlab.folder().rglob("*.wandb"))


def test_an_install_from_git_knows_its_commit(tmp_path, monkeypatch):
    (info := tmp_path / "shiftlab-1.dist-info").mkdir()
    (info / "direct_url.json").write_text(json.dumps({"vcs_info": {"vcs": "git", "commit_id": "abc123"}}))
    monkeypatch.setattr(package, "__file__", str(tmp_path / "shiftlab" / "__init__.py"))
    assert provenance._commit.__wrapped__() == "abc123"


@pytest.mark.parametrize(
    ("override", "message", "status"),
    [
        ("+trainer.num_nodes=2", "stays on one machine", 2),
        ("trainer.strategy=fsdp", "choose", 2),
        ("logger=mlflow", "choose from csv, tensorboard, wandb", 2),
        ("+callbacks.mine.patience=1", "names no class", 2),
        ("+trainer.gradient_clip=1", "has no setting 'gradient_clip'", 1),
        ("+trainer.max_steps=5", "leave max_steps alone", 1),
        ("trainer.gradient_clip_algorithm=odd", "Lightning refuses this", 1),
    ],
)
def test_a_bad_setting_is_one_line_and_leaves_no_run(shiftlab, override, message, status):
    (line,) = shiftlab(override, status=status).err.splitlines()
    assert message in line
    assert not shiftlab.folders()


def test_a_method_without_a_trainer_says_so(shiftlab):
    outcome = shiftlab("method=logistic", "trainer.gradient_clip_val=1", "logger=csv", short=False)
    assert "trainer.gradient_clip_val changes nothing for logistic" in outcome.out
    assert "trainer" not in shiftlab.result()["settings"]
