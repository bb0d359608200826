"""A sweep, `adapt` and fine-tuning, each killed 20 times with SIGKILL, against undisturbed runs."""

import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from _timing import command, run
from PIL import Image

KILLS = 20
EXACT = ("threads=1", "device=cpu", "wandb.mode=disabled")
Arguments = Callable[[Path], list[object]]


def write_images(folder: Path, side: int, count: int) -> list[Path]:
    """Noise, with a bright band whose place is the class."""
    noise = np.random.default_rng(0)
    for domain in ("source", "target"):
        for index in range(count):
            pixels = noise.integers(150, size=(side, side, 3), dtype=np.uint8)
            pixels[index % 2 * side // 2 :][: side // 4] += 60
            (place := folder / domain / "ab"[index % 2]).mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels).save(place / f"{index}.png")
    return [folder / "source", folder / "target"]


def predictions(folder: Path) -> dict[Path, bytes]:
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*predictions.csv")}


def was_killed(arguments: list[object], folder: Path, delay: float) -> bool:
    """The delay counts from the first checkpoint that this start writes, so each kill lands in the work."""
    started = time.time()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(command(*arguments), start_new_session=True, **quiet)
    places = ("checkpoint.ckpt", "*/*/*/seed*/checkpoint.ckpt")
    while not any(path.stat().st_mtime > started for place in places for path in folder.glob(place)):
        if process.poll() is not None:
            return False
        time.sleep(0.03)
    time.sleep(delay)
    os.killpg(process.pid, signal.SIGKILL)
    return process.wait() == -signal.SIGKILL


def survives(title: str, arguments: Arguments, root: Path, longest_delay: float) -> bool:
    delays, calm, killed = random.Random(0), root / f"{title}-calm", root / f"{title}-killed"
    run(*arguments(calm))
    kills = sum(was_killed(arguments(killed), killed, delays.uniform(0, longest_delay)) for _ in range(KILLS))
    run(*arguments(killed))
    expected, found = predictions(calm), predictions(killed)
    same = sum(found.get(path) == content for path, content in expected.items())
    litter = len([*killed.rglob("*.partial"), *killed.glob(".sweeps/sweep*")])
    print(f"{title}: {kills} kills, {same} of {len(expected)} prediction files identical, {litter} left over")
    return (kills, same, litter) == (KILLS, len(expected), 0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary)
        os.environ["SHIFTLAB_CACHE_DIR"] = str(root / "cache")
        sweep = ["-m", "method=source_only,atda", "seed=range(3)", *EXACT]
        adapt = [
            "adapt",
            *write_images(root / "small", 16, 100),
            "recipe.steps=150",
            "recipe.iterations=3",
            *EXACT,
        ]
        finetune = ["adapt", *write_images(root / "large", 32, 24), "--finetune", "--image-size=32", *EXACT]
        finetune += ["--backbone=timm/resnet18.a1_in1k", "recipe.steps=70", "recipe.iterations=1"]
        finetune += ["recipe.pretrain_iterations=2"]
        outcomes = [
            survives("sweep", lambda out: [*sweep, f"output_dir={out}"], root, 0.3),
            survives("adapt", lambda out: [*adapt, f"--out={out}"], root, 0.3),
            survives("fine-tuning", lambda out: [*finetune, f"--out={out}"], root, 0.7),
        ]
    sys.exit(not all(outcomes))
