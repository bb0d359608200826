"""The `shiftlab` command and its sub-commands. Heavy imports wait, so that `--help` answers at once."""

import argparse
import importlib
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from shiftlab.commands.messages import as_command

SUB_COMMANDS = ("adapt", "predict", "check", "report", "export", "dashboard")


def main() -> None:
    signal.signal(signal.SIGTERM, _terminate)
    os.environ.setdefault("PYTORCH_ENABLE_MPS_FALLBACK", "1")  # the CPU does what Apple's GPU cannot
    # OpenMP's idle threads would spin, and starve the one that shares its core with another program.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    if len(sys.argv) > 1 and sys.argv[1] in SUB_COMMANDS:
        importlib.import_module(f"shiftlab.commands.{sys.argv[1]}").main(sys.argv[2:])
        sys.exit(0)
    import hydra
    from hydra._internal.utils import get_args_parser

    with _lazy_help_allowed():
        arguments = get_args_parser().parse_intermixed_args()
    if arguments.help:
        _show_help(arguments)
        return
    if arguments.hydra_help or arguments.cfg or arguments.info or arguments.shell_completion:
        from shiftlab.experiments.config.catalog import register

        register(arguments.config_dir)
        with _lazy_help_allowed():
            hydra.main("pkg://shiftlab.conf", "config", version_base="1.3")(_show)()
        return
    with as_command("Interrupted. Repeat the command to resume."):
        from shiftlab.commands.sweep import run_command

        status = run_command(
            arguments.overrides, arguments.multirun, arguments.config_dir, arguments.config_name
        )
    sys.exit(status)


def _show_help(arguments: argparse.Namespace) -> None:
    """Hydra's own loader would copy every stored config for each group that it lists."""
    from hydra._internal.hydra import Hydra
    from hydra._internal.utils import get_args_parser

    from shiftlab.experiments.config.composer import Composer

    with as_command(), _lazy_help_allowed():
        composer = Composer(arguments.config_dir, arguments.config_name)
        Hydra("shiftlab", composer.loader).app_help(composer.config_name, get_args_parser(), arguments)


@contextmanager
def _lazy_help_allowed() -> Iterator[None]:
    """Python 3.14 refuses a help text that is not a string, as one of Hydra 1.3's is (its issue 3121)."""
    parser: Any = argparse.ArgumentParser
    parser._check_help = lambda self, action: None
    try:
        yield
    finally:
        del parser._check_help  # the check itself is inherited


def _show(config: object) -> None:
    """Hydra wants a task even for the options that only print."""


def _terminate(number: int, frame: FrameType | None) -> None:
    raise SystemExit(128 + number)
