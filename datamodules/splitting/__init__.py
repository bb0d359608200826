"""Dividing a scenario's rows into training data and truth."""
