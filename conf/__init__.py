"""The Hydra configuration, and how its values become objects."""
