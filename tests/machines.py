"""Made-up machines, whose faults show in their heat and shaking."""

import numpy as np
import pandas as pd

INPUTS = ["heat", "shake", "noise"]
QUICK = {"method": "logistic"}


def machines(rows, seed, fault_share=0.5):
    random = np.random.default_rng(seed)
    is_fault = random.random(rows) < fault_share
    return pd.DataFrame(
        {
            "heat": (60 + 8 * is_fault + 3 * random.normal(size=rows)).round(2),
            "shake": (2 - is_fault + 0.6 * random.normal(size=rows)).round(2),
            "noise": random.normal(size=rows).round(2),
            "label": np.where(is_fault, "fault", "fine"),
        }
    )


def accuracy(predicted, frame):
    return np.mean(np.asarray(predicted) == frame["label"].to_numpy())
