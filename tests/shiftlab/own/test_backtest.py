"""Each of the source's domains as the target of the others."""

import numpy as np
import pandas as pd
import pytest

import shiftlab as package
from shiftlab.assessment.backtest import informed
from shiftlab.assessment.intervals import Range
from shiftlab.assessment.record import Accuracies, Assessment, Backtest, Trial
from shiftlab.assessment.statements import statements
from tests.support import read

QUICK = {"method.learner.trees": 3}


def site(name, seed, shift=0.0, rows=90, flipped=False):
    random = np.random.default_rng(seed)
    label = random.integers(2, size=rows)
    heat = 5 * (label ^ flipped) + random.normal(shift, 1, rows)
    return pd.DataFrame(
        {"heat": heat.round(3), "noise": random.normal(size=rows).round(3), "site": name, "label": label}
    )


def trial(accuracy, estimate=0.8, rows=1000):
    guess = Range(estimate, estimate - 0.1, estimate + 0.1)
    return Trial("a", rows, {}, {}, Accuracies(accuracy, guess, 0.5, None))


def test_each_domain_is_held_out_and_the_column_is_not_learnt(run, tmp_path):
    source = pd.concat(
        [
            site("<b>Ulm", 0),
            site("Bonn", 1),
            site("BONN ", 2, rows=10),
            site("Graz", 3, flipped=True, rows=40),
            site("", 4, rows=10),
        ]
    )
    source.to_csv("old.csv", index=False)
    site("Wien", 5).drop(columns=["site", "label"]).to_csv("new.csv", index=False)
    command = ("adapt", "old.csv", "new.csv", "--out", "out", "--domain", "Site", "method.learner.trees=3")
    said = run(*command).out
    result = read(tmp_path / "out/result.json")
    entries = {each["domain"]: each for each in result["backtest"]}
    assert {name: each["rows"] for name, each in entries.items()} == {"<b>Ulm": 90, "Bonn": 100, "Graz": 40}
    # Had Graz's own labels been learnt or used for its estimate, these would not be so far apart.
    assert entries["Graz"]["accuracy"] < 0.1 < 0.85 < entries["Graz"]["estimate"]["accuracy"]
    assert entries["Bonn"]["gain"] == entries["Bonn"]["accuracy"] - entries["Bonn"]["unadapted"]
    assert "with each of the 3 domains held out" in said
    assert statements(Assessment.from_result(result))["Backtest"] in said
    assert package.Outcome("out").model.step.needed_columns() == ["heat", "noise"]
    assert "&lt;b&gt;Ulm" in (tmp_path / "out/report.html").read_text()

    plain = package.adapt("old.csv", "new.csv", ignore="site", settings=QUICK)
    assert result["estimate"]["low"] < plain.estimate["low"] - 0.1
    assert plain.predictions.equals(package.Outcome("out").predictions)
    assert "Ulm" not in run(*command, "--private").out + (tmp_path / "out/report.html").read_text()


def test_very_many_domains_are_sampled():
    source = pd.concat(site(year, year, rows=20) for year in range(2001, 2021))
    outcome = package.adapt(source, site(2021, 0), domain="site", settings={"method": "logistic"})
    names = [each["domain"] for each in outcome.result["backtest"]]
    assert (len(names), names[0], names[-1]) == (8, "2001", "2020")
    assert "a sample of 8 of the 20 domains" in str(outcome)


def test_the_range_follows_the_backtests_errors():
    guess = Range(0.7, 0.6, 0.8)
    exact, wild, biased = (
        informed(guess, Backtest(list(map(trial, truths)), 4))
        for truths in ([0.8] * 4, [0.6, 1.0] * 2, [0.6] * 4)
    )
    assert exact == pytest.approx((0.7, 0.628, 0.772), abs=0.002)
    assert (wild.accuracy, wild.low < 0.5) == (pytest.approx(0.7), True)
    assert biased.accuracy == pytest.approx(0.605, abs=0.002)


@pytest.mark.parametrize(
    ("source", "domain", "message"),
    [
        (site("Ulm", 0), "site", "holds only the domain 'Ulm'"),
        (site("Ulm", 0), "town", "has no column 'town'"),
        (site("Ulm", 0), "label", "'label' is the label"),
        (site("Ulm", 0), "noise", "No domain of the column 'noise'"),
        (site("Ulm", 0).assign(site=lambda rows: rows["label"]), "site", "No domain of the column 'site'"),
    ],
)
def test_a_column_that_gives_no_backtest_is_refused(source, domain, message):
    with pytest.raises(ValueError, match=message):
        package.adapt(source, site("Wien", 1), domain=domain)
