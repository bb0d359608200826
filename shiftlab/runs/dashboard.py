"""A wandb workspace for the runs of one project."""

from typing import Any

from shiftlab.runs.tracking import REPLACED, STEP, TRIAL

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
        runset_settings=workspaces.RunsetSettings(
            groupby=groups, filters=[workspaces.Tags().notin([TRIAL, REPLACED])]
        ),
    )
