"""Sweeps over a user's own files."""

import numpy as np
import pytest

from tests.support import read


@pytest.fixture
def sweep(shiftlab, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random, labels = np.random.default_rng(0), np.arange(60) % 2
    for name in ("lab", "clinic", "may/field", "june/field"):
        (path := tmp_path / f"{name}.csv").parent.mkdir(exist_ok=True)
        rows = np.c_[random.normal(size=(60, 2)) + labels[:, None], labels]
        np.savetxt(path, rows, "%g", ",", header="a,b,label", comments="")
    usual = ("-m", "scenario=custom", "method=logistic", "scenario.test=target", "calibrate=false")
    return lambda *overrides: shiftlab(*usual, *overrides, short=False)


def columns(report):
    header = next(line for line in report.splitlines() if line.startswith("|"))
    return {each.strip() for each in header.split("|") if "_to_" in each}


def test_each_pair_has_its_own_column(sweep, shiftlab):
    sweep("scenario.source=lab.csv,[lab.csv,clinic.csv]", "scenario.target=may/field.csv")
    names = {"lab_to_field", "lab+clinic_to_field"}
    assert {read(each / "result.json")["scenario"] for each in shiftlab.folders()} == names
    assert columns(shiftlab.report()) == names
    assert columns(shiftlab.report("--scenario", "custom")) == names


def test_files_of_one_name_are_told_apart_by_their_folders(sweep, shiftlab, tmp_path):
    sweep("scenario.source=lab.csv", "scenario.target=may/field.csv,june/field.csv")
    assert columns(shiftlab.report()) == {
        f"{tmp_path.name}/lab_to_{month}/field" for month in ("may", "june")
    }
