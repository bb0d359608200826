"""The same short runs on the GPU and on the CPU."""

import json
import tempfile
from pathlib import Path

from _timing import run

from shiftlab.models.devices import resolve_device

if __name__ == "__main__":
    if (gpu := resolve_device("auto")) == "cpu":
        print("There is no GPU that torch can use")
    for method in ("atda", "atda_plus", "dann") if gpu != "cpu" else ():
        seconds = {}
        for device in (gpu, "cpu"):
            with tempfile.TemporaryDirectory() as folder:
                run(f"method={method}", f"device={device}", "wandb.mode=disabled", f"output_dir={folder}")
                seconds[device] = json.loads(next(Path(folder).rglob("result.json")).read_bytes())["seconds"]
        print(
            f"{method}: {seconds[gpu]:.1f} s on {gpu}, {seconds['cpu'] / seconds[gpu]:.2f}x the CPU's speed"
        )
