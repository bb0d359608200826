"""Damaged files, full disks, changing inputs and awkward names."""

import errno
import os
import shlex
import shutil

import numpy as np
import pytest

from shiftlab.commands import adapt, predict, report
from shiftlab.datamodules.store import Store
from shiftlab.experiments.report.page import rerun_command
from shiftlab.experiments.report.runs import find_runs
from shiftlab.experiments.sweep import job
from tests.support import Command

FILES = (
    "cell.json config.yaml provenance.json curves.csv checkpoint.ckpt predictions.csv test_predictions.csv "
    "validation_outputs.npz model/model.json model/weights.safetensors result.json"
)
SMALL = ("method=source_only", "recipe.pretrain_iterations=2")


def cut(path, share=0.5):
    os.truncate(path, int(path.stat().st_size * share))


def table(path, rows=40):
    path.write_text("x,label\n" + "".join(f"{n % 2 * 9 + n / 50},{'ab'[n % 2]}\n" for n in range(rows)))
    return path


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    command = Command(tmp_path_factory.mktemp("whole"))
    command("-m", *SMALL, "seed=0,1")
    return command


@pytest.fixture
def copied(whole, shiftlab):
    shutil.copytree(whole.output_dir, shiftlab.output_dir)
    return shiftlab.folders()[0]


@pytest.mark.parametrize("share", [0.5, 0])
@pytest.mark.parametrize("name", FILES.split())
def test_a_finished_runs_damaged_file_is_named_and_the_others_go_on(whole, shiftlab, copied, name, share):
    cut(copied / name, share)
    needed = name not in ("checkpoint.ckpt", "result.json")
    outcome = shiftlab("-m", *SMALL, "seed=0,1", "evidence=false", status=int(needed))
    assert (f"{copied / name} " in outcome.err) == (name != "checkpoint.ckpt")
    assert "(2)" in outcome.out
    if share:
        report.main([str(shiftlab.output_dir), "--format", "markdown"])
        shiftlab("-m", *SMALL, "seed=0,1", "force=changed")
        assert shiftlab.predictions() == whole.predictions()


@pytest.mark.parametrize("share", [0.5, 0])
def test_an_unfinished_run_with_every_file_damaged_is_rebuilt(whole, shiftlab, copied, share):
    for name in FILES.split():
        cut(copied / name, share)
    (copied / ".checkpoint.ckpt.77.partial").touch()
    assert "checkpoint.ckpt was damaged, so the run starts again" in shiftlab(*SMALL).err
    assert shiftlab.predictions() == whole.predictions()
    assert not [*copied.glob(".*")]


def test_a_damaged_provenance_alone_restarts_the_run(whole, shiftlab, copied):
    (copied / "result.json").unlink()
    cut(copied / "provenance.json")
    assert "provenance.json was damaged" in shiftlab(*SMALL).err
    assert shiftlab.predictions() == whole.predictions()


def test_a_damaged_config_cannot_be_repeated(shiftlab, copied):
    cut(copied / "config.yaml")
    assert "config.yaml is damaged" in shiftlab(f"repeat={copied}", short=False, status=2).err


@pytest.mark.parametrize("name", ["model.json", "weights.safetensors"])
def test_a_damaged_teacher_is_trained_again(shiftlab, tmp_path, name):
    arguments = (
        "method=teacher_only",
        "method.teacher.datamodule.iterations=2",
        f"cache_dir={tmp_path}/cache",
    )
    shiftlab(*arguments)
    before = shiftlab.predictions()
    cut(next(tmp_path.glob(f"cache/teachers/*/{name}")))
    assert "was damaged, and is trained again" in shiftlab(*arguments, "force=true").err
    assert shiftlab.predictions() == before


@pytest.mark.parametrize("share", [0.5, 0.001, 0])
def test_a_damaged_derived_array_is_made_again(tmp_path, caplog, share):
    def squares():
        return Store(tmp_path, tmp_path).cached("squares", 1, lambda: {"values": np.arange(999) ** 2})[
            "values"
        ]

    squares()
    cut(next(tmp_path.glob("derived/*.npz")), share)
    assert squares()[-1] == 998**2
    assert "was damaged" in caplog.text


def test_adapt_makes_a_damaged_run_again(tmp_path, capsys):
    arguments = [*[str(table(tmp_path / "rows.csv"))] * 2, "--out", str(tmp_path / "run"), "method=logistic"]
    adapt.main(arguments)
    weights = tmp_path / "run/model/weights.safetensors"
    before = weights.read_bytes()
    cut(weights)
    adapt.main(arguments)
    assert "weights.safetensors was damaged" in capsys.readouterr().err
    assert weights.read_bytes() == before


@pytest.mark.parametrize("name", ["checkpoint.ckpt", "predictions.csv"])
def test_a_full_disk_names_the_file_and_leaves_no_piece(shiftlab, monkeypatch, name):
    def fsync(descriptor):
        if any(shiftlab.output_dir.rglob(f".{name}.*.partial")):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    error = shiftlab(*SMALL, status=1).err
    assert f"Cannot write {shiftlab.folder() / name}: No space left on device" in error
    assert not [*shiftlab.output_dir.rglob("*.partial")]


def test_an_input_that_changes_during_a_sweep_is_refused(shiftlab, tmp_path, monkeypatch):
    source, target, run = table(tmp_path / "source.csv"), table(tmp_path / "target.csv"), job._run

    def run_then_edit(*arguments):
        failure = run(*arguments)
        table(source, 50)
        return failure

    monkeypatch.setattr(job, "_run", run_then_edit)
    own = ("scenario=custom", f"scenario.source={source}", f"scenario.target={target}", "evidence=false")
    outcome = shiftlab("-m", *own, "method=logistic", "seed=0,1", short=False, status=1)
    assert "seed=1: The input 'source0' has changed since the command began" in outcome.err
    assert [run.state for run in find_runs(shiftlab.output_dir)] == ["finished", "failed"]


def test_a_dollar_and_braces_stay_text_unless_hydras_quotes_ask(shiftlab, tmp_path):
    awkward = shiftlab.elsewhere("o${seed}")
    awkward(*SMALL)
    command = shlex.split(rerun_command(find_runs(tmp_path / "o${seed}")))
    awkward(*command[1:], short=False)
    assert [path.name for path in tmp_path.iterdir()] == ["o${seed}"]
    shiftlab(*SMALL, f"output_dir='{tmp_path}/o${{seed}}'")
    assert (tmp_path / "o0").is_dir()


@pytest.mark.parametrize("name", ["2024", "Köln", "a ${b}"])
def test_any_plain_name_can_name_a_scenario(shiftlab, name):
    shiftlab(*SMALL, f"scenario.name={name}", f"wandb.group={name}")
    assert shiftlab.result()["scenario"] == shiftlab.folder().parts[-4] == name


def test_a_pattern_that_matches_two_runs_says_so(whole, capsys):
    with pytest.raises(SystemExit):
        predict.main([*map(str, whole.folders()), "rows.csv"])
    assert "Several runs match" in capsys.readouterr().err


def test_an_interrupted_prediction_is_one_line(whole, capsys, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("shiftlab.saved_model.load_model", interrupt)
    with pytest.raises(SystemExit, match="130"):
        predict.main([str(whole.folders()[0]), "rows.csv"])
    assert capsys.readouterr().err == "Interrupted.\n"


def test_the_job_files_of_a_killed_sweep_go_with_the_next_one(shiftlab):
    (abandoned := shiftlab.output_dir / ".sweeps/sweep1").mkdir(parents=True)
    (queued := shiftlab.output_dir / ".sweeps/sweep2/.submitit").mkdir(parents=True)
    shiftlab(*SMALL)
    assert (abandoned.exists(), queued.exists()) == (False, True)
