"""Writes the folder 0.3.0 with that release's own code. Never run it with a later one.

git worktree add ../release 526549d && PYTHONPATH=../release python tests/release/make_0_3_0.py
"""

import json
import os
import shutil
import tempfile
from pathlib import Path

import timm
from inputs import Corners, write_inputs, write_plants, write_sentence_model

import shiftlab
from shiftlab.commands.sweep import run_command

OUT = Path(__file__).resolve().parent / "0.3.0"
QUIET = {"threads": 1, "device": "cpu", "cache_dir": "cache"}
SHORT = {"recipe.steps": 2, "recipe.pretrain_iterations": 30, "recipe.iterations": 4}
FEW_TREES = {"method.learner.trees": 2}
SMALL_NETWORK = {
    "precision": "32-true",
    "recipe.encoder.convolutions": "[3]",
    "recipe.encoder.units": "[]",
    "recipe.encoder.input_dropout": 0.2,
    "recipe.labeler_head.units": "[4]",
}
ADAPTED = {
    "table": ("old_plant.csv", "new_plant.csv", {}, FEW_TREES),
    "features": ("old_plant.svmlight", "new_plant.svmlight", {}, FEW_TREES),
    "named_numbers": ("old_plant.parquet", "new_plant.parquet", {}, FEW_TREES),
    "words": ("source_notes.csv", "target_notes.csv", {"text_model": "tfidf"}, SHORT),
    "sentences": ("source_notes.csv", "target_notes.csv", {"text_model": "words"}, {}),
    "photos": ("source", "target", {"backbone": "timm/corners"}, {}),
}


def main(work):
    assert shiftlab.__version__ == "0.3.0"
    os.chdir(work)
    shutil.rmtree(OUT, ignore_errors=True)
    for write in (write_inputs, write_plants, write_sentence_model):
        write(work)
    timm.create_model = Corners
    for name, (source, target, options, settings) in ADAPTED.items():
        shiftlab.adapt(source, target, work / "runs" / name, settings=QUIET | settings, **options)
    typed = "scenario=custom scenario.source=source.csv scenario.target=target.csv scenario.test=target"
    typed += " method=logistic wandb.mode=disabled output_dir=runs/sweep"
    run_command([*typed.split(), *(f"{key}={value}" for key, value in QUIET.items())], False, None, None)
    typed = "scenario=custom scenario.source=source scenario.target=target scenario.test=target method=dann"
    typed += " scenario.kind=images scenario.image_size=8 wandb.mode=disabled output_dir=runs/pixels"
    settings = QUIET | SHORT | SMALL_NETWORK
    run_command([*typed.split(), *(f"{key}={value}" for key, value in settings.items())], False, None, None)
    # The pages are large, and are only ever opened in a browser.
    shutil.copytree("runs", OUT, ignore=shutil.ignore_patterns(".*", "report.html", "checkpoint.ckpt"))
    for path in (*OUT.rglob("*.yaml"), *OUT.rglob("*.json"), *OUT.rglob("*.csv")):
        path.write_bytes(path.read_bytes().replace(bytes(work), b"/somewhere"))
    for path in OUT.rglob("provenance.json"):
        provenance = json.loads(path.read_text())
        sizes = {
            name: (path.parent / name).stat().st_size for name in provenance["sizes"] if name != "report.html"
        }
        path.write_text(json.dumps(provenance | {"system": "Linux", "code": {}, "sizes": sizes}) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary).resolve())
