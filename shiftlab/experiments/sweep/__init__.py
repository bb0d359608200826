"""From a command line to finished runs, on Hydra's launchers."""
