"""`shiftlab predict`: new inputs through a saved model."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from shiftlab.commands.messages import as_command
from shiftlab.commands.reading import add_model_options, add_reading_options
from shiftlab.commands.run_folder import one_run
from shiftlab.data.errors import as_option, spelling


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        "shiftlab predict", description="Predicts new inputs with a run's model."
    )
    parser.add_argument("run_dir", type=Path, nargs="+")
    parser.add_argument("input", type=Path, help="an image, a folder of images, a table or a feature file")
    parser.add_argument(
        "--out", type=Path, default=Path("predictions.csv"), help="a .csv, .xlsx or .parquet file"
    )
    parser.add_argument(
        "--reasons", type=int, metavar="N", help="add the N inputs that count most for each row"
    )
    parser.add_argument(
        "--scheduler", metavar="ADDRESS", help="predict on the Dask cluster with this scheduler"
    )
    add = parser.add_mutually_exclusive_group().add_argument
    add("--anyway", action="store_true", help="predict even if a column is in other units, or has gone empty")
    add("--strict", action="store_true", help="fail on lesser warnings too, and write nothing")
    add_model_options(parser)
    add_reading_options(parser)
    options = parser.parse_intermixed_args(argv)
    run_dir = one_run(parser, options.run_dir)
    with as_command(), spelling(as_option):
        from shiftlab.data.formats.tables import row_count
        from shiftlab.data.profile.faults import Review
        from shiftlab.progress import counted
        from shiftlab.saved_model import load_model
        from shiftlab.saved_model.cluster import tables_from_cluster
        from shiftlab.saved_model.prediction_files import write_predictions
        from shiftlab.saved_model.prediction_table import prediction_tables

        def review(found: Review) -> None:
            for warning in (*found.ruinous, *found.others) if options.anyway else found.others:
                print(f"Warning: {warning}", file=sys.stderr)
            if found.ruinous and not options.anyway:
                advice = "Nothing was written. To predict all the same, add --anyway."
                raise ValueError("\n".join([*found.ruinous, advice]))
            if found.others and options.strict:
                raise ValueError("The inputs gave a warning, so --strict writes no predictions")

        for path in (options.input, *options.current):
            if options.out.exists() and path.exists() and options.out.samefile(path):
                raise ValueError(f"--out would replace the input, {path}; choose another file")
        model = load_model(run_dir, options.trust_code)
        with model.reading_on(options.device):
            if options.scheduler is None:
                pieces = model.pieces(options.input, review, **vars(options))
                tables = prediction_tables(model, pieces, options.reasons)
            else:
                parts = model.parts(options.input, **vars(options))
                tables = tables_from_cluster(options.scheduler, model, parts, options.reasons, review)
            count = write_predictions(counted(tables, "Predicting", row_count(options.input)), options.out)
    print(f"Wrote {count:,} predictions to {options.out}")
