"""Fine-tuning's images a second beside a bare PyTorch loop, and its memory at ten times the images."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import timm
import torch
from _timing import best_of, command
from PIL import Image
from torch.nn.functional import cross_entropy

from shiftlab.conf.instantiate import instantiate
from shiftlab.data.rows import Rows, RowSource
from shiftlab.datamodules.splitting.split import TrainingData
from shiftlab.experiments.config.composer import Composer
from shiftlab.experiments.runs.hardware import resolve_precision
from shiftlab.experiments.training.lightning_learner import fit

ITERATIONS, BATCH, SIDE = 8, 32, 160
PRECISION = resolve_precision("auto", "cpu", True)
SETTINGS = ["scenario=pacs_photo_cartoon", "method=source_only", "assume.outline=false"]


def speeds(folder: Path) -> None:
    """shiftlab reads from disk, augments and averages; the bare loop has one batch ready."""
    composer = Composer()
    method = composer.resolve(composer.compose([*SETTINGS, f"recipe.pretrain_iterations={ITERATIONS}"]))[
        "method"
    ]
    np.save(
        folder / "pixels.npy",
        np.random.default_rng(0).integers(256, size=(512, SIDE, SIDE, 3), dtype=np.uint8),
    )
    rows = Rows(RowSource.joining([np.load(folder / "pixels.npy", mmap_mode="r")]), np.arange(512) % 7)
    system = instantiate(method["system"], input_shape=[SIDE, SIDE, 3], class_count=7)

    def with_shiftlab() -> None:
        system.method_callbacks = [instantiate(each) for each in method["callbacks"].values() if each]
        system.pretrains = False
        datamodule = instantiate(method["datamodule"], data=TrainingData(rows, rows), seed=0)
        fit(system, datamodule, 1, precision=PRECISION)

    network = timm.create_model("resnet18", num_classes=7).to(memory_format=torch.channels_last)
    images = torch.rand(BATCH, 3, SIDE, SIDE).contiguous(memory_format=torch.channels_last)

    def bare_loop() -> None:
        optimizer = torch.optim.AdamW(network.parameters(), fused=True)
        for _ in range(ITERATIONS):
            with torch.autocast("cpu", enabled=PRECISION == "bf16-mixed"):
                loss = cross_entropy(network(images), torch.arange(BATCH) % 7)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()

    times = best_of(2, {"shiftlab": with_shiftlab, "bare loop": bare_loop})
    for name, taken in times.items():
        print(f"{name}: {ITERATIONS * BATCH / taken:.1f} images a second, {times['bare loop'] / taken:.2f}x")


def peak_gigabytes(folder: Path, count: int) -> float:
    """Without mapped files, which the system drops when it needs the room. The target stays small."""
    noise = np.random.default_rng(count)
    for domain, size in (("source", count), ("target", 64)):
        for index in range(size):
            (place := folder / domain / "ab"[index % 2]).mkdir(parents=True, exist_ok=True)
            Image.fromarray(noise.integers(256, size=(8, 8, 3), dtype=np.uint8)).save(place / f"{index}.png")
    own = [f"scenario.{name}={folder / name}" for name in ("source", "target")]
    own += [
        "+scenario.finetune=true",
        "scenario.backbone=timm/resnet18.a1_in1k",
        f"scenario.image_size={SIDE}",
    ]
    short = ["recipe.steps=1", "recipe.iterations=3", "recipe.pretrain_iterations=3", "evidence=false"]
    places = [f"output_dir={folder}/runs", f"cache_dir={folder}/cache", "wandb.mode=disabled"]
    process = psutil.Popen(
        command("scenario=custom", "method=atda_plus", *own, *short, *places), stdout=subprocess.DEVNULL
    )
    peak = 0
    while process.poll() is None:
        memory = process.memory_info()
        peak = max(peak, memory.rss - getattr(memory, "shared", 0))
        time.sleep(0.02)
    if process.returncode:
        sys.exit("The run failed")
    return peak / 1e9


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        speeds(Path(temporary))
        for count in (3000, 30_000):
            print(f"{count:,} images: {peak_gigabytes(Path(temporary, str(count)), count):.2f} GB")
