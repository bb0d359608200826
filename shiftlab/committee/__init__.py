"""Models that guess differently at what has changed, and their vote. docs/committee.md explains it."""
