"""`shiftlab dashboard`: a wandb workspace for the runs of one project, or of one sweep."""

import argparse
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from shiftlab.commands.messages import as_command
from shiftlab.models.libraries import importing

if TYPE_CHECKING:
    from shiftlab.experiments.report.runs import Run
    from shiftlab.experiments.runs.panels import Sections


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        "shiftlab dashboard", description="Saves a dashboard to a wandb project, or brings it up to date."
    )
    entity = os.environ.get("WANDB_ENTITY")
    parser.add_argument(
        "entity", nargs="?" if entity else None, default=entity, help="your wandb user or team"
    )
    parser.add_argument("--project", default=os.environ.get("WANDB_PROJECT") or "shiftlab")
    parser.add_argument(
        "--group", default=os.environ.get("WANDB_RUN_GROUP") or None, help="show only this sweep"
    )
    parser.add_argument("--runs", type=Path, metavar="DIR", help="the folder of the runs (default: outputs)")
    parser.add_argument("--dry-run", action="store_true", help="build and check it, and send nothing")
    options = parser.parse_args(argv)
    from shiftlab.experiments.runs.dashboard import build_workspace, save_workspace

    os.environ["WANDB_ERROR_REPORTING"] = "false"
    with as_command(), importing("The dashboard", "dashboard"):
        workspace = build_workspace(options.entity, options.project, options.group, *_contents(options))
    if options.dry_run:
        for section in workspace.sections:
            print(f"{section.name}: {len(section.panels)} panel{'s' * (len(section.panels) > 1)}")
        return
    import wandb

    from shiftlab.experiments.runs.tracking import has_api_key

    if not has_api_key():
        sys.exit("error: wandb has no API key; run `wandb login`")
    try:
        print(save_workspace(workspace))
    except (wandb.Error, OSError, ValueError) as error:
        sys.exit(f"error: wandb did not save the dashboard: {error}")


def _contents(options: argparse.Namespace) -> tuple["Sections", str | None]:
    """The sections and the table."""
    from shiftlab.experiments.report.formats import to_markdown
    from shiftlab.experiments.report.tables import build_tables
    from shiftlab.experiments.runs.panels import Logged, arrange

    folder = (options.runs or Path("outputs")).expanduser()
    runs = _mirrored(folder, options) if options.runs or folder.is_dir() else []
    logged = [Logged.by_run(run.folder, run.record if run.state == "finished" else None) for run in runs]
    if runs:
        return arrange(logged), to_markdown(build_tables(runs, "target_test_accuracy", None))
    where = f"the project {options.project}"
    if options.group:
        where += f" and the group {options.group}"
    if options.runs:
        raise ValueError(f"No run in {folder} logged to {where}; check --project and --group")
    print(
        f"Note: no run in {folder} logged to {where}, so there are panels for every built-in method, and no "
        "table of results. Name your runs' folder with --runs.",
        file=sys.stderr,
    )
    from shiftlab.experiments.config.composer import Composer
    from shiftlab.experiments.config.layers import compose_cell

    composer = Composer()
    cells = (
        compose_cell(composer, [f"method={name}"]) for name in composer.loader.get_group_options("method")
    )
    return arrange([Logged.by_method(cell.config["method"]) for cell in cells]), None


def _mirrored(folder: Path, options: argparse.Namespace) -> list["Run"]:
    """The runs that wandb has, or will have once they are synced."""
    from shiftlab.experiments.report.runs import find_runs
    from shiftlab.experiments.runs.damage import read_config
    from shiftlab.experiments.specs.run import WandbSpec

    found = []
    for run in find_runs(folder):
        with suppress(OSError, ValueError):  # a run that never began has no config
            mirror = WandbSpec.parse(read_config(run.folder)["wandb"])
            is_wanted = mirror.project == options.project and options.group in (None, mirror.group)
            if is_wanted and mirror.mode != "disabled":
                found.append(run)
    return found
