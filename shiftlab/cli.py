"""Where the run.py and the installed command of release 0.2.0 look for the entry point."""

from shiftlab.commands.main import main

__all__ = ["main"]
