"""The rest of shiftlab logs. This shows its messages, and turns its errors into a line and a status."""

import atexit
import gc
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from shiftlab.commands.allocator import keep_freed_memory
from shiftlab.models.libraries import broken_library


class _Printer(logging.Handler):
    """Notices go to standard output; warnings and progress go to standard error."""

    def emit(self, record: logging.LogRecord) -> None:
        aside = record.levelno > logging.INFO or record.name == "shiftlab.progress"
        print(record.getMessage(), file=sys.stderr if aside else sys.stdout, flush=True)


@contextmanager
def showing_messages() -> Iterator[None]:
    logger = logging.getLogger("shiftlab")
    before = logger.handlers, logger.level, logger.propagate
    logger.handlers, logger.propagate = [_Printer()], False
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.handlers, level, logger.propagate = before
        logger.setLevel(level)


@contextmanager
def as_job() -> Iterator[None]:
    """A command's job may run in a process of its own."""
    keep_freed_memory()
    with showing_messages():
        yield


def _spare_the_collector() -> None:
    """Importing torch makes a million objects, none of them garbage; nor need the exit visit them."""
    gc.set_threshold(100_000)
    atexit.unregister(gc.freeze)
    atexit.register(gc.freeze)


@contextmanager
def as_command(interrupted: str = "Interrupted.") -> Iterator[None]:
    _spare_the_collector()
    try:
        with as_job():
            yield
    except Exception as error:
        broken = broken_library(error)
        if not broken and not isinstance(error, ValueError | OSError | FloatingPointError):
            raise
        print(f"error: {broken or error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        print(interrupted, file=sys.stderr)
        sys.exit(130)
