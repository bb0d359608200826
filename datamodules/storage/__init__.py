"""Rows on disk, and the room that rows need."""
