"""Learners, teachers and scoring."""
