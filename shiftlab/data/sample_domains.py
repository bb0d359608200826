"""Which rows of an estimator's arrays are the target's, and which have a label."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

TARGET_NAME = r"(?i)\s*(t|tgt|target.*|test)\s*"


@dataclass(frozen=True)
class Sampled:
    unlabeled: np.ndarray
    domains: np.ndarray
    """As in skada: 0 or above for a source's rows, and negative for the target's."""
    warnings: list[str]


def as_labels(y: Any) -> Any:
    """NumPy would turn a NaN among a list's strings into the string `nan`."""
    has_text = isinstance(y, list | tuple) and any(isinstance(each, str) for each in y)
    return np.array(y, dtype=object) if has_text and not all(isinstance(each, str) for each in y) else y


def is_blank(y: np.ndarray) -> np.ndarray:
    return pd.isna(y) | pd.Series(y, dtype=object).isin([""]).to_numpy()


def is_minus_one(y: np.ndarray) -> np.ndarray:
    return pd.Series(y, dtype=object).isin([-1, "-1"]).to_numpy()


def sampled(y: np.ndarray, sample_domain: np.ndarray | None) -> Sampled:
    """-1 is a class in a source, and elsewhere means "no label"."""
    blank, minus_one, warnings = is_blank(y), is_minus_one(y), []
    if sample_domain is None:
        # With a single other class, as in -1 and +1, it can only be a class.
        masks = pd.Series(y[~blank & ~minus_one]).nunique() > 1
        domains = np.where(blank | (minus_one & masks), -1, 0)
        if masks and minus_one.any():
            warnings.append(
                f"The {minus_one.sum():,} rows labelled -1 are taken for unlabelled rows of the target. "
                "If -1 is a class, pass sample_domain."
            )
    else:
        domains = _domains(sample_domain, blank, minus_one)
        if (domains >= 0).all() and len(np.unique(domains)) > 1:
            warnings.append(
                "No row is the target's, so nothing is adapted; give those a negative sample_domain."
            )
    if lost := int((blank & (domains >= 0)).sum()):
        warnings.append(f"{lost:,} rows of the source have no label, and are not learnt from.")
    return Sampled(blank | (minus_one & (domains < 0)), domains, warnings)


def _domains(given: np.ndarray, blank: np.ndarray, minus_one: np.ndarray) -> np.ndarray:
    if pd.isna(given).any():
        raise ValueError("sample_domain has missing values; every row needs a domain")
    numeric = not any(isinstance(each, str) for each in pd.unique(given))
    if numeric and (given < 0).any():
        return given.astype(int)
    codes, names = pd.factorize(given, sort=numeric)
    targets = [
        code for code, name in enumerate(names) if not numeric and re.fullmatch(TARGET_NAME, str(name))
    ]
    if not targets and len(names) > 1:
        masked = blank | minus_one
        # A target with a few labels is the only domain that lacks any.
        targets = [code for code in range(len(names)) if masked[codes == code].all()]
        targets = targets or [int(each) for each in np.unique(codes[masked]) if (codes[masked] == each).all()]
    if not targets and not numeric and len(names) > 1:
        raise ValueError(
            f"sample_domain holds {', '.join(map(repr, map(str, names[:4])))}, "
            "and none is known to be the target; "
            "call it 'target', or use a negative number for it and 0 or above for each source"
        )
    return np.where(np.isin(codes, targets), -1, codes)
