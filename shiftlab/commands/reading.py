"""The options for reading files, which `adapt` and `predict` share."""

import argparse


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
        help="the one to read, in a workbook with several",
    )
    add("--encoding", metavar="NAME", help="of a text file that is not UTF-8, such as cp1252 or utf-16")
    add("--skip-unreadable", action="store_true", help="leave out the images that cannot be read")
