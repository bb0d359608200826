"""`make test-slurm` runs these beside the cluster of cluster.sh."""

import os
import subprocess

import pytest

from tests.support import FAULTS, read, wait_for

pytestmark = pytest.mark.slurm


@pytest.fixture(autouse=True)
def only_on_the_test_cluster():
    assert "ClusterName             = shiftlab" in slurm("scontrol", "show", "config"), "use make test-slurm"
    yield
    slurm("scancel", "--me")


def slurm(*command):
    assert "SLURM_CONF" in os.environ, "use make test-slurm"
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def steps(log):
    return [line.split() for line in log.read_text().splitlines()] if log.exists() else []


def sweep(log, seeds):
    waits = ("diagnostics=fault", "diagnostics.fault.action=wait", f"diagnostics.fault.log={log}")
    return ("-m", *FAULTS, f"seed=range({seeds})", "hydra/launcher=slurm", *waits)


def test_an_array_on_two_gpus_survives_a_preemption(shiftlab, tmp_path):
    log = tmp_path / "steps.log"
    submitter = shiftlab.start(*sweep(log, 6))
    # Seed 0 waits in the middle of step 1 while the other five pass through the second GPU.
    wait_for(lambda: len(list(shiftlab.output_dir.rglob("result.json"))) == 5, 400)
    wait_for(lambda: slurm("squeue", "--noheader", "--format=%K").split() == ["0"])  # its place in the array
    slurm("srun", "--partition=urgent", "--gres=gpu:2", "true")
    log.with_name("steps.log.go").touch()
    wait_for(lambda: "PD" in slurm("squeue", "--noheader", "--format=%t"))
    # SLURM holds a requeued job back for two minutes.
    slurm(
        "scontrol", "update", f"JobId={slurm('squeue', '--noheader', '--format=%i').strip()}", "StartTime=now"
    )
    output, _ = submitter.communicate(timeout=400)
    assert submitter.returncode == 0, output

    assert {gpu for *_, gpu in steps(log)} == {"0", "1"}
    assert [step for seed, step, *_ in steps(log) if seed == "0"] == ["0", "1", "1", "2"]
    assert read(shiftlab.folders()[0] / "provenance.json")["resumes"] == 1
    local = shiftlab.elsewhere("local")
    local("-m", "seed=range(6)")
    assert shiftlab.predictions() == local.predictions()


def test_resubmitting_after_the_submitter_was_killed_runs_each_cell_once(shiftlab, tmp_path):
    log = tmp_path / "steps.log"
    first = shiftlab.start(*sweep(log, 3))
    wait_for(lambda: steps(log), 200)
    first.kill()
    first.communicate()
    second = shiftlab.start(*sweep(log, 3))
    wait_for(lambda: any(shiftlab.output_dir.glob(".sweeps/*/*.busy")), 400)
    log.with_name("steps.log.go").touch()
    output, _ = second.communicate(timeout=400)
    assert second.returncode == 0, output
    assert sorted(line[:2] for line in steps(log)) == [[seed, step] for seed in "012" for step in "012"]
