"""`shiftlab check`: whether a model still holds on a new batch."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from shiftlab.commands.messages import as_command
from shiftlab.commands.reading import add_model_options, add_reading_options
from shiftlab.commands.run_folder import one_run
from shiftlab.data.errors import as_option, spelling

ADAPT_AGAIN = 3


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        "shiftlab check",
        description="Says whether a model has probably got worse on a new batch.",
        epilog=f"The exit status is 0 if the model holds on the last batch, and {ADAPT_AGAIN} if it "
        "should be adapted again.",
    )
    add = parser.add_argument
    add("run_dir", type=Path)
    add("batch", type=Path, nargs="+", help="tables, folders of images or feature files, the oldest first")
    add("--out", type=Path, required=True, metavar="DIR", help="for the results; later checks add to them")
    add("--period", metavar="COLUMN", help="divides one table into batches")
    add(
        "--every",
        choices=("day", "week", "month", "quarter", "year"),
        default="month",
        help="for a period of dates",
    )
    add("--group", metavar="COLUMN", help="the patient or machine, if the model does not know it already")
    add("--label", metavar="COLUMN", help="the true classes, if that column has another name than before")
    add(
        "--no-label", action="append", default=[], metavar="MARK", help="a label that means none, such as N/A"
    )
    add(
        "--private",
        action=argparse.BooleanOptionalAction,
        help="keep the data's values out of the results, as for a private run",
    )
    add_model_options(parser)
    add_reading_options(parser)
    options = parser.parse_intermixed_args(argv)
    run_dir = one_run(
        parser, [options.run_dir, *(each for each in options.batch if (each / "cell.json").exists())]
    )
    with as_command(), spelling(as_option):
        from shiftlab.monitoring.history import PAGE, RESULT
        from shiftlab.monitoring.run import run_check
        from shiftlab.saved_model import load_model

        model = load_model(run_dir, options.trust_code)
        with model.reading_on(options.device):
            found = run_check(model, options.batch, options.out, vars(options))
    print(found, f"Results: {options.out / PAGE} and {options.out / RESULT}", sep="\n")
    if not found.holds:
        sys.exit(ADAPT_AGAIN)
