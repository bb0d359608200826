"""A wandb workspace for the runs of one project, or of one sweep."""

from typing import Any

from shiftlab.data.cache import digest
from shiftlab.experiments.runs.panels import Form, Sections
from shiftlab.experiments.runs.tracking import REPLACED, STEP, TRIAL

MOST_GROUPS = 100


def build_workspace(
    entity: str, project: str, group: str | None, sections: Sections, table: str | None
) -> Any:
    """The `table`, in Markdown, comes first."""
    import wandb_workspaces.reports.v2 as panels
    import wandb_workspaces.workspaces as workspaces
    from wandb_workspaces.expr import And

    shown = [
        workspaces.Section(name=name, panels=[_panel(*each) for each in keys.items()], is_open=True)
        for name, keys in sections.items()
    ]
    if table is not None:
        wide = workspaces.SectionLayoutSettings(columns=1, rows=1)
        page: list[Any] = [panels.MarkdownPanel(markdown=table)]
        shown.insert(0, workspaces.Section("Scenarios and methods", page, is_open=True, layout_settings=wide))
    # Grouping by the hash too keeps runs with different settings out of one mean.
    groups: list[Any] = [workspaces.Config(key) for key in ("scenario", "method", "hash")]
    conditions = [workspaces.Tags().notin([TRIAL, REPLACED])]
    conditions += [] if group is None else [workspaces.Config("sweep") == group]
    return workspaces.Workspace(
        entity=entity,
        project=project,
        name="shiftlab" if group is None else f"shiftlab: {group}",
        sections=shown,
        settings=workspaces.WorkspaceSettings(x_axis=STEP, max_runs=MOST_GROUPS),
        runset_settings=workspaces.RunsetSettings(groupby=groups, filters=And(*conditions)),
    )


def save_workspace(workspace: Any) -> str:
    """Replaces the view that was last saved under this name, and gives its address."""
    # The library would draw a random address, and has no way to find a view by its name.
    workspace._internal_name = f"nw-{digest(workspace.name)}-v"
    try:
        view = workspace.from_url(workspace.url)
    except ValueError as error:
        if "not found in project" not in str(error):
            raise
        return workspace.save().url
    for part in ("name", "sections", "settings", "runset_settings"):
        setattr(view, part, getattr(workspace, part))
    return view.save().url


def _panel(key: str, form: Form) -> Any:
    import wandb_workspaces.reports.v2 as panels

    if form == "picture":
        return panels.MediaBrowser(media_keys=[key])
    over_seeds: Any = {"groupby_aggfunc": "mean", "groupby_rangefunc": "stddev"}
    if form == "curve":
        return panels.LinePlot(title=key, x=STEP, y=[key], **over_seeds)
    return panels.BarPlot(title=key, metrics=[key], max_bars_to_show=MOST_GROUPS, **over_seeds)
