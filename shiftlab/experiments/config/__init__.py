"""The Hydra door: from what was typed to the plain config of a run."""
