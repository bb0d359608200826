"""One self-contained HTML page: no script, and no request to anywhere."""

import base64
import shlex
from importlib.resources import files
from typing import Any

import jinja2
import yaml

from shiftlab.conf.values import foreign_code
from shiftlab.experiments.report.curves import charts
from shiftlab.experiments.report.grids import grids, summary
from shiftlab.experiments.report.runs import Run, is_run_path
from shiftlab.experiments.report.tables import Entry, Table


def to_html(tables: list[Table], figures: dict[str, bytes]) -> str:
    cells = {
        id(entry): _details(f"{row.name} on {column}", entry)
        for table in tables
        for row in table.rows
        for column, entry in row.entries.items()
        if entry.runs
    }
    anchors = {key: f"cell{number}" for number, key in enumerate(cells)}
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    template = environment.from_string(
        (files("shiftlab.experiments.report") / "page.html").read_text(encoding="utf-8")
    )
    return template.render(
        grids=[grid.fitted() for table in tables for grid in grids(table)],
        cells={anchors[key]: cell for key, cell in cells.items()},
        anchor=lambda entry: anchors.get(id(entry)),
        figures={name: _data_address(png) for name, png in figures.items()},
    )


def rerun_command(runs: list[Run]) -> str:
    """Takes the settings from a run's folder where one has them, so changed defaults don't matter."""
    first = next((run for run in runs if run.folder.config.is_file()), None)
    folder = (first or runs[0]).folder.path
    what = [f"repeat={folder}"] if first else runs[0].record.get("overrides", [])
    if first and _needs_trust(first):
        what.append("trust_code=true")
    if not what or len(folder.parents) < 4 or not is_run_path(folder):
        # The folder is not one of a sweep's, so a rerun goes elsewhere.
        return shlex.join(["shiftlab", *what]) if what else ""
    seeds = ",".join(str(seed) for seed in sorted(run.record["seed"] for run in runs))
    return shlex.join(
        ["shiftlab", "-m", *what, f"seed={seeds}", f"output_dir={folder.parents[3]}", "force=true"]
    )


def _needs_trust(run: Run) -> bool:
    """Whether the run named code from outside shiftlab, or had leave to import some."""
    try:
        config = yaml.safe_load(run.folder.config.read_bytes())
        return config.get("trust_code") is True or bool(foreign_code(config))
    except (yaml.YAMLError, AttributeError):
        return False


def _details(title: str, entry: Entry) -> dict[str, Any]:
    finished = [run for run in entry.runs if run.state == "finished"]
    pictured = next((run for run in finished if run.folder.figures.is_dir()), None)
    paths = sorted(pictured.folder.figures.glob("*.png"), reverse=True) if pictured else []
    captions = {"tsne_before": "t-SNE after pre-training", "tsne_after": "t-SNE at the end"}
    return {
        "title": title,
        "summary": summary(entry),
        "overrides": " ".join(entry.runs[0].record.get("overrides", [])),
        "command": rerun_command(entry.runs),
        "seeds": entry.values,
        "problems": [run for run in entry.runs if run.state != "finished"],
        "charts": charts(finished),
        "pictures": {captions.get(path.stem, path.stem): _data_address(path.read_bytes()) for path in paths},
        "pictured_seed": pictured.record["seed"] if pictured else None,
    }


def _data_address(png: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(png).decode()
