"""The argument that names one run, which a shell's pattern may turn into several."""

import argparse
from pathlib import Path


def one_run(parser: argparse.ArgumentParser, paths: list[Path]) -> Path:
    if len(paths) > 1 and all(each.is_dir() for each in paths) and (paths[1] / "cell.json").exists():
        parser.exit(2, f"error: Several runs match; name one of {', '.join(map(str, paths))}\n")
    if len(paths) > 1:
        parser.error("name one run folder and one file or folder after it")
    return paths[0]
