"""Which of a command's cells still need to run."""

import logging

from shiftlab.experiments.runs.cell import Cell
from shiftlab.experiments.runs.damage import damaged_files, read_config
from shiftlab.experiments.runs.folder import EARLIER
from shiftlab.experiments.runs.lifecycle import State, is_finished, state_of

log = logging.getLogger(__name__)


def damaged_runs(cells: list[Cell]) -> dict[str, str]:
    """What is wrong with each finished run that is not whole, by its title."""
    found = ((cell, damaged_files(cell.folder)) for cell in cells if is_finished(cell.folder))
    return {
        cell.title: f"{cell.folder.path / names[0]} is damaged; force=changed redoes this run"
        for cell, names in found
        if names
    }


def unfinished_and_outdated(cells: list[Cell]) -> tuple[list[Cell], list[Cell]]:
    """The cells that have no result, and those whose result came from other code."""
    outdated = [cell for cell in cells if state_of(cell.folder, cell) is State.OTHER_CODE]
    return [cell for cell in cells if not is_finished(cell.folder)], outdated


def what_is_left(cells: list[Cell], force: object) -> tuple[list[Cell], list[Cell]]:
    """The cells to start or resume, and those to rerun."""
    states = [(cell, state_of(cell.folder, cell)) for cell in cells]
    finished = [cell for cell in cells if is_finished(cell.folder)]
    changed = [cell for cell, state in states if state is State.OTHER_CODE]
    begun = [cell for cell in cells if cell.folder.checkpoint.exists() or cell.folder.result.exists()]
    forced = begun if force is True else changed
    if force == "changed":
        forced = changed + [cell for cell, state in states if state is State.DAMAGED]
    kept = len(finished) - sum(is_finished(cell.folder) for cell in forced)
    if kept:
        log.info(f"Already finished: {kept} of {len(cells)}. force=true reruns finished runs.")
    if changed:
        log.info(
            f"The code has changed since {len(changed)} of {len(cells)} ran, so those run again. "
            f"Each old result is kept in the folder {EARLIER} of its run."
        )
    if not force and (bare := sum(_lacks_diagnostics(cell) for cell, state in states if state is State.DONE)):
        log.info(
            f"{bare} of them ran without these diagnostics or this evidence, which only a rerun can add."
        )
    taken = {cell.folder.path for cell in (*finished, *forced)}
    return [cell for cell in cells if cell.folder.path not in taken], forced


def _lacks_diagnostics(cell: Cell) -> bool:
    """Neither setting is in the hash, so a finished run may have been made without them."""
    wanted = cell.spec
    if (
        (set(wanted.diagnostics) <= {"evaluation"} and not wanted.evidence)
        or not cell.folder.config.is_file()
        or damaged_files(cell.folder)
    ):
        return False
    had = read_config(cell.folder)
    return (wanted.evidence and not had["evidence"]) or not set(wanted.diagnostics) <= set(
        had.get("diagnostics", ())
    )
