"""GDSDA's time and memory on 10,000 and 100,000 rows of 2,048 features."""

import gc

import numpy as np
from _timing import peak_gigabytes, seconds

from shiftlab.conf.instantiate import instantiate
from shiftlab.data.rows import Rows
from shiftlab.datamodules.splitting.split import TrainingData
from shiftlab.experiments.config.composer import Composer
from shiftlab.experiments.training.lightning_learner import fit

CLASSES, WIDTH = 31, 2048


def fit_seconds(method: str, count: int) -> float:
    composer, random = Composer(), np.random.default_rng(0)
    node = composer.resolve(composer.compose(["scenario=office_dslr_amazon", f"method={method}"]))["method"]
    labels = np.where(np.arange(count) < 100, np.arange(count) % CLASSES, -1)
    rows = Rows(random.random((count, WIDTH), np.float32), labels)
    data = TrainingData(None, rows, random.standard_normal((count, 1, CLASSES), np.float32))
    system = instantiate(node["system"], input_shape=[WIDTH], class_count=CLASSES, teacher_count=1)
    return seconds(lambda: fit(system, instantiate(node["datamodule"], data=data, seed=0), 1))


if __name__ == "__main__":
    for method in ("gdsda", "gdsda_plus"):
        small, large = fit_seconds(method, 10_000), fit_seconds(method, 100_000)
        gc.collect()  # a Trainer and its data refer to each other
        print(f"{method}: {small:.1f} s, {large:.1f} s ({large / small:.1f}x), {peak_gigabytes():.2f} GB")
