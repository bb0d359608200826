"""One request, from its data to a finished run folder with a report."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from shiftlab.adapting.destination import put_in_order, run_in
from shiftlab.adapting.label_log import log_labels
from shiftlab.adapting.model_in_use import read_current
from shiftlab.adapting.page.html import template_checksum
from shiftlab.adapting.plan import PlannedRun, plan_run
from shiftlab.adapting.report_files import ReportFiles
from shiftlab.adapting.request import Request
from shiftlab.adapting.summary import Opening
from shiftlab.adapting.target_labels import use_of_labels
from shiftlab.adapting.teachers import require_label_named
from shiftlab.conf.values import absolute, foreign_code, overlaid, top_key
from shiftlab.data.errors import setting
from shiftlab.datamodules.own.description import what_was_read
from shiftlab.experiments.config.options import OPTIONS
from shiftlab.experiments.runs.cell import make_cell
from shiftlab.experiments.runs.fingerprint import fingerprint
from shiftlab.experiments.runs.folder import RunFolder
from shiftlab.experiments.runs.hardware import device_line
from shiftlab.experiments.specs.run import RunSpec
from shiftlab.experiments.specs.scenarios import Opened
from shiftlab.experiments.training.experiment import run_cell
from shiftlab.experiments.training.goal import Goal

log = logging.getLogger(__name__)


class Adapted(NamedTuple):
    folder: RunFolder
    trusts_code: bool
    """Whether the user has vouched for code beyond shiftlab's, which the model may then import."""


def run_request(request: Request, out: Path, force: bool) -> Adapted:
    """Logs what it read as soon as it knows, and what it found at the end."""
    folder, opened = RunFolder(out), Opened()
    put_in_order(folder)
    request = request.going_on(folder)
    plan, about_labels = _plan(request, opened)
    cell = make_cell(
        plan.config, [each for each in plan.typed if top_key(each) not in OPTIONS], opened=opened
    )
    cell = replace(cell, code=cell.code | fingerprint([__name__]) | {"report.html": template_checksum()})
    spec, scenario = cell.spec, plan.scenario
    Goal.of(spec.goal, scenario.label)  # a mistyped class should not wait for the features
    current = None if request.current is None else read_current(request.current, scenario, spec.goal.positive)
    opening = Opening(what_was_read(scenario) | about_labels, [*request.cautions, *plan.cautions])
    report = ReportFiles(request, scenario, request.command(out, plan.typed), opening, current)

    def train(work: RunFolder) -> None:
        log_labels(folder, scenario, spec.private)
        log.info("\n".join([*opening.lines(), device_line(spec.device, [spec.method])]))
        run_cell(cell, work, opened, title="Training", finish=report.write)

    teachers = (absolute(each) for each in spec.teachers if isinstance(each, str))
    inputs = [*replace(scenario.files, labels=None).every, request.current, *teachers]
    if run_in(folder, cell, [each for each in inputs if isinstance(each, Path)], report.asked, force, train):
        log.info("\n".join(folder.read_result()["summary"][len(opening.lines()) :]))
    else:
        log.info(
            "\n".join(
                [
                    f"This run is finished already; {setting('force')} repeats it.",
                    *folder.read_result()["summary"],
                ]
            )
        )
    if folder.typed_labels.is_file() and scenario.files.labels is None:
        log.info(
            f"Earlier labels are kept in {folder.typed_labels}; to use them, name it in {setting('labels')}."
        )
    return Adapted(folder, spec.trust_code or bool(foreign_code(spec.method.node)))


def _plan(request: Request, opened: Opened) -> tuple[PlannedRun, dict[str, str]]:
    """With the sentence on the target's labels, unless to_label.csv holds the only ones."""
    given = request.config()
    plan = plan_run(given, request.settings, opened, request.config_dir)
    if request.teachers:
        require_label_named(plan.scenario)
    elif not plan.scenario.sources:
        raise ValueError(
            "adapt judges a model by the source, which this method never opens; use scenario=custom"
        )
    use, sentence = use_of_labels(plan.scenario, request.target_labels)
    if use:
        plan = plan_run(overlaid(given, {"scenario": use}), request.settings, opened, request.config_dir)
    spec = RunSpec.parse(plan.config)
    if plan.objection:
        raise ValueError(plan.objection)
    if request.own.features.finetune and not spec.method.backbone:
        raise ValueError(f"{spec.method.name} trains no network, so it cannot be fine-tuned")
    if not spec.assessed:
        raise ValueError("adapt always judges its model, so evidence and calibrate cannot both be false")
    if not plan.scenario.draw.is_even:
        raise ValueError("adapt uses every row; to make the target's classes uneven, use scenario=custom")
    return plan, {"Target labels": sentence} if use or plan.scenario.files.labels is None else {}
