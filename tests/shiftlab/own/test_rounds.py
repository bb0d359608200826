"""Nothing that the user typed is lost, and nothing private is shown, however the run is repeated."""

import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import shiftlab
from tests.machines import INPUTS, QUICK, machines
from tests.support import read

SOURCE, TARGET = machines(100, 0), machines(120, 1)


def filled(sheet, count):
    """So many of its fresh rows, and none of those that it carries."""
    fresh = sheet[sheet["label"] == ""][:count]
    return fresh.assign(label=TARGET["label"].to_numpy()[fresh["row"].astype(int) - 1])


def adapt(folder, **options):
    return shiftlab.adapt(SOURCE, TARGET[INPUTS], folder, settings=QUICK, **options)


def used(outcome):
    sheet = outcome.to_label
    return dict(sheet.loc[sheet["label"] != "", ["row", "label"]].to_numpy())


def as_dict(*sheets):
    return dict(pd.concat(sheets)[["row", "label"]].to_numpy())


def test_a_later_round_adds_to_the_earlier_ones_and_force_keeps_them(tmp_path):
    first = filled(adapt(tmp_path).to_label, 50)
    earlier = adapt(tmp_path, labels=first)
    second = filled(earlier.to_label, 10)
    assert used(adapt(tmp_path, labels=second)) == as_dict(first, second)
    corrected = first[:1].assign(label="FINE" if first["label"].iloc[0] == "fault" else "Fault")
    every = as_dict(first, second, corrected.assign(label=corrected["label"].str.lower()))
    assert used(adapt(tmp_path, labels=corrected)) == every

    assert used(adapt(tmp_path, seed=1, force=True)) == {}
    other = shiftlab.adapt(SOURCE, TARGET[INPUTS][:60], tmp_path, settings=QUICK, force=True)
    theirs = filled(other.to_label, 5)
    other = shiftlab.adapt(SOURCE, TARGET[INPUTS][:60], tmp_path, settings=QUICK, labels=theirs)
    assert used(other) == as_dict(theirs)
    assert used(adapt(tmp_path, labels=tmp_path / "typed_labels.csv", force=True)) == every


def test_an_outcome_stays_that_of_its_own_round(tmp_path):
    first = shiftlab.adapt(SOURCE, TARGET[INPUTS], tmp_path, settings=QUICK)
    shiftlab.adapt(SOURCE, TARGET[INPUTS], tmp_path, settings=QUICK, classes=["fine"], force=True)
    assert set(first.predictions["prediction"]) == set(first.predict(TARGET)) == {"fault", "fine"}


def test_a_round_that_is_killed_at_any_moment_can_be_repeated(tmp_path, monkeypatch):
    """The folder is copied before each change of a name, which is what a kill would leave."""
    folder, states = tmp_path / "run", []
    first = filled(adapt(folder).to_label, 10)
    second = filled(adapt(folder, labels=first).to_label, 10)
    second.to_csv(folder / "to_label.csv", index=False)

    def copying(change):
        def changing(path, *more, **options):
            if Path(path).is_relative_to(folder) and Path(path).exists():
                states.append(shutil.copytree(folder, tmp_path / f"state{len(states)}"))
            return change(path, *more, **options)

        return changing

    with monkeypatch.context() as patch:
        for name in ("rename", "replace", "unlink", "rmdir"):
            patch.setattr(os, name, copying(getattr(os, name)))
        adapt(folder, labels=folder / "to_label.csv")
    assert len(states) > 30
    for state in states:
        assert used(adapt(state, labels=state / "to_label.csv")) == as_dict(first, second), state


def test_a_private_run_stays_private_until_the_user_says_otherwise(run, tmp_path):
    secrets = ("SN-", "Springfield", "Shelbyville", "987654", "confidential")
    source = SOURCE.assign(site=np.resize(["Springfield", "Shelbyville"], 100))
    target = TARGET[INPUTS].assign(serial=[f"SN-{each}" for each in range(120)])
    target.loc[3, "noise"] = 987654.0
    source.to_csv("confidential_old.csv", index=False)
    target.to_csv("confidential_new.csv", index=False)
    command = ("adapt", "confidential_old.csv", "confidential_new.csv", "--out", "run", "method=logistic")
    command += ("--id", "serial", "--domain", "site")

    def shown(folder, *names):
        text = "".join((tmp_path / folder / name).read_text(encoding="utf-8") for name in names)
        return [each for each in secrets if each in text]

    run(*command, "--private")
    filled(pd.read_csv("run/to_label.csv", dtype=str, na_filter=False), 20).to_csv("labels.csv", index=False)
    run(*command, "--labels", "labels.csv")
    run("adapt", "run", "confidential_new.csv", "--out", "next")
    run("adapt", "confidential_new.csv", "--current", "run/predictions.csv", "--out", "other", "--private")
    for folder in ("run", "next", "other"):
        assert shown(folder, "report.html", "to_label.csv", "result.json") == []
    assert "Some warnings may quote your data" in read(tmp_path / "run/result.json")["warnings"][-1]
    run("check", "run", "confidential_new.csv", "--out", "check")
    assert shown("check", "check.json", "check.html") == []
    run("repeat=run", "output_dir=again")
    assert shown(".", *Path().glob("again/*/*/*/seed0/result.json")) == []
    run(*command, "--labels", "labels.csv", "--no-private")
    assert shown("run", "report.html", "result.json") == list(secrets)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_corrections_in_a_file_of_predictions_are_kept(run, tmp_path, suffix):
    adapt(tmp_path / "run")
    TARGET.to_csv("new.csv", index=False)
    name = {".csv": "csv", ".xlsx": "excel", ".parquet": "parquet"}[suffix]
    out, load = f"out{suffix}", getattr(pd, f"read_{name}")
    for _ in range(2):
        run("predict", "run", "new.csv", "--out", out)
    assert not list(tmp_path.glob("*kept*"))
    written = load(out)
    options = {"sheet_name": "predictions"} if name == "excel" else {}
    getattr(written.assign(prediction="fine"), f"to_{name}")(out, index=False, **options)
    assert f"kept as out_kept_1{suffix}" in run("predict", "run", "new.csv", "--out", out).err
    assert set(load(f"out_kept_1{suffix}")["prediction"]) == {"fine"}
    pd.testing.assert_frame_equal(load(out), written)
