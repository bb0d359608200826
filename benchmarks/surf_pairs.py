"""The 12 Office-Caltech SURF pairs as a user's own files, beside skada's adapters.

It needs office_caltech_surf/*_SURF_L10.mat (Gong et al. 2012) under SHIFTLAB_DATA_DIR.
"""

import itertools
import json
import os
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import skada
from _timing import run
from scipy.io import loadmat
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

DOMAINS = ("amazon", "Caltech10", "dslr", "webcam")
OUTPUT_DIR = Path("outputs/surf")


def path(domain: str) -> Path:
    return Path(os.environ["SHIFTLAB_DATA_DIR"], "office_caltech_surf", f"{domain}_SURF_L10.mat")


def run_shiftlab() -> pd.DataFrame:
    files = ",".join(f"'{path(domain)}'" for domain in DOMAINS)
    for source in DOMAINS:
        others = ",".join(name for name in files.split(",") if f"/{source}_" not in name)
        data = (
            "scenario=custom",
            f"scenario.source={path(source)}",
            f"scenario.target={others}",
            "scenario.test=target",
        )
        run(
            "-m",
            *data,
            "method=source_only,atda",
            "threads=1",
            "wandb.mode=disabled",
            f"output_dir={OUTPUT_DIR}",
        )
    results = [json.loads(file.read_bytes()) for file in OUTPUT_DIR.rglob("result.json")]
    return pd.DataFrame(
        {"method": each["method"], "accuracy": each["metrics"]["target_test_accuracy"]} for each in results
    )


def load(domain: str, standardize: bool) -> tuple[np.ndarray, np.ndarray]:
    """The usual protocol divides each histogram by its sum, and standardises each domain by itself."""
    arrays = loadmat(path(domain))
    rows = arrays["fts"] / arrays["fts"].sum(1, keepdims=True)
    return StandardScaler().fit_transform(rows) if standardize else np.sqrt(rows), arrays[
        "labels"
    ].ravel().astype(int)


def run_skada() -> pd.DataFrame:
    """Each adapter gets several settings, and is then credited with its best on the test labels."""
    adapters = {
        "CORAL": [skada.CORALAdapter(), skada.CORALAdapter(reg=0.9)],
        "subspace alignment": [skada.SubspaceAlignmentAdapter(n_components=size) for size in (20, 80)],
        "optimal transport": [
            skada.OTMappingAdapter(),
            skada.EntropicOTMappingAdapter(reg_e=0.02, norm="max"),
        ],
    }
    found = []
    for (source, target), standardize in itertools.product(itertools.permutations(DOMAINS, 2), (False, True)):
        (source_rows, source_labels), (rows, labels) = load(source, standardize), load(target, standardize)
        X, y = np.concatenate([source_rows, rows]), np.concatenate([source_labels, np.full(len(rows), -1)])
        domains = np.where(y < 0, -2, 1)
        for name, variants in adapters.items():
            for index, adapter in enumerate(variants):
                adapted = adapter.fit_transform(X, y, sample_domain=domains)
                for cost in (0.01, 1, 100):
                    classifier = LogisticRegression(C=cost).fit(adapted[domains > 0], source_labels)
                    accuracy = classifier.score(adapted[domains < 0], labels)
                    found.append(
                        {"method": name, "setting": (standardize, index, cost), "accuracy": accuracy}
                    )
    return pd.DataFrame(found)


if __name__ == "__main__":
    if "SHIFTLAB_DATA_DIR" not in os.environ or not path("dslr").is_file():
        print(__doc__)
        sys.exit()
    warnings.simplefilter("ignore")
    print((100 * run_shiftlab().groupby("method")["accuracy"].mean()).round(1).to_string(), flush=True)
    means = run_skada().groupby(["method", "setting"])["accuracy"].mean()
    print((100 * means.groupby("method").max()).round(1).to_string())
