"""What release 0.5.0 wrote still works. make_0_5_0.py made those folders."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import shiftlab as package
from tests.release import inputs
from tests.release.test_releases import unpack
from tests.support import read

RELEASE = Path(__file__).parent / "0.5.0"


@pytest.fixture(autouse=True)
def inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    inputs.write_inputs(tmp_path)
    unpack("", tmp_path / "runs", tmp_path, RELEASE)


def test_its_model_predicts_as_it_did():
    outcome = package.Outcome("runs/labelled")
    stored = pd.read_csv("runs/labelled/predictions.csv").filter(like="probability_")
    np.testing.assert_allclose(outcome.predict_proba("target.csv"), stored, atol=1e-3)


def test_a_correction_of_another_model_predicts_as_it_did():
    model = package.Outcome("runs/corrected").model
    found = model.predict_proba("target.csv", current="runs/labelled/predictions.csv")
    np.testing.assert_allclose(
        found, pd.read_csv("runs/corrected/predictions.csv").filter(like="probability_"), atol=1e-3
    )


def test_a_check_gives_the_same_verdict():
    stored, found = (
        read(RELEASE / "check" / "check.json"),
        package.check("runs/labelled", "target.csv").result,
    )
    assert stored.keys() <= found.keys()
    assert found["holds"] == stored["holds"]
    assert found["measured"]["accuracy"] == stored["measured"]["accuracy"]


def test_its_check_becomes_the_first_of_a_history(tmp_path):
    shutil.copytree(RELEASE / "check", tmp_path / "check")
    stored = read(tmp_path / "check" / "check.json")
    first, second = package.check("runs/labelled", "source.csv", "check", private=False).result["periods"]
    assert (first["name"], second["name"]) == ("an earlier check", "source")
    assert {key: first[key] for key in stored.keys() - {"format", "summary"}}.items() <= stored.items()
    assert "an earlier check" in (tmp_path / "check" / "check.html").read_text(encoding="utf-8")


def test_a_later_round_keeps_its_labels_and_its_privacy():
    sheet = pd.read_csv("runs/labelled/to_label.csv", dtype=str)
    earlier, truth = sheet["label"].count(), pd.read_csv("target.csv", dtype=str)["label"].to_numpy()
    new = sheet[sheet["label"].isna()][:3]
    new = new.assign(label=truth[new["row"].astype(int) - 1])
    options = {"settings": {"method": "logistic"}, "target_labels": "ignore", "labels": new}
    outcome = package.adapt("source.csv", "target.csv", "runs/labelled", **options)
    assert (earlier, len(pd.read_csv(outcome.folder / "typed_labels.csv"))) == (6, 9)
    assert outcome.result["asked"]["private"]
