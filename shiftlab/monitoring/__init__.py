"""`shiftlab check`: whether a model still holds on a new batch."""
