"""The `shiftlab` command and its sub-commands. Heavy imports wait, so that `--help` answers at once."""

import gc
import importlib
import signal
import sys
from types import FrameType

from shiftlab.commands.messages import as_command

SUB_COMMANDS = ("adapt", "predict", "report", "export", "dashboard")


def main() -> None:
    gc.set_threshold(100_000)  # importing torch makes a million objects, none of them garbage
    signal.signal(signal.SIGTERM, _terminate)
    if len(sys.argv) > 1 and sys.argv[1] in SUB_COMMANDS:
        importlib.import_module(f"shiftlab.commands.{sys.argv[1]}").main(sys.argv[2:])
        sys.exit(0)
    import hydra
    from hydra._internal.utils import get_args_parser

    arguments = get_args_parser().parse_intermixed_args()
    if (
        arguments.help
        or arguments.hydra_help
        or arguments.cfg
        or arguments.info
        or arguments.shell_completion
    ):
        from shiftlab.config.budgets import lend_quick_recipes

        lend_quick_recipes(arguments.config_dir)
        hydra.main("pkg://shiftlab.conf", "config", version_base="1.3")(_show)()
        return
    with as_command("Interrupted. Repeat the command to resume."):
        from shiftlab.commands.sweep import run_command

        status = run_command(
            arguments.overrides, arguments.multirun, arguments.config_dir, arguments.config_name
        )
    sys.exit(status)


def _show(config: object) -> None:
    """Hydra wants a task even for the options that only print."""


def _terminate(number: int, frame: FrameType | None) -> None:
    raise SystemExit(128 + number)
