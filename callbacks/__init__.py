"""Pseudo-labelling, evaluation, diagnostics and figures."""
