"""The `shiftlab` command. Heavy imports wait, so that `--help` answers at once."""

import signal
import sys
from types import FrameType

import hydra
from hydra._internal.utils import get_args_parser


def main() -> None:
    arguments = get_args_parser().parse_intermixed_args()
    if (
        arguments.help
        or arguments.hydra_help
        or arguments.cfg
        or arguments.info
        or arguments.shell_completion
    ):
        hydra.main("pkg://shiftlab.conf", "config", version_base="1.3")(_show)()
        return
    from shiftlab.sweep.driver import run_command

    signal.signal(signal.SIGTERM, _terminate)
    try:
        status = run_command(
            arguments.overrides, arguments.multirun, arguments.config_dir, arguments.config_name
        )
    except (ValueError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        status = 2
    except KeyboardInterrupt:
        print("Interrupted. Repeat the command to resume.", file=sys.stderr)
        status = 130
    sys.exit(status)


def _show(config: object) -> None:
    """Hydra wants a task even for the options that only print."""


def _terminate(number: int, frame: FrameType | None) -> None:
    raise SystemExit(128 + number)
