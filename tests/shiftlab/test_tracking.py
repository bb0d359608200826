import json
import struct

import pandas as pd
import pytest
import wandb
from wandb.proto.wandb_internal_pb2 import Record

from shiftlab.commands import dashboard
from shiftlab.runs.dashboard import build_workspace
from tests.support import FAULTS, Command

BLOCK = 32768


def records(folder):
    """An offline file is a 7-byte header, then LevelDB log records in blocks of 32 KiB."""
    (path,) = folder.glob("wandb/offline-run-*/*.wandb")
    content, position, pending = path.read_bytes(), 7, b""
    while position + 7 <= len(content):
        if BLOCK - position % BLOCK < 7:
            position += BLOCK - position % BLOCK
            continue
        _, length, kind = struct.unpack_from("<IHB", content, position)
        pending += content[position + 7 : position + 7 + length]
        position += 7 + length
        if kind in (1, 4):  # whole, or the last piece
            yield Record.FromString(pending)
            pending = b""


def history(folder):
    rows = (record.history.item for record in records(folder) if record.HasField("history"))
    return [{item.key or item.nested_key[0]: json.loads(item.value_json) for item in row} for row in rows]


def run_record(folder):
    return next(record.run for record in records(folder) if record.HasField("run"))


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    command = Command(tmp_path_factory.mktemp("wandb"))
    options = ("wandb.mode=offline", "wandb.group=trial", "wandb.log_model=true", "scenario.shots=1")
    command("-m", "method=atda,gdsda", "diagnostics=full", "diagnostics.domain_gap.picture_rows=20", *options)
    return command


def test_the_offline_file_holds_the_config_the_curves_and_the_model(sweep):
    folder = sweep.folder("atda")
    config = {item.key: json.loads(item.value_json) for item in run_record(folder).config.update}
    assert config["settings"] == sweep.result("atda")["settings"]
    *steps, final = history(folder)
    curves = pd.read_csv(folder / "curves.csv")
    assert [row["outer_step"] for row in steps] == [0, 1, 2]
    assert [row["loss"] for row in steps] == pytest.approx(curves["loss"].tolist())
    assert final["target_test_accuracy"] == sweep.result("atda")["metrics"]["target_test_accuracy"]
    assert any(record.metric.step_metric == "outer_step" for record in records(folder))
    (artifact,) = (record.artifact for record in records(folder) if record.HasField("artifact"))
    assert {entry.path for entry in artifact.manifest.contents} == {"model.json", "weights.safetensors"}


def test_each_job_is_its_own_run_in_the_sweeps_group(sweep):
    first, second = map(run_record, sweep.folders())
    assert first.run_id != second.run_id
    assert first.run_group == second.run_group == "trial"
    assert [first.job_type, second.job_type] == ["printed_handwritten/atda", "printed_handwritten/gdsda"]


def test_every_panel_shows_something_that_a_run_logged(sweep):
    logged = {name for folder in sweep.folders() for row in history(folder) for name in row}
    workspace = build_workspace("team", "project")
    workspace._to_model()  # what saving validates
    for panel in (panel for section in workspace.sections for panel in section.panels):
        shown = (
            [panel.x, *panel.y]
            if hasattr(panel, "y")
            else getattr(panel, "metrics", None) or panel.media_keys
        )
        assert shown
        assert {getattr(name, "name", name) for name in shown} <= logged
    keys = {item.key for item in run_record(sweep.folder("atda")).config.update}
    assert {group.name for group in workspace.runset_settings.groupby} <= keys


def test_a_resumed_run_is_one_wandb_run_with_every_step(shiftlab):
    arguments = (*FAULTS, "wandb.mode=offline", "diagnostics=fault")
    shiftlab(*arguments, "diagnostics.fault.action=raise", status=1)
    shiftlab(*arguments)
    assert [row["outer_step"] for row in history(shiftlab.folder())] == [0, 1, 2, 2]


def test_online_without_a_key_logs_offline_and_asks_nothing(shiftlab):
    assert "no API key" in shiftlab("wandb.mode=online").err
    assert history(shiftlab.folder())
    with pytest.raises(SystemExit, match="no API key"):
        dashboard.main(["team"])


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


def test_a_number_may_name_a_project_and_wandbs_variable_turns_it_off(shiftlab, monkeypatch):
    shiftlab("method=logistic", "wandb.mode=offline", "wandb.project=2024", "wandb.group=7", short=False)
    assert (run_record(shiftlab.folder()).project, run_record(shiftlab.folder()).run_group) == ("2024", "7")
    monkeypatch.setenv("WANDB_MODE", "disabled")
    shiftlab("method=logistic", "wandb.mode=offline", "force=true", short=False)
    assert not (shiftlab.folder() / "wandb").exists()


def test_an_offline_model_stays_in_its_runs_folder_after_a_rerun(shiftlab):
    for force in ("false", "true"):
        shiftlab(
            "method=logistic", "wandb.mode=offline", "wandb.log_model=true", f"force={force}", short=False
        )
    (artifact,) = (record.artifact for record in records(shiftlab.folder()) if record.HasField("artifact"))
    assert {entry.local_path for entry in artifact.manifest.contents} == {
        *map(str, shiftlab.folder().glob("model/*"))
    }


def test_trials_are_kept_apart_from_real_runs(shiftlab):
    shiftlab("tune.trials=1", "recipe.balanced=choice(true,false)", "wandb.mode=offline")
    trial, winner = (
        run_record(next(each.glob("*/*/*/seed*0")))
        for each in (shiftlab.output_dir / ".trials", shiftlab.output_dir / ".")
    )
    assert ([*trial.tags], trial.run_group) == (["trial"], "runs-trials")
    assert ([*winner.tags], winner.run_group) == ([], "runs")
