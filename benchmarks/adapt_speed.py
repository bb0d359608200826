"""The whole `shiftlab adapt` command on some tasks, against the imports that it cannot avoid."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from _timing import best_of, run


def adapt(task: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        run("adapt", task / "source.csv", task / "target.csv", "--out", folder)


if __name__ == "__main__":
    imports = [sys.executable, "-c", "import torch, pandas, sklearn.ensemble, hydra"]
    actions = {"imports": partial(subprocess.run, imports, check=True)}
    times = best_of(2, actions | {Path(task).name: partial(adapt, Path(task)) for task in sys.argv[1:]})
    for name, seconds in times.items():
        print(f"{name}: {seconds:.1f} s, {seconds / times['imports']:.1f}x the imports")
