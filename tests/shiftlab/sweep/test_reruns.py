import shlex
import shutil
import sys
from pathlib import Path

import pytest

from shiftlab import files
from shiftlab.experiments.report.page import rerun_command
from shiftlab.experiments.report.runs import find_runs
from shiftlab.experiments.runs.damage import damaged_files
from shiftlab.experiments.runs.folder import RunFolder
from shiftlab.experiments.sweep.job import result_stamp
from shiftlab.saved_model import load_model
from tests.support import FAULTS, ROOT, read, write_digits, write_reviews

FAULT = (*FAULTS, "diagnostics=fault")


def stamps(command):
    return [result_stamp(RunFolder(folder)) for folder in command.folders()]


def test_repeating_a_command_runs_only_what_is_new(shiftlab):
    shiftlab("-m", "seed=0,1")
    before = stamps(shiftlab)
    outcome = shiftlab("-m", "seed=range(3)")
    assert "Already finished: 2 of 3" in outcome.out
    assert "(3)" in outcome.out
    assert stamps(shiftlab)[:2] == before


def test_a_forced_rerun_keeps_the_old_result_until_the_new_one_is_whole(shiftlab):
    shiftlab()
    before, predictions = stamps(shiftlab), shiftlab.predictions()
    shiftlab(*FAULT, "diagnostics.fault.action=raise", "force=true", status=1)
    assert stamps(shiftlab) == before
    shiftlab("force=true")
    assert stamps(shiftlab) != before
    assert shiftlab.predictions() == predictions
    assert {path.name for path in shiftlab.folder().parent.iterdir()} == {"seed0"}
    assert not [*shiftlab.folder().glob(".*")]


@pytest.mark.parametrize("moves", [1, 2, 6])
def test_a_kill_in_the_middle_of_the_swap_is_made_good(shiftlab, monkeypatch, moves):
    shiftlab()
    before, predictions, rename, done = stamps(shiftlab), shiftlab.predictions(), Path.rename, []

    def killed(path, destination):
        if len(done) + 1 == moves:
            raise KeyboardInterrupt
        done.append(rename(path, destination))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", killed)
        shiftlab("force=true", status=130)
    (rerun,) = shiftlab.folder().glob(".*/result.json")
    made = str(rerun.stat().st_mtime_ns)
    shiftlab()
    assert stamps(shiftlab) == [made] != before
    assert (shiftlab.predictions(), damaged_files(RunFolder(shiftlab.folder()))) == (predictions, [])
    assert load_model(shiftlab.folder()).input_shape == [8, 8, 1]


def test_a_damaged_result_is_made_again(shiftlab):
    shiftlab()
    metrics = shiftlab.result()["metrics"]
    (shiftlab.folder() / "result.json").write_text("{")
    shiftlab()
    assert shiftlab.result()["metrics"] == metrics


def test_a_change_in_the_users_code_runs_its_cells_again_and_keeps_the_old_results(
    shiftlab, tmp_path, monkeypatch
):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    own = shutil.copytree(ROOT / "examples", tmp_path / "own")
    arguments = ("-m", "--config-dir", own, "scenario=moons", "method=entropy,source_only")
    shiftlab(*arguments)
    assert "code has changed" not in shiftlab(*arguments).out
    before = stamps(shiftlab)
    with (own / "entropy.py").open("a") as file:
        file.write("EDITED = True\n")
    old = (shiftlab.folder("entropy") / "result.json").read_bytes()
    shiftlab(*arguments, "seed=1")
    assert shiftlab.report().count("entropy code=") == 2
    assert "The code has changed since 1 of 4 ran" in shiftlab(*arguments, "seed=0,1").out
    after = stamps(shiftlab)
    assert (after[0] != before[0], after[2] == before[1]) == (True, True)
    assert [path.read_bytes() for path in shiftlab.output_dir.rglob("earlier_code/*/result.json")] == [old]
    assert "code" not in shiftlab.report().replace(str(tmp_path), "")


def test_changed_data_is_a_new_run(shiftlab, tmp_path):
    write_reviews(tmp_path)
    arguments = ("scenario=amazon_books_dvd", "method=source_only", f"data_dir={tmp_path}")
    shiftlab(*arguments)
    with (tmp_path / "amazon_reviews" / "books_train.svmlight").open("a") as file:
        file.write("+1 1:1\n")
    shiftlab(*arguments)
    assert len(shiftlab.folders()) == 2


def test_a_run_is_repeated_from_its_folder_alone(shiftlab, tmp_path):
    shiftlab("seed=5", "ablation=no_bn", "recipe.optimizer.lr=0.03")
    moved = shutil.copytree(shiftlab.folder(), tmp_path / "Über (old), a=b")
    again = shiftlab.elsewhere("résumé, 2=x")
    again(f"repeat={moved}", short=False)
    assert again.predictions() == shiftlab.predictions()
    assert (
        "repeat takes method from the folder"
        in again(f"repeat={moved}", "method=atda", short=False, status=2).err
    )


@pytest.mark.parametrize(("typed", "threads"), [("auto", 1), (2, 2)])
def test_a_resumed_run_keeps_its_threads_unless_typed_and_sums_its_seconds(shiftlab, typed, threads):
    shiftlab(*FAULT, "diagnostics.fault.action=raise", "diagnostics.fault.step=2", status=1)
    earlier = float((shiftlab.folder() / "curves.csv").read_text().splitlines()[-1].split(",")[1])
    shiftlab(f"threads={typed}")
    provenance = read(shiftlab.folder() / "provenance.json")
    assert (provenance["threads"], provenance["resumes"]) == (threads, 1)
    assert float((shiftlab.folder() / "curves.csv").read_text().splitlines()[-1].split(",")[1]) > earlier
    assert not (shiftlab.folder() / "error.txt").exists()


def test_a_failed_job_leaves_its_traceback_and_the_others_go_on(shiftlab):
    outcome = shiftlab("-m", *FAULT, "diagnostics.fault.action=raise", "seed=0,1", status=1)
    failed, fine = shiftlab.folders()
    assert 'raise RuntimeError("a planted fault")' in (failed / "error.txt").read_text()
    assert (fine / "result.json").exists()
    assert "1 failed:" in outcome.err
    assert "seed=0: RuntimeError: a planted fault" in outcome.err
    assert "(1), 1 failed" in outcome.out


@pytest.mark.parametrize("first_to_fail", ["checkpoint.ckpt", "predictions.csv", "model.json", "result.json"])
def test_a_disk_that_fills_up_leaves_nothing_that_looks_finished(shiftlab, monkeypatch, first_to_fail):
    full = []

    def fsync(descriptor):
        if full or any(shiftlab.output_dir.rglob(f"*{first_to_fail}*partial")):
            full.append(True)
            raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(files.os, "fsync", fsync)
        assert "No space left" in shiftlab(status=1).err
    assert not (shiftlab.folder() / "result.json").exists()
    shiftlab()
    assert shiftlab.result()["format"] == 2


def test_a_dry_run_lists_each_cells_state_and_writes_nothing(shiftlab):
    shiftlab("method=source_only")
    arguments = ("scenario=printed_handwritten,mnist_mnistm", "method=source_only,atda,gdsda", "dry_run=true")
    lines = shiftlab("-m", *arguments).out.splitlines()
    assert lines[-1] == "1 done, 1 to run, 2 lacks data, 2 skipped"
    assert any(line.startswith("lacks data") and "mnist/train-images" in line for line in lines)
    assert len(shiftlab.folders()) == 1


def test_a_preset_is_narrowed_by_what_is_typed_and_skips_are_no_failures(shiftlab):
    outcome = shiftlab("sweep=demo", "seed=7", "diagnostics=basic", "ablation=no_weight_constraint")
    assert "skipped     scenario=printed_handwritten method=source_only" in outcome.out
    assert shiftlab.result("atda")["seed"] == 7


def test_a_scenario_without_data_fails_alone(shiftlab):
    outcome = shiftlab("-m", "scenario=office_dslr_amazon,printed_handwritten", status=1)
    assert "must be fetched by hand" in outcome.err
    assert shiftlab.result()["scenario"] == "printed_handwritten"


def test_prepare_fills_the_cache_and_trains_nothing(shiftlab, tmp_path):
    write_digits(tmp_path / "data")
    shiftlab(
        "scenario=mnist_mnistm_built",
        "prepare=true",
        f"data_dir={tmp_path / 'data'}",
        f"cache_dir={tmp_path / 'cache'}",
    )
    assert len(list((tmp_path / "cache").rglob("mnist_m_built_*.npz"))) == 2
    assert not shiftlab.folders()


def test_skipping_a_run_that_lacks_what_is_asked_for_is_said(shiftlab):
    notice = "1 of them ran without these diagnostics"
    shiftlab("evidence=true")
    assert notice not in shiftlab().out + shiftlab("evidence=true").out
    assert notice in shiftlab("diagnostics=full").out
    shiftlab("seed=1")
    assert notice in shiftlab("seed=1", "evidence=true").out


def test_the_reports_command_repeats_a_run_of_the_users_own_code(shiftlab):
    shiftlab(*FAULTS, "method=plain")
    _, *arguments = shlex.split(rerun_command(find_runs(shiftlab.output_dir)))
    assert "trust_code=true" in arguments
    shiftlab(*arguments, short=False)
