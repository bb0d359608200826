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
        description="Compares a new batch with the rows that a model was adapted to.",
        epilog=f"The exit status is 0 if the model holds, and {ADAPT_AGAIN} if it should be adapted again.",
    )
    add = parser.add_argument
    add("run_dir", type=Path, nargs="+")
    add("input", type=Path, help="a table, a folder of images or a feature file, with labels or without")
    add("--out", type=Path, required=True, metavar="DIR", help="the folder for check.json and check.html")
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
    run_dir = one_run(parser, options.run_dir)
    with as_command(), spelling(as_option):
        from shiftlab.data.reading import SETTINGS
        from shiftlab.monitoring.outcome import PAGE, RESULT
        from shiftlab.monitoring.run import run_check
        from shiftlab.saved_model import load_model

        model = load_model(run_dir, options.trust_code)
        reading = {name: vars(options).get(name) for name in SETTINGS}
        with model.reading_on(options.device):
            found = run_check(model, options.input, options.out, options.current, options.private, reading)
    print(found, f"Results: {options.out / PAGE} and {options.out / RESULT}", sep="\n")
    if not found.holds:
        sys.exit(ADAPT_AGAIN)
