"""The sweep's and the report's own costs, on Table 3. It needs the reviews."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from _timing import best_of, run, seconds

TABLE_3 = ("sweep=atda_table3", "method=atda", "threads=1", "hydra/launcher=local")


def copy_runs(template: Path, root: Path) -> None:
    """5,000 folders: 25 scenarios, 20 settings and 10 seeds."""
    result = json.loads((template / "result.json").read_bytes())
    for number in range(5000):
        result |= {
            "scenario": f"scenario{number // 200}",
            "hash": f"{number // 10:012x}",
            "seed": number % 10,
        }
        result["settings"]["method"]["system"]["threshold"] = number // 10 % 20 / 20
        folder = root / result["scenario"] / "atda" / result["hash"] / f"seed{result['seed']}"
        folder.mkdir(parents=True)
        (folder / "result.json").write_text(json.dumps(result))
        shutil.copy(template / "curves.csv", folder)


def measure(folder: Path, seeds: int) -> None:
    sweep = (*TABLE_3, f"seed=range({seeds})")
    run(*sweep, "prepare=true", f"output_dir={folder}")
    two = seconds(lambda: run(*sweep, "hydra.launcher.n_jobs=2", f"output_dir={folder / 'two'}"))
    one = seconds(lambda: run(*sweep, "hydra.launcher.n_jobs=1", f"output_dir={folder / 'one'}"))
    print(f"{12 * seeds} runs: one worker {one:.0f} s, two {two:.0f} s, {one / two:.2f}x")
    copy_runs(next(folder.glob("two/*/atda/*/seed0")), folder / "many")
    report = {"module": "shiftlab.commands.report"}
    actions = {
        "repeating the finished sweep": lambda: run(*sweep, f"output_dir={folder / 'two'}"),
        "a table of 5,000 runs": lambda: run(folder / "many", **report),
        "the HTML page of 5,000 runs": lambda: run(folder / "many", "--format=html", **report),
        "shiftlab --help": lambda: run("--help"),
        "shiftlab-report --help": lambda: run("--help", **report),
    }
    for name, taken in best_of(2, actions).items():
        print(f"{name}: {taken:.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        measure(Path(temporary), int(sys.argv[1]) if len(sys.argv) > 1 else 10)
