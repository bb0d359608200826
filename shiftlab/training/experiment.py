"""One run, from its config to its result."""

import logging
import math
import time
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import yaml

from shiftlab.config.instantiate import instantiate
from shiftlab.config.scenarios import build_scenario
from shiftlab.config.specs import RunSpec
from shiftlab.datamodules.rows import concatenate
from shiftlab.datamodules.scenario import Scenario
from shiftlab.datamodules.splitting.folds import hold_out_fold
from shiftlab.datamodules.splitting.split import Split, TrainingData
from shiftlab.datamodules.store import digest
from shiftlab.files import write_atomically, write_json
from shiftlab.models.predictor import NetworkPredictor, Predictor
from shiftlab.runs.cell import Cell, require_unchanged_inputs
from shiftlab.runs.damage import clear_for_resume, record_files
from shiftlab.runs.folder import RunFolder
from shiftlab.runs.hardware import claim_device, training_device, using_threads
from shiftlab.runs.provenance import record_provenance
from shiftlab.runs.tracking import WandbMirror
from shiftlab.saved_model import SavedModel
from shiftlab.training import finetuning
from shiftlab.training.evidence import Evidence, gather_evidence
from shiftlab.training.goal import Goal
from shiftlab.training.learner import Journal, Task, build_learner
from shiftlab.training.scoring import score_predictor, score_teachers
from shiftlab.training.student_checks import student_warnings
from shiftlab.training.teachers import Teacher, load_teachers, stack_scores

if TYPE_CHECKING:
    from shiftlab.assessing.assessment import Assessment
    from shiftlab.training.assessor import Assessor

OVERLAP = "{:,} of the target's rows are also in the source. They are left out of every score and estimate."
Finish = Callable[[dict[str, Any], Split, "Assessment | None"], dict[str, Any]]


def run_cell(
    cell: Cell,
    folder: RunFolder,
    workers: int = 1,
    title: str | None = None,
    finish: Finish | None = None,
) -> dict[str, Any]:
    """Trains or resumes in the folder, whose lock the caller holds. Progress shows if there is a `title`.

    result.json comes last, after `finish` has added to it.
    """
    spec = cell.spec
    clear_for_resume(folder)
    write_json(folder.cell, cell.describe())
    with claim_device(spec.device, spec.jobs_per_gpu, spec.gpu_slots) as claimed:
        device = training_device(spec.device, claimed, spec.method)
        provenance = record_provenance(cell, folder, device, workers)
        config = cell.config | {"precision": provenance.get("precision", spec.precision)}
        write_atomically(folder.config, yaml.safe_dump(config, allow_unicode=True, sort_keys=False))
        with using_threads(provenance["threads"]):
            scenario = build_scenario(spec)
            split = scenario.split(spec.store, spec.seed, "source" in spec.method.uses)
            if spec.fold is not None:
                split = hold_out_fold(split, spec.seed, **spec.fold)
            goal = Goal.of(spec.goal, scenario.class_names)
            teachers = load_teachers(spec, scenario, split)
            require_unchanged_inputs(cell)

            def diagnostics() -> list[Any]:
                offered = {"split": split, "figures_dir": folder.figures}
                return [instantiate(node, **offered) for node in spec.diagnostics.values()]

            with WandbMirror(cell, folder, provenance["id"]) as mirror:
                journal = Journal(folder, diagnostics, mirror.log_curves, title)
                networks = [(teacher.name, teacher.network) for teacher in teachers]
                task = Task(
                    scenario.class_names, spec.seed, device, config["precision"], networks, journal, goal
                )
                result, assessment = _train(cell, scenario, split, teachers, task, journal)
                result["code"] = digest(provenance["code"])
                result = result if finish is None else finish(result, split, assessment)
                record_files(folder, provenance)
                # Before the mirror closes, so that nothing wandb does can lose the run.
                write_json(folder.result, result)
                mirror.log_result(result)
    return result


def _train(
    cell: Cell, scenario: Scenario, split: Split, teachers: list[Teacher], task: Task, journal: Journal
) -> tuple[dict[str, Any], "Assessment | None"]:
    method, folder = cell.spec.method, journal.folder
    data = replace(
        split.training,
        teacher_scores=stack_scores(teachers, split.target_positions),
        oracle=split.oracle_rows(method.oracle) if method.oracle else None,
    )
    data = task.goal.narrow(data, scenario.class_names)
    learner = build_learner(method)
    started = time.perf_counter()
    if method.backbone and data.source is not None:
        data = _before_finetuning(cell.spec, data, task, journal)
    fitted = learner.fit(data, task)
    curves = fitted.curves or [{"step": 0, "seconds": round(time.perf_counter() - started, 3)}]
    if not fitted.curves:
        write_atomically(folder.curves, "step,seconds\n{step},{seconds}\n".format(**curves[0]))
    journal.on_curves(curves)

    predictor, steps = task.goal.aim(fitted.predictor, data), scenario.target.preprocessing()
    assessor = _assessor(cell, scenario, split, data, task)
    if assessor is not None and cell.spec.calibrate:
        predictor = assessor.calibrated(predictor)
    scored = score_predictor(predictor, scenario.class_names, split, folder)
    if isinstance(predictor, NetworkPredictor):
        described = (scenario.class_names, data.input_shape, steps, predictor.outputs)
        id_column = None if split.ids is None else str(split.ids.name)
        SavedModel(predictor.network, *described, id_column, **scenario.remembered()).save(folder.model)
    assessment = (
        None
        if assessor is None
        else assessor.assess(scored, predictor.outputs, "target_labels" in method.uses)
    )
    evidence, faults, warnings = Evidence(), scenario.warnings(), list(fitted.warnings)
    if split.repeated_count:
        faults.insert(0, OVERLAP.format(split.repeated_count))
    predicted = scored.target_scores.argmax(1)[split.target_positions]
    if teachers and data.teacher_scores is not None and "target_labels" in method.uses:
        warnings += student_warnings(predicted, data.teacher_scores, data.target.labels)
    if cell.spec.assessed:
        evidence = gather_evidence(
            cell.spec, replace(task, journal=None), fitted, data, predicted, assessment
        )
    last_values = {name: value for name, value in curves[-1].items() if name not in ("step", "seconds")}
    result = {
        **cell.describe(),
        "seconds": round(fitted.earlier_seconds + time.perf_counter() - started, 3),
        "metrics": last_values | evidence.signals | scored.metrics | score_teachers(teachers, split),
        # The gravest fault of the data leads, since a harmed model is often its symptom.
        "warnings": faults[:1] + evidence.warnings + faults[1:] + warnings,
        "class_shares": evidence.class_shares,
        "details": fitted.details,
        "rows": {
            "source": len(data.source or ()),
            "target": len(data.target),
            "target_labeled": int((data.target.labels >= 0).sum()),
            "target_validation": len(split.truth.held_out or split.truth.validation),
            "target_test": len(split.truth.test),
            "also_in_source": split.repeated_count,
        },
        "subsets": split.subsets,
        "transductive": split.transductive,
        "class_names": scenario.class_names,
        "confusion_matrix": scored.confusion_matrix,
    }
    return result | evidence.judgment, assessment


def _before_finetuning(spec: RunSpec, data: TrainingData, task: Task, journal: Journal) -> TrainingData:
    method = spec.method
    assert method.backbone is not None
    committee_first = method.node.get("committee_first", False)
    if journal.progress_title and not journal.folder.checkpoint.exists():
        minutes = math.ceil(
            finetuning.expected_seconds(method, data, task, committee_first or spec.assessed) / 60
        )
        logging.getLogger(__name__).info(
            f"Fine-tuning will take about {minutes:,} minute{'s' * (minutes > 1)}."
        )
    if not (committee_first or spec.assessed):
        return data
    frozen = finetuning.frozen_view(data, finetuning.frozen_features(method.backbone, task))
    first = finetuning.committee_scores(frozen, task) if committee_first else data.teacher_scores
    return replace(data, frozen=frozen, teacher_scores=first)


def _assessor(
    cell: Cell, scenario: Scenario, split: Split, data: TrainingData, task: Task
) -> "Assessor | None":
    """It needs source rows to go by."""
    spec = cell.spec
    if not spec.assessed or (data.source is None and not (spec.opens_source and spec.calibrate)):
        return None
    source = data.source or concatenate([scenario.source_rows(each, spec.store) for each in scenario.sources])
    from shiftlab.training.assessor import Assessor  # most runs need not wait for scikit-learn

    def refit(rows: TrainingData) -> Predictor:
        rows = replace(rows, source=data.source and rows.source)
        return task.goal.aim(
            build_learner(spec.method).fit(rows, replace(task, journal=None)).predictor, rows
        )

    # A network of pixels takes too long to train several times.
    affordable = spec.calibrate and len(data.input_shape) == 1
    test = split.truth.test.inputs
    if data.frozen is not None:
        test = finetuning.frozen_features(str(spec.method.backbone), task)(test)
    return Assessor(
        split, replace(data, source=source), test, task.goal, task.class_count, refit if affordable else None
    )
