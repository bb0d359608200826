"""The examples of docs/lightning.md, as they stand there."""

import re
import shlex

import pandas as pd
import pytest

from tests.support import ROOT, read

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")
PAGE = (ROOT / "docs" / "lightning.md").read_text(encoding="utf-8")
PYTHON = re.findall(r"```python\n(.*?)```", PAGE, re.S)
COMMANDS = [shlex.split(line)[1:] for line in re.findall(r"^shiftlab .*", PAGE, re.M)]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PL_GLOBAL_SEED", "0")  # so that the example's own is undone

    def running(blocks):
        exec("\n".join(blocks), names := {})
        return names

    return running


def test_a_scenarios_method(run):
    names = run(PYTHON[:2])
    assert names["trainer"].test(names["system"], names["run"].datamodule)[0]["target_test_accuracy"] > 0.6
    assert names["scores"].shape[1] == 10


def test_own_networks_and_datasets(run):
    names = run(PYTHON[2:])
    adapted, unadapted, distilled = (
        names[each][0]["target_test_accuracy"] for each in ("adapted", "unadapted", "distilled")
    )
    assert adapted > max(0.9, unadapted + 0.2)
    assert distilled > 0.7
    assert len(PYTHON[2].splitlines()) <= 20


def test_the_trainers_settings_and_a_logger(shiftlab):
    shiftlab(*COMMANDS[0])
    logs = shiftlab.folder() / "trainer_logs"
    assert "training_step" in (logs / "fit-profile.txt").read_text()
    assert pd.read_csv(logs / "csv" / "version_0" / "metrics.csv")["pseudo_label_count"].count() == 3
    assert shiftlab.result()["settings"]["trainer"] == {"gradient_clip_val": 1, "profiler": "simple"}


def test_callbacks(shiftlab):
    shiftlab(
        *COMMANDS[1], "recipe.steps=9", "callbacks.early_stopping.min_delta=1", "trainer.log_every_n_steps=1"
    )
    folder = shiftlab.folder()
    assert len(pd.read_csv(folder / "curves.csv")) == 3
    assert read(folder / "result.json")["selection"] == "stopping early by source_validation_accuracy"
    assert len(list(folder.glob("trainer_logs/checkpoints/*.ckpt"))) == 1
    assert "lr-" in (folder / "trainer_logs" / "csv" / "version_0" / "metrics.csv").read_text()


def test_a_quick_trial_is_not_called_the_final_model(shiftlab):
    shiftlab(*COMMANDS[2])
    assert "cut short" in shiftlab.result()["selection"]
