import json
import shutil
from urllib.parse import urlsplit

import pandas as pd
import pytest
import wandb

from shiftlab.commands import dashboard
from shiftlab.experiments.runs.tracking import has_api_key
from tests.support import FAULTS, Command
from tests.wandb_support import history, leet, run_python, serving, summary

LOGISTIC = ("method=logistic", "wandb.mode=offline")


def run_record(folder):
    records = map(json.loads, leet("inspect", folder, "--json").splitlines())
    return next(each["run"] for each in records if each["type"] == "run")


def placed(folder):
    run = run_record(folder)
    return run["project"], run.get("entity"), run["run_group"], run.get("tags", [])


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    command = Command(tmp_path_factory.mktemp("wandb"))
    command("-m", "method=atda,gdsda", "wandb.mode=offline", "wandb.group=trial", "scenario.shots=1")
    return command


def test_the_offline_file_holds_the_config_and_the_curves(sweep):
    folder = sweep.folder("atda")
    assert summary(folder)["config"]["settings"] == sweep.result("atda")["settings"]
    *steps, final = history(folder)["rows"]
    curves = pd.read_csv(folder / "curves.csv")
    assert [row["outer_step"] for row in steps] == [0, 1, 2]
    assert [row["loss"] for row in steps] == pytest.approx(curves["loss"].tolist())
    assert final["target_test_accuracy"] == sweep.result("atda")["metrics"]["target_test_accuracy"]
    assert set(history(folder)["axes"].values()) == {"outer_step"}


def test_gdsdas_weights_reach_wandb(sweep):
    logged, found = summary(sweep.folder("gdsda"))["summary"], sweep.result("gdsda")["details"]
    assert logged["lambda_hard"] == found["lambda_hard"]
    assert logged["lambda/1_printed"] == found["teachers"][0]["lambda"]


def test_each_job_is_its_own_run_in_the_sweeps_group(sweep):
    first, second = map(run_record, sweep.folders())
    assert first["run_id"] != second["run_id"]
    assert first["run_group"] == second["run_group"] == "trial"
    assert [first["job_type"], second["job_type"]] == [
        "printed_handwritten/atda",
        "printed_handwritten/gdsda",
    ]


def test_a_resumed_run_is_one_wandb_run_with_every_step(shiftlab):
    arguments = (*FAULTS, "wandb.mode=offline", "diagnostics=fault")
    shiftlab(*arguments, "diagnostics.fault.action=raise", status=1)
    shiftlab(*arguments)
    assert [row["outer_step"] for row in history(shiftlab.folder())["rows"]] == [0, 1, 2, 2]


def test_online_without_a_key_logs_offline_and_asks_nothing(shiftlab):
    assert "no API key" in shiftlab("wandb.mode=online").err
    assert history(shiftlab.folder())["rows"]
    with pytest.raises(SystemExit, match="no API key"):
        dashboard.main(["team", "--runs", str(shiftlab.output_dir)])


@pytest.mark.parametrize(("owner", "name"), [(wandb, "init"), (wandb.Run, "log"), (wandb.Run, "finish")])
def test_a_wandb_failure_loses_no_run(shiftlab, monkeypatch, owner, name):
    original = getattr(owner, name)

    def broken(*arguments, **options):
        if name == "finish":
            original(*arguments, **options)
        raise RuntimeError("wandb is down")

    monkeypatch.setattr(owner, name, broken)
    assert shiftlab("wandb.mode=offline").err.count("wandb is down") == 1
    assert shiftlab.result()["metrics"]["target_test_accuracy"] > 0


def test_wandbs_variables_are_obeyed_unless_the_setting_is_typed(shiftlab, monkeypatch):
    variables = {"PROJECT": "mine", "ENTITY": "lab", "RUN_GROUP": "monday", "TAGS": "a, b", "NAME": "first"}
    for name, value in variables.items():
        monkeypatch.setenv(f"WANDB_{name}", value)
    shiftlab(*LOGISTIC, short=False)
    assert placed(shiftlab.folder()) == ("mine", "lab", "monday", ["a", "b"])
    assert summary(shiftlab.folder())["name"] == "first"
    monkeypatch.setenv("WANDB_MODE", "disabled")
    typed = ("wandb.project=2024", "wandb.entity=us", "wandb.group=7", "wandb.tags=[c]")
    shiftlab(*LOGISTIC, *typed, "force=true", short=False)
    assert placed(shiftlab.folder()) == ("2024", "us", "7", ["c"])


@pytest.mark.parametrize("repeats", [False, True])
@pytest.mark.parametrize(("mode", "is_mirrored"), [("disabled", False), ("dryrun", True), ("", True)])
def test_wandbs_mode_is_obeyed(shiftlab, monkeypatch, repeats, mode, is_mirrored):
    again = shiftlab.elsewhere("again")
    if repeats:
        shiftlab(*LOGISTIC, short=False)
    monkeypatch.setenv("WANDB_MODE", mode)
    monkeypatch.setattr("tests.support.QUIET", ("threads=1", "device=cpu"))
    again(f"repeat={shiftlab.folder()}" if repeats else "method=logistic", short=False)
    assert (again.folder() / "wandb").exists() == is_mirrored


def test_an_offline_run_is_moved_and_then_synced_with_its_model(shiftlab, tmp_path, monkeypatch):
    for force in ("false", "true"):
        shiftlab(*LOGISTIC, "wandb.log_model=true", f"force={force}", short=False)
    model = {f"model/{path.name}": path.read_bytes() for path in shiftlab.folder().glob("model/*")}
    moved = shutil.move(next(shiftlab.folder().glob("wandb/offline-run-*")), tmp_path / "offline-run-moved")
    shutil.rmtree(shiftlab.output_dir)
    with serving(monkeypatch) as server:
        run_python("-m", "wandb", "sync", moved, cwd=tmp_path)
    assert {
        name: server.files.get(name) for name in ("model/model.json", "model/weights.safetensors")
    } == model


def test_trials_are_kept_apart_from_real_runs(shiftlab):
    shiftlab("tune.trials=1", "recipe.balanced=choice(true,false)", "wandb.mode=offline")
    trial, winner = (
        next(each.glob("*/*/*/seed*0")) for each in (shiftlab.output_dir / ".trials", shiftlab.output_dir)
    )
    assert placed(trial)[2:] == ("runs-trials", ["trial"])
    assert placed(winner)[2:] == ("runs", [])


def test_a_key_that_wandb_login_has_stored_is_found(tmp_path, monkeypatch):
    monkeypatch.delenv("WANDB_API_KEY", raising=False)
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    assert not has_api_key()
    host = urlsplit(wandb.setup().settings.base_url).netloc
    (tmp_path / "netrc").write_text(f"machine {host}\n  login user\n  password {'a' * 40}\n")
    assert has_api_key()
