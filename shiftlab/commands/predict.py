"""`shiftlab predict`: new inputs through a saved model."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from shiftlab.commands.messages import as_command


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        "shiftlab predict", description="Classifies new inputs with a run's model."
    )
    parser.add_argument("run_dir", type=Path)
    parser.add_argument("input", type=Path, help="an image, a folder of images, a table or a feature file")
    parser.add_argument("--out", type=Path, default=Path("predictions.csv"), help="a .csv or .xlsx file")
    parser.add_argument("--decimal", choices=("auto", "point", "comma"), default="auto")
    parser.add_argument("--trust-code", action="store_true", help="let the model import your own classes")
    options = parser.parse_args(argv)
    with as_command():
        from shiftlab.saved_model import load_model
        from shiftlab.serving.prediction_files import predictions, write_predictions

        if options.out.exists() and options.input.exists() and options.out.samefile(options.input):
            raise ValueError(f"--out would replace the input, {options.input}; choose another file")
        model = load_model(options.run_dir, options.trust_code)
        count = write_predictions(predictions(model, options.input, options.decimal), options.out)
    print(f"Wrote {count:,} predictions to {options.out}")
