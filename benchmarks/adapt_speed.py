"""The whole `shiftlab adapt` command on some tasks, against its imports and its report."""

import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from unittest.mock import patch

from _timing import best_of, run, seconds


def adapt(task: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        run("adapt", task / "source.csv", task / "target.csv", "--out", folder)


def report_seconds(task: Path) -> float:
    """For the report and to_label.csv. Call it in a new process, so that their imports count."""
    import shiftlab
    from shiftlab.adapting.report_files import Finisher

    finish, taken = Finisher.finish, []

    def timed(*arguments: object) -> dict:
        found: dict = {}
        taken.append(seconds(lambda: found.update(finish(*arguments))))
        return found

    with tempfile.TemporaryDirectory() as folder, patch.object(Finisher, "finish", timed):
        shiftlab.adapt(task / "source.csv", task / "target.csv", out=folder)
    return sum(taken)


if __name__ == "__main__":
    imports = [sys.executable, "-c", "import torch, pandas, sklearn.ensemble, hydra"]
    actions = {"imports": partial(subprocess.run, imports, check=True)}
    times = best_of(2, actions | {task: partial(adapt, Path(task)) for task in sys.argv[1:]})
    print(f"imports: {times['imports']:.1f} s")
    for task in sys.argv[1:]:
        with ProcessPoolExecutor(1) as pool:
            report = pool.submit(report_seconds, Path(task)).result()
        print(
            f"{Path(task).name}: {times[task]:.1f} s, {times[task] / times['imports']:.1f}x the imports; "
            f"the report takes {report / times[task]:.0%} of it"
        )
