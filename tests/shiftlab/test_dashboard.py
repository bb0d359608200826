"""What `shiftlab dashboard` saves. tests/systems/test_every_method.py holds each method to its panels."""

import json
import statistics

import pytest

from shiftlab.commands import dashboard
from shiftlab.experiments.runs.panels import Logged, arrange
from tests.support import Command, read, spec
from tests.wandb_support import run_python, serving, summary, written_keys


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    command = Command(tmp_path_factory.mktemp("dashboard"))
    mirrored = ("wandb.mode=offline", "scenario.shots=1")
    command("-m", "method=logistic,gdsda", "seed=range(3)", *mirrored)
    command("diagnostics=full", "diagnostics.domain_gap.picture_rows=20", *mirrored, "wandb.group=other")
    command("method=dann", "wandb.mode=disabled")
    command("method=mcc", *mirrored, "wandb.project=another")
    return command


@pytest.fixture
def built(monkeypatch):
    def build(*arguments):
        saved = []
        monkeypatch.setattr("shiftlab.experiments.runs.tracking.has_api_key", lambda: True)
        monkeypatch.setattr("shiftlab.experiments.runs.dashboard.save_workspace", saved.append)
        dashboard.main(["team", *map(str, arguments)])
        saved[0]._to_model()  # what saving validates
        return saved[0]

    return build


def shown(workspace):
    return [
        getattr(name, "name", name)
        for section in workspace.sections
        for panel in section.panels
        for part in ("y", "metrics", "media_keys")
        for name in getattr(panel, part, ())
    ]


@pytest.mark.filterwarnings("error:Passing a plain list")
def test_each_key_that_a_run_wrote_has_one_panel_and_no_other_key_has(sweep, built):
    workspace = built("--runs", sweep.output_dir)
    folders = [folder for name in ("logistic", "gdsda", "atda") for folder in sweep.folders(name)]
    assert sorted(shown(workspace)) == sorted(set().union(*map(written_keys, folders)))
    assert {"tsne_after", "lambda/1_printed", "f1_accuracy"} <= set(shown(workspace))
    assert all(section.panels for section in workspace.sections)
    assert {each.name for each in workspace.runset_settings.groupby} <= summary(folders[0])["config"].keys()


def test_the_table_of_means_and_spreads_comes_first(sweep, built):
    table = built("--runs", sweep.output_dir).sections[0].panels[0].markdown
    scores = [
        100 * read(each / "result.json")["metrics"]["target_test_accuracy"] for each in sweep.folders("gdsda")
    ]
    assert f"{statistics.mean(scores):.1f} ± {statistics.stdev(scores):.1f} (3)" in table
    assert ("atda" in table, "dann" in table, "mcc" in table) == (True, False, False)


def test_a_group_has_a_view_of_its_own_runs(sweep, built):
    workspace = built("--runs", sweep.output_dir, "--group", "other")
    assert set(shown(workspace)) == written_keys(sweep.folder("atda"))
    assert workspace.name == "shiftlab: other"
    assert "other" in workspace.runset_settings.filters


def test_a_folder_without_runs_of_the_project_is_refused(sweep, built, capsys):
    with pytest.raises(SystemExit):
        built("--runs", sweep.output_dir, "--project", "typo")
    assert "logged to the project typo" in capsys.readouterr().err


def test_without_a_folder_every_built_in_method_has_its_panels(built, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert {"target_test_accuracy", "lambda_hard", "coral_loss", "agreement"} <= set(shown(built()))
    assert "--runs" in capsys.readouterr().err


def test_a_key_that_nobody_declares_goes_under_its_method():
    mine = Logged("mine", [("Training", "loss"), ("Unused", "absent")], {"loss": "curve", "odd": "bars"})
    assert arrange([mine]) == {"Training": {"loss": "curve"}, "mine": {"odd": "bars"}}


def test_what_a_method_declares_is_no_part_of_its_hash():
    committee = spec("committee")
    assert committee.node["logs"]
    assert committee.node["member"]["logs"]
    assert "logs" not in committee.identity | committee.identity["member"]


def test_saving_again_updates_the_view(shiftlab, monkeypatch):
    addresses = set()
    for method in ("logistic", "dann"):
        shiftlab(f"method={method}", "wandb.mode=offline")
        shiftlab.output_dir.rename(shiftlab.output_dir.with_name(method))
    with serving(monkeypatch) as server:
        for method in ("logistic", "dann"):
            runs = shiftlab.output_dir.with_name(method)
            addresses.add(run_python("run.py", "dashboard", "team", "--runs", runs).stdout)
    ((view,), (address,)) = server.views.values(), addresses
    sections = json.loads(view["spec"])["section"]["panelBankConfig"]["sections"]
    assert "Aligning the domains" in [each["name"] for each in sections]
    assert f"team/shiftlab?nw={view['name'][3:-2]}" in address
