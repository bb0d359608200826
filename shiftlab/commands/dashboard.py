"""`shiftlab dashboard`: a wandb workspace for the runs of one project."""

import argparse
import os
import sys
from collections.abc import Sequence

from shiftlab.commands.messages import as_command
from shiftlab.models.libraries import importing


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        "shiftlab dashboard", description="Saves a dashboard to a wandb project."
    )
    parser.add_argument("entity", help="your wandb user or team")
    parser.add_argument("--project", default="shiftlab")
    parser.add_argument("--dry-run", action="store_true", help="build and check it, and send nothing")
    options = parser.parse_args(argv)
    from shiftlab.runs.dashboard import build_workspace

    os.environ["WANDB_ERROR_REPORTING"] = "false"
    with as_command(), importing("The dashboard", "dashboard"):
        workspace = build_workspace(options.entity, options.project)
    if options.dry_run:
        print(*(f"{section.name}: {len(section.panels)} panels" for section in workspace.sections), sep="\n")
        return
    import wandb

    from shiftlab.runs.tracking import has_api_key

    if not has_api_key():
        sys.exit("error: wandb has no API key; run `wandb login`")
    try:
        print(workspace.save().url)
    except (wandb.Error, OSError) as error:
        sys.exit(f"error: wandb did not save the dashboard: {error}")
