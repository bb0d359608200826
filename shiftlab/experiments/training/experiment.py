"""One run, from its cell to its result. Both doors end here."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from shiftlab.assessment.for_checks import baseline_of
from shiftlab.assessment.record import Assessment
from shiftlab.conf.instantiate import instantiate
from shiftlab.data.cache import digest
from shiftlab.data.errors import Finding
from shiftlab.data.formats.classifiers import COLUMN_ORDER, Scores
from shiftlab.datamodules.own.scenario import OwnScenario
from shiftlab.datamodules.scenario import Scenario
from shiftlab.datamodules.splitting.split import Split
from shiftlab.experiments.runs.cell import Cell, require_unchanged_inputs
from shiftlab.experiments.runs.damage import record_files, write_config
from shiftlab.experiments.runs.folder import RunFolder
from shiftlab.experiments.runs.hardware import claim_device, training_device, using_threads
from shiftlab.experiments.runs.provenance import record_provenance
from shiftlab.experiments.runs.tracking import WandbMirror
from shiftlab.experiments.specs.run import RunSpec
from shiftlab.experiments.specs.scenarios import Opened, build_scenario
from shiftlab.experiments.training.cautions import a_distance, data_findings, model_findings, without_data
from shiftlab.experiments.training.domain_trials import run_backtest
from shiftlab.experiments.training.fitting import train
from shiftlab.experiments.training.goal import Goal
from shiftlab.experiments.training.learner import Journal, Task
from shiftlab.experiments.training.preparing import held_out_rows, split_and_teachers
from shiftlab.experiments.training.scoring import predict_beyond_the_sample, score_predictor, score_teachers
from shiftlab.experiments.training.student_checks import student_warnings
from shiftlab.experiments.training.teachers import Teacher
from shiftlab.files import write_atomically, write_json
from shiftlab.saved_model import SavedModel, save_model


@dataclass(frozen=True)
class Finished:
    """A run whose result.json is yet to be written."""

    folder: RunFolder
    result: dict[str, Any]
    split: Split
    assessment: Assessment | None
    model: SavedModel | None


def run_cell(
    cell: Cell,
    folder: RunFolder,
    opened: Opened | None = None,
    workers: int = 1,
    title: str | None = None,
    finish: Callable[[Finished], dict[str, Any]] = lambda finished: finished.result,
) -> None:
    """Trains or resumes in the folder that `carry_out` hands it. Progress shows if there is a `title`.

    result.json comes last, and holds what `finish` returns.
    """
    spec = cell.spec
    with claim_device(spec.device, spec.jobs_per_gpu, spec.gpu_slots) as claimed:
        device = training_device(spec.device, claimed, spec.method)
        provenance = record_provenance(cell, folder, device, workers)
        precision = provenance.get("precision", spec.precision)
        write_config(folder, cell.config | {"precision": precision})
        with using_threads(provenance["threads"]):
            scenario = build_scenario(spec, opened)
            goal = Goal.of(spec.goal, scenario.label)
            split, teachers = split_and_teachers(spec, scenario)
            require_unchanged_inputs(cell, scenario)

            def diagnostics() -> list[Any]:
                offered = {"split": split, "figures_dir": folder.figures}
                return [instantiate(node, **offered) for node in spec.diagnostics.values()]

            with WandbMirror(cell, folder, provenance["id"], provenance.get("commit")) as mirror:
                held_out = held_out_rows(spec, scenario, split)
                journal = Journal(folder, diagnostics, mirror.log_curves, title, held_out, mirror.run)
                networks = [(teacher.name, teacher.network) for teacher in teachers]
                task = Task(
                    scenario.label, spec.seed, device, precision, networks, journal, goal, spec.trainer
                )
                result = finish(_train(cell, scenario, split, teachers, task, journal))
                result["code"] = digest(provenance["code"])
                record_files(folder, provenance)
                # Before the mirror closes, so that nothing wandb does can lose the run.
                write_json(folder.result, result)
                mirror.log_result(result)


def _column_order(spec: RunSpec) -> dict[str, list[str]]:
    """That of a classifier which knows no names. The saved model puts later rows into it."""
    orders = (each.order for each in spec.teachers if isinstance(each, Scores) and each.order)
    return {COLUMN_ORDER: order} if (order := next(orders, None)) else {}


def _train(
    cell: Cell, scenario: Scenario, split: Split, teachers: list[Teacher], task: Task, journal: Journal
) -> Finished:
    spec, folder, started = cell.spec, journal.folder, time.perf_counter()
    trained = train(spec, scenario, split, task, teachers, run_backtest(spec, scenario, split, task))
    fitted, data = trained.fitted, trained.data
    curves = fitted.curves or [{"step": 0, "seconds": round(time.perf_counter() - started, 3)}]
    if not fitted.curves:
        write_atomically(folder.curves, "step,seconds\n{step},{seconds}\n".format(**curves[0]))
    journal.on_curves(curves)
    scored = score_predictor(
        trained.predictor,
        trained.label,
        trained.uncalibrated,
        trained.unfamiliar,
        split,
        folder,
    )
    predicted = scored.target_classes[split.target_positions]
    assessment = None
    if trained.judge is not None:
        assessment = trained.judge.assessment(trained.label, scored.target_scores, scored.test_scores)
    if (model := trained.model(scenario)) is not None:
        model = replace(model, teachers=list(split.scored_by), reading=model.reading | _column_order(spec))
        if assessment is not None and spec.own is not None:
            baseline = baseline_of(model, data.target, split.training.source, assessment, fitted.is_rescaled)
            model = replace(model, baseline=baseline)
        save_model(model, folder.model)
        if isinstance(scenario, OwnScenario):
            predict_beyond_the_sample(model, scenario, folder)
    faults, remarks = data_findings(scenario, split), list(fitted.warnings)
    is_distilled = bool(teachers) and "target_labels" in spec.method.uses and not spec.method.keeps_teachers
    if is_distilled and data.teacher_scores is not None:
        remarks += student_warnings(predicted, data.teacher_scores, data.target.labels)
    doubts = model_findings(predicted, task, assessment) if spec.assessed and task.label.has_classes else []
    # The gravest fault of the data leads, since a harmed model is often its symptom.
    findings = [*faults[:1], *doubts, *faults[1:], *(Finding(each, quotes_data=False) for each in remarks)]
    if spec.private:
        findings = without_data(findings)

    metrics = {name: value for name, value in curves[-1].items() if name not in ("step", "seconds")}
    metrics |= a_distance(fitted.system, data, task.device) if spec.evidence else {}
    shares = {"predicted": task.label.shares(predicted).tolist(), "source": None}
    result = {
        **cell.describe(),
        "seconds": round(fitted.earlier_seconds + time.perf_counter() - started, 3),
        "metrics": metrics
        | scored.metrics
        | (score_teachers(teachers, split) if task.label.has_classes else {}),
        "warnings": [each.text for each in findings],
        "class_shares": shares if spec.assessed and task.label.has_classes else None,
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
        "classes": scenario.classes,
        "confusion_matrix": scored.confusion_matrix,
    }
    if fitted.selection is not None:
        result["selection"] = f"{fitted.selection}, as an oracle" if result["oracle"] else fitted.selection
    if assessment is None:
        return Finished(folder, result, split, None, model)
    assessment = replace(assessment, findings=findings)
    if spec.private and assessment.backtest is not None:
        assessment = replace(assessment, backtest=assessment.backtest.numbered())
    return Finished(folder, result | assessment.to_result(), split, assessment, model)
