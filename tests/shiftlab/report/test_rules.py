"""Choosing without target labels."""

import math

import numpy as np
import pytest

from shiftlab.experiments.report.runs import find_runs
from shiftlab.experiments.selection import validators

SURE = 50 * np.eye(3)[np.arange(30) % 3]
ONE_CLASS, UNSURE = 50 * np.eye(3)[np.zeros(30, int)], np.zeros((30, 3))


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (validators.information_maximization, [math.log(3), 0, 0]),
        (validators.nuclear_norm, [1, 3**-0.5, 1 / 3]),
        (validators.soft_neighborhood_density, [math.log(9), math.log(29), math.log(29)]),
    ],
)
def test_a_validator_gives_its_formulas_value(function, expected):
    assert [function(each) for each in (SURE, ONE_CLASS, UNSURE)] == pytest.approx(expected, abs=1e-4)


def test_dev_weighs_the_sources_errors_as_they_would_occur_in_the_target():
    """The model is right in class 0 and wrong in class 1, half of the source and 90% of the target."""
    source, target = (9 * np.eye(2)[(np.arange(1000) < count).astype(int)] for count in (500, 900))
    assert validators.deep_embedded_validation(target, source, np.zeros(1000)) == pytest.approx(0.1, abs=0.01)


@pytest.fixture
def sweep(add_run, tmp_path):
    """Information prefers the first setting, which is the worse one with seed 0."""
    for threshold, accuracies, outputs in ((0.5, [0.6, 0.8], SURE), (0.9, [0.7, 0.5], UNSURE)):
        last = add_run("pair", "atda", accuracies, {"threshold": threshold})
        for folder in last.parent.iterdir():
            np.savez(folder / "validation_outputs.npz", target=outputs)
    return find_runs(tmp_path / "runs")


@pytest.mark.parametrize(
    ("rule", "row", "named"),
    [
        ("information_maximization", "| atda | 70.0 (2) |", "information maximisation"),
        ("snd", "| atda | 60.0 (2) |", "SND"),
        ("oracle", "| atda (oracle) | 75.0 (2) |", "test accuracy (an oracle)"),
    ],
)
def test_a_table_holds_what_its_rule_chose_and_names_the_rule(sweep, report, rule, row, named):
    table = report("--select", rule)
    assert row in table
    assert f"Selection: the final model of the best of 2 settings by {named}." in table


def test_each_rules_loss_is_against_the_best_choice(sweep, report):
    table = report("--rules")
    assert "| information maximisation | 5.0 | 10.0 | 5.0 | 10.0 |" in table
    assert "| SND | 15.0 | 30.0 |" in table
    assert "| a random pick | 10.0 | 15.0 |" in table
    assert "| DEV | not measured |" in table


def test_no_choice_is_made_until_every_setting_has_run(sweep, report, add_run):
    add_run("pair", "atda", [0.1, "missing"], {"threshold": 0.1})
    assert "| 70.0 (1), 1 missing |" in report("--select", "oracle")


def test_a_rule_that_lacks_its_rows_says_how_to_get_them(sweep, report, capsys):
    with pytest.raises(SystemExit):
        report("--select", "dev")
    assert "run it with scenario.source_validation_rows above 0" in capsys.readouterr().err
