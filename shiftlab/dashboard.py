"""The `shiftlab-dashboard` command: a wandb workspace for the runs of one project."""

import argparse
import os
import sys
from collections.abc import Sequence
from typing import Any

STEP = "outer_step"
BARS = ("target_test_accuracy", "target_test_macro_accuracy", "teacher_test_accuracy", "seconds")
LINES = {
    "Accuracy": ("target_validation_accuracy", "f1_accuracy", "f2_accuracy", "ft_accuracy"),
    "Pseudo-labels": ("pseudo_label_accuracy", "pseudo_label_count", "candidate_count"),
    "Training": ("loss", "target_head_loss", "weight_constraint", "a_distance"),
}
PICTURES = ("tsne_before", "tsne_after")


def build_workspace(entity: str, project: str) -> Any:
    import wandb_workspaces.reports.v2 as panels
    import wandb_workspaces.workspaces as workspaces

    contents: dict[str, list[Any]] = {
        "Results": [panels.BarPlot(title=name, metrics=[name]) for name in BARS]
    }
    for title, names in LINES.items():
        contents[title] = [panels.LinePlot(title=name, x=STEP, y=[name]) for name in names]
    contents["Features"] = [panels.MediaBrowser(media_keys=[name]) for name in PICTURES]
    # Grouping by the hash too keeps runs with different settings out of one mean.
    groups: list[Any] = [workspaces.Config(key) for key in ("sweep", "scenario", "method", "hash")]
    return workspaces.Workspace(
        entity=entity,
        project=project,
        name="shiftlab",
        sections=[
            workspaces.Section(name=name, panels=each, is_open=True) for name, each in contents.items()
        ],
        settings=workspaces.WorkspaceSettings(x_axis=STEP),
        runset_settings=workspaces.RunsetSettings(groupby=groups),
    )


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        "shiftlab-dashboard", description="Saves a dashboard to a wandb project."
    )
    parser.add_argument("entity", help="your wandb user or team")
    parser.add_argument("--project", default="shiftlab")
    parser.add_argument("--dry-run", action="store_true", help="build and check it, and send nothing")
    options = parser.parse_args(argv)
    os.environ["WANDB_ERROR_REPORTING"] = "false"
    try:
        workspace = build_workspace(options.entity, options.project)
    except ImportError:
        sys.exit("error: The dashboard needs wandb-workspaces: pip install 'shiftlab[dashboard]'")
    if options.dry_run:
        print(*(f"{section.name}: {len(section.panels)} panels" for section in workspace.sections), sep="\n")
        return
    import wandb

    if not wandb.login(prompt=False, verify=False):
        sys.exit("error: wandb has no API key; run `wandb login`")
    try:
        print(workspace.save().url)
    except (wandb.Error, OSError) as error:
        sys.exit(f"error: wandb did not save the dashboard: {error}")
