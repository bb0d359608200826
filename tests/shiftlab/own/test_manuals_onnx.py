"""The manual's program for an ONNX file gives the answers of `predict`."""

import re

import numpy as np
import pandas as pd
import pytest

import shiftlab
from shiftlab.saved_model import onnx_export
from tests.machines import QUICK
from tests.support import ROOT, served

PAGE = (ROOT / "docs" / "in-use.md").read_text(encoding="utf-8")
PROGRAM = re.search(r"## Serve it without shiftlab\n.*?```python\n(.*?)```", PAGE, re.DOTALL)[1]
REGIONS = ["01", "02", "1", "NA", "None", "null", "", " Süd ", "น้ำ", "ＮＡ"]
SPELLINGS = {
    "plain": lambda moments: moments.strftime("%Y-%m-%d %H:%M"),
    "named": lambda moments: moments.strftime("%d %b %Y"),
    "day first": lambda moments: moments.strftime("%d/%m/%Y %H:%M"),
    "dotted": lambda moments: moments.strftime("%d.%m.%y"),
    "offset": lambda moments: moments.strftime("%Y-%m-%dT%H:%M:%S+09:00"),
    "unix": lambda moments: moments.as_unit("ms").asi8,
    "serial date": lambda moments: (moments - pd.Timestamp("1899-12-30")).days,
}


def table(seed, rows=400):
    random = np.random.default_rng(seed)
    moments = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(366 * 1440, size=rows), "min")
    regions = random.integers(len(REGIONS), size=rows)
    columns = {name: spell(moments) for name, spell in SPELLINGS.items()}
    columns |= {
        "scores": random.choice(["1.5", "-2", "inf", "NA", "7"], rows),
        "region": np.take(REGIONS, regions),
    }
    signs = (moments.month > 6).astype(int) + (moments.dayofweek > 3) + regions % 2
    frame = pd.DataFrame(columns).assign(label=np.where(signs > 1, "high", "low"))
    return frame.assign(named=frame["named"].mask(regions == 0))


@pytest.mark.parametrize("settings", [QUICK, {"method": "boosted_trees"}], ids=["line", "trees"])
def test_it_agrees_on_every_date_and_category(run, settings):
    for seed, name in enumerate(("source.csv", "target.csv", "batch.csv")):
        table(seed).to_csv(name, index=False)
    outcome = shiftlab.adapt("source.csv", "target.csv", "run", settings=settings)
    assert [each["name"] for each in outcome.model.step.dates] == sorted(SPELLINGS)
    run("export", "run", "served.onnx")
    exec(PROGRAM.replace("model.onnx", "served.onnx").replace("tutorial/july.csv", "batch.csv"), found := {})
    np.testing.assert_allclose(found["probabilities"], outcome.predict_proba("batch.csv"), atol=1e-4)
    assert found["predictions"].tolist() == outcome.predict("batch.csv").tolist()


def test_a_model_that_it_cannot_serve_is_refused(run, monkeypatch):
    frame = table(0)[["region", "named", "label"]]
    shiftlab.adapt(frame, frame[:50], "plain", settings=QUICK)
    german = frame.assign(named=frame["named"].str.replace("Mar", "März"))
    shiftlab.adapt(german, german[:50], "german", settings=QUICK)
    assert "does not read those of named" in run("export", "german", "model.onnx", status=2).err
    monkeypatch.setattr(onnx_export, "LARGEST_FILE", 10)
    assert "2 GB at most" in run("export", "plain", "model.onnx", status=2).err


def test_many_long_categories_leave_the_log_quiet(capfd):
    names = [f"the northern regional distribution office of kiosk {number}" for number in range(400)]
    frame = pd.DataFrame({"place": names * 2, "label": np.arange(800) % 400 % 3})
    outcome = shiftlab.adapt(frame, frame[:50], categorical="place", keep="place", settings=QUICK)
    predictions, _ = served(onnx_export.to_onnx(outcome.model).SerializeToString(), frame)
    assert predictions.tolist() == frame["label"].astype(str).tolist()
    assert "out of memory" not in capfd.readouterr().err
