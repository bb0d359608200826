"""Training and prediction on CSV files of 100,000 and 1,000,000 rows by 50 columns."""

import os
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow
import pyarrow.csv
from _timing import command

WIDTH = 50


def write(path: Path, rows: int, shift: float) -> None:
    random = np.random.default_rng(round(shift * 10))
    labels = random.integers(3, size=rows)
    columns = {
        f"x{index}": (random.normal(shift, size=rows) + (labels == index % 3)).round(3)
        for index in range(WIDTH)
    }
    pyarrow.csv.write_csv(pyarrow.table(columns | {"label": labels}), path)


def measure(*arguments: object, module: str = "shiftlab.commands.main") -> np.ndarray:
    """Seconds and peak gigabytes (on Linux)."""
    started = time.perf_counter()
    process = subprocess.Popen(command(*arguments, module=module), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return np.array([time.perf_counter() - started, usage.ru_maxrss / 1e6])


def costs(folder: Path, rows: int) -> dict[str, np.ndarray]:
    """Half of the rows are the source, and half the target."""
    source, target = folder / f"source{rows}.csv", folder / f"target{rows}.csv"
    # In a process of its own: a child's peak memory starts from its parent's.
    with ProcessPoolExecutor(1) as pool:
        list(pool.map(write, (source, target), [rows // 2] * 2, (0, 0.5)))
    data = ("scenario=custom", f"scenario.source={source}", f"scenario.target={target}")
    training = measure(*data, f"output_dir={folder / str(rows)}")
    model = next((folder / str(rows)).glob("custom/*/*/seed0"))
    return {
        "training": training,
        "prediction": measure(model, target, "--out", folder / "out.csv", module="shiftlab.commands.predict"),
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        small, large = (costs(Path(temporary), rows) for rows in (100_000, 1_000_000))
    for name in small:
        for index, unit in enumerate(("s", "GB")):
            before, after = small[name][index], large[name][index]
            print(f"{name}: {before:.2f} {unit}, then {after:.2f} {unit} ({after / before:.1f}x)")
