import json

import pytest

from shiftlab.commands.report import main
from shiftlab.data.cache import digest


@pytest.fixture
def add_run(tmp_path):
    """Writes format 1 by hand, so these tests also hold later releases to it."""

    def add(scenario, method, accuracies, system=(), ablation="none", shots=0, **more):
        settings = {
            "scenario": {"name": scenario, "kind": "counts", "shots": shots},
            "method": {"name": method, "system": {"threshold": 0.9, **dict(system)}},
            "budget": "quick",
            "ablation": ablation,
        }
        for seed, accuracy in enumerate(accuracies):
            folder = tmp_path / "runs" / scenario / method / digest(settings) / f"seed{seed}"
            folder.mkdir(parents=True)
            cell = {
                "format": 1,
                "scenario": scenario,
                "method": method,
                "seed": seed,
                "hash": digest(settings),
            }
            cell |= {"oracle": False, "selection": "the final model", "settings": settings, **more}
            (folder / "cell.json").write_text(json.dumps(cell))
            if accuracy == "failed":
                (folder / "error.txt").write_text("Traceback\nRuntimeError: <b>broke</b>\n")
            elif accuracy == "unreadable":
                (folder / "result.json").write_text('{"format": 1, "metr')
            elif accuracy != "missing":
                result = cell | {"seconds": 2, "metrics": {"target_test_accuracy": accuracy}}
                (folder / "result.json").write_text(json.dumps(result))
        return folder

    return add


@pytest.fixture
def report(tmp_path, capsys):
    def run(*arguments, kind="markdown"):
        main([str(tmp_path / "runs"), "--format", kind, *map(str, arguments)])
        return capsys.readouterr().out

    return run
