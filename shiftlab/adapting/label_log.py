"""typed_labels.csv: every label that a run in this folder was given. Lines are only ever added."""

from contextlib import suppress
from dataclasses import astuple
from pathlib import Path

import pandas as pd

from shiftlab.adapting.label_sheet import as_csv, shown_row_names
from shiftlab.data.formats.label_sheet import (
    CHECK,
    PURPOSE,
    ROW,
    STANDS_FOR,
    TEACH,
    VERSION,
    label_heading,
    read_cells,
    target_version,
)
from shiftlab.data.formats.spreadsheet_text import as_written
from shiftlab.datamodules.own.scenario import OwnScenario
from shiftlab.experiments.runs.folder import RunFolder
from shiftlab.files import write_atomically


def log_labels(folder: RunFolder, scenario: OwnScenario, private: bool) -> None:
    """Adds those of the scenario's that the log lacks."""
    logged = {position: (each.label, each.is_check) for position, each in scenario.logged.items()}
    sheet, names, lines = scenario.typed_labels, shown_row_names(scenario, private), []
    for position, label, is_check, weight in zip(*astuple(sheet), strict=True):
        name, purpose = scenario.label.text(label), CHECK if is_check else TEACH
        if logged.get(position) != (name, is_check):
            lines.append([str(names[position]), name, purpose, scenario.version, f"{weight:.4f}"])
    table = pd.DataFrame(
        lines, columns=[ROW, label_heading(scenario.data.label_name), PURPOSE, VERSION, STANDS_FOR]
    )
    _append(folder, table.drop(columns=STANDS_FOR) if (sheet.weights == 1).all() else table)


def log_carried_labels(folder: RunFolder) -> None:
    """A run from before release 0.6 has no log, and holds its labels only in its to_label.csv."""
    with suppress(OSError, ValueError, KeyError):
        result = folder.read_result()
        inputs = result["settings"]["data"]
        if "sheet" in inputs and not folder.typed_labels.exists():
            sheet = _cells(folder.to_label).iloc[:, :3]
            filled = sheet[sheet.iloc[:, 1] != ""]
            _append(folder, filled.assign(**{VERSION: target_version(inputs["target"])}))


def _append(folder: RunFolder, lines: pd.DataFrame) -> None:
    if len(lines):
        earlier = [_cells(folder.typed_labels)] if folder.typed_labels.exists() else []
        write_atomically(folder.typed_labels, as_csv(pd.concat([*earlier, lines]).fillna("")))


def _cells(path: Path) -> pd.DataFrame:
    table = read_cells(path, None)
    return pd.DataFrame(
        {as_written(name): table.text(at).map(as_written) for at, name in enumerate(table.header)}
    )
