"""Writes the folder 0.5.0 with that release's own code. Never run it with a later one.

git worktree add ../release 2f697cf && PYTHONPATH=../release python tests/release/make_0_5_0.py
"""

import json
import os
import shutil
import tempfile
from pathlib import Path

import pandas as pd
from inputs import write_inputs

import shiftlab

OUT = Path(__file__).resolve().parent / "0.5.0"
LOGISTIC = {"method": "logistic", "threads": 1, "device": "cpu", "cache_dir": "cache"}


def main(work):
    assert shiftlab.__version__ == "0.5.0"
    os.chdir(work)
    shutil.rmtree(OUT, ignore_errors=True)
    write_inputs(work)
    files = ("source.csv", "target.csv")
    options = {"settings": LOGISTIC, "target_labels": "ignore", "private": True}
    sheet = shiftlab.adapt(*files, "runs/labelled", **options).to_label[:6]
    truth = pd.read_csv("target.csv", dtype=str)["label"].to_numpy()
    sheet = sheet.assign(label=truth[sheet["row"].astype(int) - 1])
    outcome = shiftlab.adapt(*files, "runs/labelled", labels=sheet, **options)
    shiftlab.check(outcome, "target.csv", "runs/check")
    shiftlab.adapt(target="target.csv", current="runs/labelled/predictions.csv", out="runs/corrected")

    # The pages are large, and are only ever opened in a browser.
    shutil.copytree("runs", OUT, ignore=shutil.ignore_patterns(".*", "*.html"))
    for path in (*OUT.rglob("*.yaml"), *OUT.rglob("*.json")):
        path.write_bytes(path.read_bytes().replace(bytes(work), b"/somewhere"))
    for path in OUT.rglob("provenance.json"):
        provenance = json.loads(path.read_text())
        del provenance["checksums"]
        kept = [name for name in provenance["sizes"] if name != "report.html"]
        sizes = {name: (path.parent / name).stat().st_size for name in kept}
        path.write_text(json.dumps(provenance | {"system": "Linux", "code": {}, "sizes": sizes}) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary).resolve())
