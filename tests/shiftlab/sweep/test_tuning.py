from dataclasses import replace

import pytest

from shiftlab.datamodules.scenario import Scenario
from shiftlab.experiments.report.runs import find_runs
from shiftlab.experiments.selection.validators import validate
from tests.support import read

SEARCH = (
    "tune.trials=4",
    "recipe.optimizer.lr=tag(log,interval(0.0001,0.1))",
    "recipe.balanced=choice(true,false)",
)


def trials(command):
    return [run.record for run in find_runs(command.output_dir / ".trials")]


@pytest.mark.parametrize(
    ("objective", "labels"), [("target_validation_accuracy", 200), ("source_validation_accuracy", 0)]
)
def test_the_best_trial_on_validation_is_rerun_on_fresh_seeds(shiftlab, objective, labels):
    arguments = (*SEARCH, f"tune.objective={objective}", "scenario.source_validation_rows=100", "seed=0,1")
    outcome = shiftlab(*arguments)
    best = max(trials(shiftlab), key=lambda trial: trial["metrics"][objective])
    winners = [read(folder / "result.json") for folder in shiftlab.folders()]
    assert [trial["seed"] for trial in trials(shiftlab)] == [1000] * 4
    assert [winner["seed"] for winner in winners] == [0, 1]
    assert winners[0]["settings"]["method"] == best["settings"]["method"]
    assert f"by {objective.replace('_', ' ')} over 4 trials with {labels} target labels" in outcome.out
    assert len(find_runs(shiftlab.output_dir)) == 2
    assert "finished in" not in shiftlab(*arguments).err


@pytest.mark.parametrize("objective", ["dev", "nuclear_norm"])
def test_a_search_can_do_without_any_target_label(shiftlab, objective):
    rows = ("scenario.source_validation_rows=100", "scenario.validation_rows=0")
    shiftlab(*SEARCH, "tune.trials=2", f"tune.objective={objective}", *rows)
    runs = find_runs(shiftlab.output_dir / ".trials")
    best = max(runs, key=lambda run: validate(objective, run.folder, run.record))
    assert shiftlab.result()["settings"]["method"] == best.record["settings"]["method"]
    assert shiftlab.result()["settings"]["tuning"]["target_labels"] == 0


def test_test_labels_do_not_move_the_choice(shiftlab, monkeypatch):
    split, scrambled = Scenario.split, shiftlab.elsewhere("scrambled")
    shiftlab(*SEARCH)

    def reversed_test_labels(*arguments):
        found = split(*arguments)
        test = replace(found.truth.test, labels=9 - found.truth.test.labels)
        return replace(found, truth=replace(found.truth, test=test))

    monkeypatch.setattr(Scenario, "split", reversed_test_labels)
    scrambled(*SEARCH)
    assert scrambled.predictions() == shiftlab.predictions()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            "tune.objective=target_test_accuracy",
            "choose from target_validation_accuracy, source_validation_accuracy",
        ),
        ("tune.objective=source_validation_accuracy", "needs scenario.source_validation_rows"),
        ("seed=1000", "is the trials' own"),
        ("method=gdsda_grid scenario.shots=1", "chooses on test labels"),
        ("scenario.validation_rows=choice(1,2)", "cannot be searched"),
        ("tune.trials=0", "is a search; set tune.trials"),
    ],
)
def test_a_search_that_could_mislead_is_refused(shiftlab, arguments, message):
    assert message in shiftlab("-m", *SEARCH, *arguments.split(), status=2).err
