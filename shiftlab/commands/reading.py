"""The options that several commands share: for reading files, and for running a saved model."""

import argparse
from pathlib import Path


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading files").add_argument
    add("--decimal", choices=("auto", "point", "comma"), help="the decimal mark, where 1,234 is ambiguous")
    add(
        "--dates",
        choices=("auto", "day-first", "month-first"),
        help="the order, where 01/02/2024 is ambiguous",
    )
    add(
        "--sheet",
        action="append",
        default=[],
        metavar="NAME",
        help="the one to read, in a workbook with several sheets or a database with several tables",
    )
    add("--encoding", metavar="NAME", help="of a text file that is not UTF-8, such as cp1252")
    add("--skip-unreadable", action="store_true", help="leave out the images that cannot be read")


def add_model_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--current",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="for a model that corrects another: that one's class scores for the same rows",
    )
    add("--trust-code", action="store_true", help="let the model import your own classes")
    add("--device", default="auto", help="for images and texts: auto, cpu, cuda or mps")
