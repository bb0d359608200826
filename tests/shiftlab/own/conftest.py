import signal
import sys
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from shiftlab.commands.main import main
from tests.release.inputs import Corners
from tests.support import Outcome, bars, forget_models


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def command(*arguments, status=0):
        handler = signal.getsignal(signal.SIGTERM)
        with (
            mock.patch.object(sys, "argv", ["shiftlab", *map(str, arguments)]),
            pytest.raises(SystemExit) as stop,
        ):
            main()
        signal.signal(signal.SIGTERM, handler)
        outcome = Outcome(stop.value.code, *capsys.readouterr())
        assert outcome.status == status, outcome
        return outcome

    return command


@pytest.fixture
def frames():
    """A source and a target whose class shows in `size`, with a category and a gap."""

    def frame(seed, rows):
        random = np.random.default_rng(seed)
        labels = np.arange(rows) % 3
        table = pd.DataFrame({"size": (labels * 4 + random.normal(size=rows)).round(2) + 0.25 * seed})
        table["weight"] = np.where(np.arange(rows) == 4, np.nan, random.normal(size=rows).round(1))
        table["colour"] = random.choice(["red", "grün"], rows)
        return table.assign(label=np.array(["EU", "007", "café"])[labels])

    return frame(0, 60), frame(1, 30)


@pytest.fixture
def tables(frames, tmp_path):
    for name, frame in zip(("source", "target"), frames, strict=True):
        frame.to_csv(tmp_path / f"{name}.csv", index=False)
    return tmp_path / "source.csv", tmp_path / "target.csv"


@pytest.fixture
def folders(tmp_path):
    root = tmp_path / "my data, v=2"
    for domain in ("source", "target"):
        for index, (image, label) in enumerate(zip(*bars(40, 20), strict=True)):
            if label in (0, 9):
                folder = root / domain / ("top" if label == 0 else "bottom")
                folder.mkdir(parents=True, exist_ok=True)
                Image.fromarray(image).save(folder / f"{index}.png")
    return root / "source", root / "target"


@pytest.fixture
def custom(shiftlab):
    def run(source, target, *more, command=shiftlab, **options):
        paths = [f"scenario.{key}={path}" for key, path in (("source", source), ("target", target)) if path]
        method = (
            [] if any(str(each).startswith(("method=", "compare.")) for each in more) else ["method=atda"]
        )
        return command(
            "scenario=custom", *paths, "evidence=false", "calibrate=false", *method, *more, **options
        )

    return run


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A fresh cache of features, and one of made-up models in place of the default ones."""
    from tests.made_up_models import FIRST, write_models

    def dinov2(name, **options):
        network = Corners()
        network.register_forward_hook(lambda _, inputs, features: features[:, ::200])
        return network

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("timm.create_model", dinov2)
    monkeypatch.setenv("SHIFTLAB_CACHE_DIR", str(tmp_path / "cache"))
    write_models(tmp_path / "hub", FIRST)
    forget_models()
    yield tmp_path / "hub"
    forget_models()


@pytest.fixture
def photos(tmp_path):
    random = np.random.default_rng(0)
    for domain in ("source", "target"):
        for channel, name in enumerate(("red", "green")):
            (tmp_path / domain / name).mkdir(parents=True)
            for index in range(5):
                pixels = random.integers(100, size=(80, 90, 3), dtype=np.uint8)
                pixels[..., channel] += 150
                Image.fromarray(pixels).save(tmp_path / domain / name / f"{index}.jpg")
    return tmp_path / "source", tmp_path / "target"


@pytest.fixture
def notes(tmp_path):
    paths = tmp_path / "old.csv", tmp_path / "new.csv"
    for path in paths:
        rows = [
            (f"it was a very {word} {path.stem} day {n}", word) for n in range(15) for word in ("good", "bad")
        ]
        pd.DataFrame(rows, columns=["note", "label"]).to_csv(path, index=False)
    return paths
