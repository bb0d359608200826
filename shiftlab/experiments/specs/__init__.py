"""What a run is, as plain values and the objects that they name. Nothing here needs Hydra."""
