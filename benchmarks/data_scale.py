"""Time and memory on large inputs: wide, long, of many categories, classes, texts or images. Linux only."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow
import pyarrow.csv
from _timing import command
from PIL import Image

from shiftlab.commands.check import ADAPT_AGAIN

Columns = Callable[[np.random.Generator, np.ndarray, int, float], dict[str, np.ndarray | list[str]]]


def numbers(random: np.random.Generator, labels: np.ndarray, width: int, shift: float) -> dict:
    centers = np.random.default_rng(0).normal(size=(width, labels.max() + 1))
    return {f"x{index}": random.normal(centers[index][labels] + shift).round(5) for index in range(width)}


def categories(random: np.random.Generator, labels: np.ndarray, width: int, shift: float) -> dict:
    names = np.array([f"v{number}" for number in range(1000)], object)
    draws = (random.integers(900, size=len(labels)) + 100 * labels for _ in range(width))
    return {f"c{index}": names[each] for index, each in enumerate(draws)}


def texts(random: np.random.Generator, labels: np.ndarray, width: int, shift: float) -> dict:
    words = (random.zipf(1.2, (len(labels), width)) + 3 * labels[:, None]) % 50_000
    return {"text": [" ".join(f"w{word}" for word in row) for row in words.tolist()]}


def write_tables(folder: Path, columns: Columns, rows: int, width: int, classes: int) -> None:
    for seed, name in enumerate(("source", "target")):
        random = np.random.default_rng(seed + 1)
        labels = random.permutation(rows) % classes
        table = columns(random, labels, width, seed / 2) | {"label": labels}
        pyarrow.csv.write_csv(pyarrow.table(table), folder / f"{name}.csv")


def write_images(folder: Path, count: int) -> None:
    random = np.random.default_rng(0)
    for name in ("source", "target"):
        for index in range(count):
            pixels = random.integers(150, size=(8, 8, 3), dtype=np.uint8)
            pixels[..., index % 2] += 100
            (folder / name / str(index % 2)).mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels).resize((128, 128)).save(folder / name / str(index % 2) / f"{index}.jpg")


def measure(*arguments: object) -> tuple[float, float]:
    """Seconds, and the peak of gigabytes that are not mapped files."""
    started, peak = time.perf_counter(), 0
    process = subprocess.Popen(command(*arguments), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    while process.poll() is None:
        lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
        peak = max([peak, *(int(line.split()[1]) for line in lines if line.startswith("RssAnon"))])
        time.sleep(0.05)
    assert process.returncode in (0, ADAPT_AGAIN), process.communicate()[1].decode()
    return time.perf_counter() - started, peak * 1024 / 1e9


def costs(title: str, write: Callable[..., None], sizes: tuple, *options: str) -> float:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write, folder, *sizes).result()
        source, target = (next(folder.glob(f"{name}*")) for name in ("source", "target"))
        cache = f"cache_dir={folder / 'cache'}"
        seconds, peak = measure("adapt", source, target, "--out", folder / "run", cache, *options)
        predict = measure("predict", folder / "run", target, "--out", folder / "out.csv")
        check = measure("check", folder / "run", target, "--out", folder / "check")
    found = {"adapt": (seconds, peak), "predict": predict, "check": check}
    print(
        f"{title}:", "; ".join(f"{name} {each[0]:.1f} s and {each[1]:.2f} GB" for name, each in found.items())
    )
    return seconds


def growth(title: str, small: tuple, large: tuple, *options: str) -> None:
    seconds = [costs(title.format(*sizes[1:]), write_tables, sizes, *options) for sizes in (small, large)]
    print(f"  {seconds[1] / seconds[0]:.2f}x the time")


CHECKS = {
    "wide": lambda: growth("{:,} rows x {:,} columns", (numbers, 50, 10, 2), (numbers, 50, 1000, 2)),
    "categories": lambda: costs("100,000 rows of 20 categories", write_tables, (categories, 100_000, 20, 2)),
    "classes": lambda: growth(
        "{0:,} rows of 1,000 classes", *[(numbers, n, 20, 1000) for n in (2000, 20_000)]
    ),
    "texts": lambda: growth(
        "{0:,} texts", *[(texts, n, 100, 2) for n in (5000, 50_000)], "--text-model=tfidf"
    ),
    "long": lambda: costs("1,000,000 rows x 30 columns", write_tables, (numbers, 1_000_000, 30, 3)),
    # The schedule is short, since it does not change the memory.
    "images": lambda: costs(
        "82,000 images that decode to 4 GB",
        write_images,
        (41_000,),
        *("--backbone=none", "--image-size=128", "recipe.steps=1", "recipe.pretrain_iterations=5"),
        *("recipe.iterations=2", "recipe.first_candidates=1000", "recipe.most_candidates=1000"),
    ),
}

if __name__ == "__main__":
    for name in sys.argv[1:] or CHECKS:
        CHECKS[name]()
