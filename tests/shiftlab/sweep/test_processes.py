"""Sweeps in processes of their own, which are signalled, killed and run side by side."""

import os
import signal
from contextlib import suppress

import pytest

from tests.support import FAULTS, Command, wait_for

SWEEP = ("-m", *FAULTS, "diagnostics=fault", "seed=0,1,2")
TWO_WORKERS = ("hydra/launcher=local", "hydra.launcher.n_jobs=2")


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    command = Command(tmp_path_factory.mktemp("undisturbed"))
    command(*SWEEP)
    return command.predictions()


@pytest.fixture
def start(shiftlab):
    started = []

    def run(*arguments):
        started.append(shiftlab.start(*SWEEP, *arguments))
        return started[-1]

    # A background job ignores SIGINT, and would pass that on to the sweep.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield run
    signal.signal(signal.SIGINT, before)
    for process in started:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


def steps(log):
    return (
        [tuple(map(int, line.split()[:2])) for line in log.read_text().splitlines()] if log.exists() else []
    )


@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_a_signal_leaves_nothing_finished_and_the_sweep_resumes(shiftlab, start, undisturbed, name, status):
    process = start(f"diagnostics.fault.action={name}", "diagnostics.fault.seed=1")
    output, _ = process.communicate(timeout=180)
    assert process.returncode == status, output
    assert "Traceback" not in output
    assert [(folder / "result.json").exists() for folder in shiftlab.folders()] == [True, False, False]
    shiftlab(*SWEEP)
    assert shiftlab.predictions() == undisturbed


def test_a_killed_worker_fails_its_own_job_only(shiftlab, start, undisturbed):
    process = start(*TWO_WORKERS, "diagnostics.fault.action=SIGKILL", "diagnostics.fault.seed=1")
    output, _ = process.communicate(timeout=300)
    assert process.returncode == 1, output
    assert "seed=1: Its process was killed" in output
    assert [(folder / "result.json").exists() for folder in shiftlab.folders()] == [True, False, True]
    shiftlab(*SWEEP)
    assert shiftlab.predictions() == undisturbed


def test_two_sweeps_in_one_folder_run_each_cell_once(shiftlab, start, undisturbed, tmp_path):
    log = tmp_path / "steps.log"
    arguments = ("diagnostics.fault.action=wait", f"diagnostics.fault.log={log}")
    first = start(*arguments)
    wait_for(lambda: (0, 1) in steps(log))
    second = start(*arguments)
    wait_for(lambda: (2, 2) in steps(log))
    log.with_name("steps.log.go").touch()
    for process in (first, second):
        output, _ = process.communicate(timeout=180)
        assert process.returncode == 0, output
        assert "(3)" in output
    assert sorted(steps(log)) == [(seed, step) for seed in range(3) for step in range(3)]
    assert shiftlab.predictions() == undisturbed


def test_terminating_a_parallel_sweep_stops_its_workers(shiftlab, start, undisturbed, tmp_path):
    log = tmp_path / "steps.log"
    process = start(*TWO_WORKERS, "diagnostics.fault.action=wait", f"diagnostics.fault.log={log}")
    wait_for(lambda: (0, 1) in steps(log))
    process.terminate()
    process.communicate(timeout=60)  # the workers hold the pipe too, so this ends only when they have
    assert process.returncode == 143
    shiftlab(*SWEEP)
    assert shiftlab.predictions() == undisturbed
