import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from tests.support import ROOT, read

PAGES = "".join(
    (ROOT / "docs" / name).read_text(encoding="utf-8")
    for name in (
        "adapt.md",
        "decisions.md",
        "python.md",
        "own-data.md",
        "in-use.md",
        "quantities.md",
        "committee.md",
    )
)


def code(heading, language="sh"):
    return re.search(rf"^#+ {heading}\n.*?```{language}\n(.*?)```", PAGES, re.DOTALL | re.MULTILINE)[1]


def commands(script):
    for line in script.replace("\\\n", "").splitlines():
        program, *words = shlex.split(line)
        assert program == "shiftlab"
        yield [str(*Path().glob(word)) if "*" in word else word for word in words]


def bash(script, folder):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        ["bash", "-ec", script], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tutorials")
    (folder / "examples").symlink_to(ROOT / "examples")
    bash(code("Tutorials"), folder)
    return folder / "tutorial"


@pytest.fixture
def folder(data, tmp_path):
    (tmp_path / "tutorial").symlink_to(data)
    return tmp_path


@pytest.mark.parametrize(
    ("heading", "rows", "said"),
    [
        ("Images", 1197, "Method: atda_plus"),
        ("Tables", 600, "60 of 600 rows have one"),
        ("Flagging an event", 600, "to find 95% of them"),
        ("Predicting a number", 400, "the label is a quantity"),
        ("Text", 600, "they only score the model"),
        (r"Should I ship this\?", 600, "Should I ship this?"),
    ],
)
def test_the_tutorial_runs_as_written(run, folder, heading, rows, said):
    assert said in "".join(run(*each).out for each in commands(code(heading)))
    (out,) = folder.glob("predictions.*")
    assert len((pd.read_excel if out.suffix == ".xlsx" else pd.read_csv)(out)) == rows
    if heading in ("Images", "Text"):
        (result,) = map(read, folder.glob("*/result.json"))
        assert result["metrics"]["target_test_accuracy"] > 0.6


def test_the_python_tutorial_runs_as_written(folder, monkeypatch):
    monkeypatch.chdir(folder)
    names = {}
    for heading in (
        "Adapting in Python",
        "As scikit-learn estimators",
        "Your own members",
        "The encoder by itself",
    ):
        exec(code(heading, "python"), names)
    assert read(folder / "plant_model" / "result.json")["rows"]["target_labeled"] == 60
    assert list(names["model"].says_) == ["line", "forest"]
    assert list(names["pipeline"][0].schema_.left_out) == ["part_id"]


@pytest.mark.whole_committee
def test_the_committees_worked_example_gives_the_figures_in_its_text(folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    exec(code("A worked example", "python"), names := {})
    assert names["model"].fit_.rescaled == pytest.approx(0.85, abs=0.03)
    assert float(capsys.readouterr().out.split()[-1]) == pytest.approx(0.88, abs=0.03)


@pytest.mark.whole_committee
def test_a_model_is_followed_through_its_months_as_written(run, folder, monkeypatch):
    monkeypatch.chdir(folder)
    run(*next(commands(code("Backtest over your sites"))))
    assert len(read(folder / "may" / "result.json")["backtest"]) == 4
    assert "The exit status is 3" in bash(code("Check each new batch"), folder)
    june, july = read(folder / "checks" / "check.json")["periods"]
    assert (june["holds"], july["holds"], july["columns"][0]["name"]) == (True, False, "temperature")
    assert "a real gain" in run(*next(commands(code("Adapt the model without its source")))).out
    run(*next(commands(code("Serve it without shiftlab"))))
    exec(code("Serve it without shiftlab", "python"), served := {})
    assert list(served["predictions"]) == list(pd.read_csv(folder / "july" / "predictions.csv")["prediction"])


def test_the_regressor_runs_as_written(folder, monkeypatch):
    monkeypatch.chdir(folder)
    exec(code("As a scikit-learn regressor", "python"), names := {})
    assert names["ranges"].shape == (400, 2)
