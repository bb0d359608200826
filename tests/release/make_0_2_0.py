"""Writes the folder 0.2.0 with that release's own code. Never run it with a later one.

git worktree add ../release b5c8235 && PYTHONPATH=../release python tests/release/make_0_2_0.py
"""

import json
import os
import shutil
import tempfile
from pathlib import Path

import timm
from inputs import Corners, write_inputs, write_sentence_model

import shiftlab
from shiftlab.callbacks.record import Record
from shiftlab.commands.sweep import run_command

OUT = Path(__file__).resolve().parent / "0.2.0"
SHORT = "recipe.steps=3 recipe.pretrain_iterations=30 recipe.iterations=4"
SMALL = f"{SHORT} recipe.encoder.units=[4]"
TEACHER = "method.teacher.datamodule.iterations=30"


def own(ending, source="source", target="target"):
    return f"scenario=custom scenario.source={source}{ending} scenario.target={target}{ending}"


MODELS = {
    "columns": (".csv", f"method=atda {SMALL}"),
    "tfidf": ("_notes.csv", f"method=atda_plus {SMALL}"),
    "sentences": ("_notes.csv", f"method=gdsda_plus scenario.text_model=words {TEACHER}"),
    "narrow": ("_narrow.svmlight", f"method=knn_ad {SMALL} method.system.stored_rows=24"),
    "counts": ("_counts.svmlight", f"method=atda {SMALL}"),
    "wide": ("_wide.svmlight", f"method=gdsda scenario.shots=2 {TEACHER}"),
    "images": ("", f"method=atda_plus {SMALL} recipe.encoder.convolutions=[4,4]"),
    "backbone": ("", f"method=source_only scenario.backbone=timm/corners {SMALL}"),
}
RUNS = {"finished": ["atda", "atda_plus", "dann"], "unfinished": ["atda_plus", "dann"]}


def run(command, output_dir):
    quiet = ["wandb.mode=disabled", "threads=1", "device=cpu", "evidence=false", "cache_dir=cache"]
    run_command([*command.split(), *quiet, f"output_dir={output_dir}"], False, None, None)


def stop_at_step_2(record, trainer, system):
    if trainer.current_epoch == 2:
        raise RuntimeError("stopped")
    trainer.callback_metrics.clear()


def main(work):
    assert shiftlab.__version__ == "0.2.0"
    os.chdir(work)
    shutil.rmtree(OUT, ignore_errors=True)
    OUT.mkdir()
    write_inputs(work)
    write_sentence_model(work)
    timm.create_model = Corners
    for name, (ending, settings) in MODELS.items():
        run(f"{own(ending)} {settings}", name)
        (folder,) = work.glob(f"{name}/custom/*/*/seed0")
        shutil.copytree(folder / "model", OUT / "models" / name)
        shutil.copy(folder / "predictions.csv", OUT / "models" / name)
    for state, methods in RUNS.items():
        for method in methods:
            run(
                f"{own('.csv')} scenario.test=target method={method} {SMALL} recipe.dann.domain_units=[4]",
                state,
            )
        Record.on_train_epoch_start = stop_at_step_2
        unwanted = [".*", "error.txt", *["checkpoint.ckpt"] * (state == "finished")]
        shutil.copytree(state, OUT / state, ignore=shutil.ignore_patterns(*unwanted))
    for path in OUT.rglob("config.yaml"):
        path.write_text(path.read_text().replace(str(work), "/somewhere"))
    for path in OUT.rglob("provenance.json"):
        path.write_text(json.dumps(json.loads(path.read_text()) | {"system": "Linux"}, indent=1) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary).resolve())
