"""The Hydra entry point of a checkout; installed, the same command is `shiftlab`."""

from shiftlab.commands.main import main

if __name__ == "__main__":
    main()
