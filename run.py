"""The Hydra entry point of a checkout; installed, the same command is `shiftlab`."""

from shiftlab.cli import main

if __name__ == "__main__":
    main()
