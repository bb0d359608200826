"""`shiftlab report --paper`."""

import json
import shlex

import pytest
from PIL import Image

from shiftlab.conf.values import key_of
from shiftlab.experiments.config.composer import Composer
from shiftlab.experiments.config.layers import compose_cell
from shiftlab.experiments.config.review import unsuitable
from shiftlab.experiments.report.atda_figures import atda_figures
from shiftlab.experiments.report.papers import PAPERS, paper_grids
from shiftlab.experiments.report.runs import find_runs
from tests.support import read, write_digits


def cells(tmp_path, paper="atda"):
    grids, commands = paper_grids(paper, find_runs(tmp_path / "runs"))
    found = {
        (line[0].text, heading.text): cell.text
        for grid in grids
        for line in grid.lines[1:]
        for heading, cell in zip(grid.lines[0][1:], line[1:], strict=True)
    }
    return found, commands


def test_our_figure_stands_beside_the_papers_and_a_missing_one_has_its_command(add_run, tmp_path):
    add_run("svhn_mnist", "atda", [0.90, 0.91, 0.92])
    add_run("mnist_mnistm_built", "atda", [0.8], ablation="no_bn")
    found, commands = cells(tmp_path)
    assert found["ATDA", "SVHN → MNIST"] == "91.0 ± 1.0 (3) [85.0]"
    assert found["ATDA without batch normalisation", "MNIST → MNIST-M"] == "80.0 (1)* [85.3]"
    assert found["DSN", "SVHN → MNIST"] == "missing [82.7]"
    assert found["DSN", "MNIST → SVHN"] == ""
    assert "shiftlab -m scenario=svhn_mnist method=dsn 'seed=range(3)'" in commands
    assert "shiftlab -m scenario=svhn_mnist method=atda 'seed=range(3)'" not in commands


def test_neither_a_better_score_nor_a_typed_setting_takes_a_cell(add_run, tmp_path):
    add_run("mnist_mnistm", "atda", [0.5])
    add_run("mnist_mnistm_built", "atda", [0.9, 0.9])
    add_run("svhn_mnist", "atda", [0.99], overrides=["recipe.threshold=0.5"])
    found, _ = cells(tmp_path)
    assert found["ATDA", "MNIST → MNIST-M"] == "50.0 (1) [94.0]"
    assert found["ATDA", "SVHN → MNIST"] == "missing [85.0]"


@pytest.mark.parametrize("paper", PAPERS)
def test_the_commands_name_runs_that_can_be_made(paper):
    composer, (_, commands) = Composer(), paper_grids(paper, [])
    for command in [*commands[::7], *atda_figures([])[1][-2:]]:
        overrides = [each for each in shlex.split(command)[2:] if key_of(each) != "seed"]
        composed = compose_cell(composer, overrides)
        assert (composed.unknown, unsuitable(composed)) == ({}, None)


def test_atdas_figures_are_drawn_from_runs(shiftlab, tmp_path):
    write_digits(tmp_path)
    shiftlab(
        "scenario=mnist_mnistm", "diagnostics=full", "scenario.validation_rows=10", f"data_dir={tmp_path}"
    )
    # The short schedule of a test would otherwise keep the run out of the paper's cells.
    result = read(path := shiftlab.folder() / "result.json")
    path.write_text(json.dumps(result | {"overrides": []}))
    shiftlab.report("--paper", "atda", "--figures", str(tmp_path / "figures"))
    names = {path.stem.removeprefix("atda_figure") for path in (tmp_path / "figures").glob("*.pdf")}
    assert names == {"3", "4a-e", "4f", "4g"}
    assert Image.open(tmp_path / "figures" / "atda_figure4f.png").width > 1000
