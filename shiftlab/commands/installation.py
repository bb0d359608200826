"""The last step of `make`'s set-up: the libraries that it names must import."""

import importlib
import sys

from shiftlab.commands.messages import as_command
from shiftlab.models.libraries import importing

if __name__ == "__main__":
    with as_command():
        for name in sys.argv[1:]:
            with importing("shiftlab", "all"):
                importlib.import_module(name)
