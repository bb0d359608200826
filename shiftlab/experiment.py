"""One run, from its config to its result."""

import json
from dataclasses import replace
from typing import Any

import yaml

from shiftlab import wiring
from shiftlab.callbacks.progress import Progress
from shiftlab.callbacks.record import Record
from shiftlab.cell import Cell
from shiftlab.datamodules.contract import HasDetails
from shiftlab.datamodules.folds import hold_out_fold
from shiftlab.datamodules.scenario import Scenario
from shiftlab.datamodules.split import Split
from shiftlab.datamodules.store import digest
from shiftlab.evidence import Evidence, gather_evidence
from shiftlab.files import write_atomically, write_json
from shiftlab.fitting import assemble, fit
from shiftlab.hardware import claim_device, using_threads
from shiftlab.models.description import describe
from shiftlab.provenance import record_provenance
from shiftlab.run_folder import RunFolder
from shiftlab.saved_model import SavedModel
from shiftlab.scoring import score_model, score_teachers
from shiftlab.teachers import Teacher, load_teachers, stack_scores
from shiftlab.tracking import WandbMirror


def run_cell(cell: Cell, folder: RunFolder, workers: int = 1) -> dict[str, Any]:
    """Trains or resumes in the folder, whose lock the caller holds. result.json comes last."""
    config = cell.config
    store = wiring.build_store(config)
    write_json(folder.cell, cell.describe())
    write_atomically(folder.config, yaml.safe_dump(config, allow_unicode=True, sort_keys=False))
    with claim_device(config["device"], config["jobs_per_gpu"], store.cache_dir / "gpu_slots") as device:
        provenance = record_provenance(cell, folder, device, workers)
        with using_threads(provenance["threads"]):
            scenario = wiring.build_scenario(config)
            split = scenario.split(store, config["seed"], wiring.trains_on_source(config["method"]))
            if "fold" in config:
                split = hold_out_fold(split, config["seed"], **config["fold"])
            teachers = load_teachers(config, scenario, split, store)
            with WandbMirror(cell, folder, provenance["id"]) as mirror:
                result = _train(
                    cell, folder, scenario, split, teachers, mirror, device, show_progress=workers == 1
                )
                result["code"] = digest(provenance["code"])
                # Before the mirror closes, so that nothing wandb does can lose the run.
                write_json(folder.result, result)
                mirror.log_result(result)
    return result


def _train(
    cell: Cell,
    folder: RunFolder,
    scenario: Scenario,
    split: Split,
    teachers: list[Teacher],
    mirror: WandbMirror,
    device: str,
    show_progress: bool,
) -> dict[str, Any]:
    config, method, seed = cell.config, cell.config["method"], cell.config["seed"]
    data = replace(
        split.training,
        teacher_scores=stack_scores(teachers, split.target_positions),
        oracle=split.oracle_rows(method["oracle"]) if method["oracle"] else None,
    )
    input_shape = list(data.target.inputs.shape[1:])
    system, datamodule, callbacks = assemble(
        method,
        data,
        len(scenario.class_names),
        seed,
        teacher_networks=[teacher.network for teacher in teachers],
        teacher_count=len(teachers),
    )
    json.dumps(describe(system.predictor()))  # a network that cannot be saved fails now, not after training
    system.configure_optimizers()  # and so does an optimiser with a bad setting
    record = Record(folder.curves, folder.checkpoint, mirror.log_curves)
    callbacks += [
        wiring.instantiate(node, split=split, figures_dir=folder.figures)
        for node in config["diagnostics"].values()
    ]
    callbacks += [Progress(cell.title), record] if show_progress else [record]
    folder.curves.touch()  # marks that the settings passed their checks
    fit(system, datamodule, callbacks, method["steps"], seed, device, config["precision"], folder.checkpoint)
    mirror.log_curves(record.rows)

    outputs = getattr(system, "outputs", "logits")
    model = SavedModel(
        system.predictor(), scenario.class_names, input_shape, scenario.target.preprocessing(), outputs
    )
    scored = score_model(model, split, folder, device)
    model.save(folder.model)
    evidence = Evidence()
    if config["evidence"]:
        evidence = gather_evidence(system, data, model, config, device)
    last_values = {name: value for name, value in record.rows[-1].items() if name not in ("step", "seconds")}
    return {
        **cell.describe(),
        "seconds": round(record.seconds, 3),
        "metrics": last_values | evidence.signals | scored["metrics"] | score_teachers(teachers, split),
        "warnings": evidence.warnings + scored["warnings"],
        "class_shares": evidence.class_shares,
        "details": system.details([teacher.name for teacher in teachers])
        if isinstance(system, HasDetails)
        else {},
        "rows": {
            "source": len(data.source or ()),
            "target": len(data.target),
            "target_labeled": int((data.target.labels >= 0).sum()),
            "target_validation": len(split.truth.held_out or split.truth.validation),
            "target_test": len(split.truth.test),
        },
        "subsets": split.subsets,
        "transductive": split.transductive,
        "class_names": scenario.class_names,
        "confusion_matrix": scored["confusion_matrix"],
    }
