"""A user's table in memory, and what its columns are."""
