"""report.html of an `adapt` run."""
