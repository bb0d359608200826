"""A user's data: its files, `Schema`, `TableEncoder`, `Target` and `Profile`."""
