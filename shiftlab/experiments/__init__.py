"""Runs and sweeps: their configs, training, folders and reports."""
