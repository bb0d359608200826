"""Time and memory on large inputs: wide, long, of many categories, classes, texts or images. Linux only."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow
import pyarrow.csv
import pyarrow.parquet
from _timing import command, run, seconds
from distributed import LocalCluster
from PIL import Image

from shiftlab.commands.check import ADAPT_AGAIN

PART_ROWS = 1_000_000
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


def write_parts(folder: Path, rows: int) -> None:
    """Ten numbers a row, in Parquet parts of a million rows. One row in a thousand has a rare class."""
    for seed, name in enumerate(("source", "target")):
        (folder / name).mkdir()
        for part in range(rows // PART_ROWS):
            random = np.random.default_rng([seed, part])
            labels = random.choice(3, PART_ROWS, p=[0.6, 0.399, 0.001])
            table = numbers(random, labels, 10, seed / 2) | ({} if seed else {"label": labels})
            pyarrow.parquet.write_table(pyarrow.table(table), folder / name / f"part-{part}.parquet")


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
        taken, peak = measure("adapt", source, target, "--out", folder / "run", cache, *options)
        predict = measure("predict", folder / "run", target, "--out", folder / "out.csv")
        check = measure("check", folder / "run", target, "--out", folder / "check")
    found = {"adapt": (taken, peak), "predict": predict, "check": check}
    print(
        f"{title}:", "; ".join(f"{name} {each[0]:.1f} s and {each[1]:.2f} GB" for name, each in found.items())
    )
    return taken


def growth(title: str, small: tuple, large: tuple, *options: str) -> None:
    times = [costs(title.format(*sizes[1:]), write_tables, sizes, *options) for sizes in (small, large)]
    print(f"  {times[1] / times[0]:.2f}x the time")


def beyond_memory() -> None:
    """`adapt` predicts every row of the target too."""
    times = []
    for rows in (2_000_000, 20_000_000):
        with tempfile.TemporaryDirectory() as temporary:
            write_parts(folder := Path(temporary), rows)
            taken, peak = measure("adapt", folder / "source", folder / "target", "--out", folder / "run")
        times.append(taken)
        print(
            f"{rows:,} rows a side: {taken:.0f} s and {peak:.2f} GB, {taken / times[0]:.1f}x the time",
            flush=True,
        )


def on_a_cluster() -> None:
    with tempfile.TemporaryDirectory() as temporary:
        write_parts(folder := Path(temporary), 2_000_000)
        run("adapt", *[folder / "source" / "part-0.parquet"] * 2, "--out", folder / "run", "--sample=20000")
        times, files = [], set()
        for workers in (1, 2):
            options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
            with LocalCluster(n_workers=workers, **options) as cluster:
                out = ("--out", folder / f"{workers}.parquet", "--scheduler", cluster.scheduler_address)
                times.append(seconds(partial(run, "predict", folder / "run", folder / "target", *out)))
            files.add(out[1].read_bytes())
    same = "the same file" if len(files) == 1 else "another file"
    print(f"one worker {times[0]:.1f} s; two are {times[0] / times[1]:.2f}x as fast, and write {same}")


CHECKS = {
    "wide": lambda: growth("{:,} rows x {:,} columns", (numbers, 50, 10, 2), (numbers, 50, 1000, 2)),
    "categories": lambda: costs("100,000 rows of 20 categories", write_tables, (categories, 100_000, 20, 2)),
    "classes": lambda: growth(
        "{0:,} rows of 1,000 classes", *[(numbers, n, 20, 1000) for n in (2000, 20_000)]
    ),
    "texts": lambda: growth(
        "{0:,} texts", *[(texts, n, 100, 2) for n in (5000, 50_000)], "--text-model=tfidf"
    ),
    "long": beyond_memory,
    "cluster": on_a_cluster,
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
