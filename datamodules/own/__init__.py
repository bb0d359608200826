"""A user's own data as a scenario: its settings, its files, its labels and its features."""
