"""`shiftlab predict` on 100 table rows, and a small run, against merely importing torch and pandas."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from _timing import best_of, run

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        rows, model, out = (Path(temporary, name) for name in ("rows.csv", "model", "out.csv"))
        table = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 8))).add_prefix("x")
        table.assign(label=table["x0"] > 0).to_csv(rows, index=False)
        adapt = partial(run, "adapt", rows, rows, "--out", model, "--force")
        adapt()
        times = best_of(
            3,
            {
                "importing": partial(
                    subprocess.run, [sys.executable, "-c", "import torch, pandas"], check=True
                ),
                "predict": partial(run, "predict", model, rows, "--out", out),
                "adapt": adapt,
                "planning a sweep": partial(run, "sweep=demo", "dry_run=true", f"output_dir={temporary}"),
            },
        )
    for name, taken in times.items():
        print(f"{name}: {taken:.2f} s, {taken / times['importing']:.2f}x")
