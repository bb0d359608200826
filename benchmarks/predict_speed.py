"""Adapting, predicting and exporting a table, each beside its peer. It takes one task's folder."""

import pandas as pd
from sklearn.pipeline import Pipeline

ROWS, PERIODS = 50_000, 12


def peer(source: pd.DataFrame, target: pd.DataFrame) -> tuple[Pipeline, float]:
    """scikit-learn alone with the committee's members, and the time of their fits in the committee."""
    raise NotImplementedError
