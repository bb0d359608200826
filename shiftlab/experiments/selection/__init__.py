"""Choosing among finished runs: comparison and tuning."""
