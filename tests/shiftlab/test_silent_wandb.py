"""wandb against a server of our own on loopback, which accepts connections and then stops answering."""

import pytest

from tests.wandb_support import run_python, serving

IMPATIENT = (
    "from shiftlab.experiments.runs import tracking; tracking.START_SECONDS = 4; tracking.FINISH_SECONDS = 1;"
    "from shiftlab.commands.main import main; main()"
)


@pytest.mark.parametrize(
    ("at_once", "message", "offline_runs"), [(True, "could not be used", 2), (False, "fell silent", 1)]
)
def test_a_silent_server_neither_hangs_nor_fails_a_sweep(
    shiftlab, monkeypatch, at_once, message, offline_runs
):
    arguments = shiftlab.arguments("-m", "seed=0,1", "method=logistic", "wandb.mode=online", short=False)
    with serving(monkeypatch, silent=at_once, falls_silent=True) as server:
        done = run_python("-c", IMPATIENT, *arguments)
    assert server.requests
    assert done.stderr.count(message) == 1, done.stderr
    assert all((folder / "result.json").is_file() for folder in shiftlab.folders())
    assert len([*shiftlab.output_dir.glob("*/*/*/*/wandb/offline-run-*")]) == offline_runs
