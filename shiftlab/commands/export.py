"""`shiftlab export`: a run's model as one ONNX file."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from shiftlab.commands.messages import as_command
from shiftlab.commands.run_folder import one_run
from shiftlab.files import require_replaceable, write_atomically


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("shiftlab export", description="Writes a run's model as an ONNX file.")
    parser.add_argument("run_dir", type=Path, nargs="+")
    parser.add_argument("out", type=Path, help="such as model.onnx")
    parser.add_argument("--trust-code", action="store_true", help="let the model import your own classes")
    options = parser.parse_intermixed_args(argv)
    run_dir = one_run(parser, options.run_dir)
    with as_command():
        from shiftlab.data.table import listed
        from shiftlab.saved_model import load_model
        from shiftlab.saved_model.onnx_export import is_export, staying_outside, to_onnx

        if options.out.suffix.lower() != ".onnx":
            raise ValueError(f"'{options.out.name}' must end in .onnx")
        require_replaceable(options.out, is_export, "a model")
        exported = to_onnx(model := load_model(run_dir, options.trust_code))
        write_atomically(options.out, exported.SerializeToString())
    print(f"Wrote {options.out}, which takes {listed([each.name for each in exported.graph.input])}.")
    print("These stay outside it:", *staying_outside(model), sep="\n  ")
