"""One request, from its files to a finished run folder with a report."""

import logging
from dataclasses import replace
from functools import partial
from pathlib import Path

from shiftlab.adapting.choosing import choose_features, choose_target_labels, require_pretrained_models
from shiftlab.adapting.current import read_current
from shiftlab.adapting.destination import run_in
from shiftlab.adapting.finishing import Finisher
from shiftlab.adapting.request import Request
from shiftlab.adapting.summary import sheet_lines
from shiftlab.config.composer import Composer
from shiftlab.config.layers import Composed, compose_cell, compose_values
from shiftlab.config.scenarios import build_scenario
from shiftlab.config.typed import review
from shiftlab.config.values import absolute, key_of, top_key
from shiftlab.datamodules.custom import CustomScenario
from shiftlab.datamodules.recent import forget_recent
from shiftlab.report.adapt_page import template_checksum
from shiftlab.runs.cell import make_cell
from shiftlab.runs.fingerprint import fingerprint
from shiftlab.runs.folder import RunFolder
from shiftlab.runs.hardware import device_line
from shiftlab.serving.wording import in_options
from shiftlab.sweep.plan import ONE_FOR_ALL, OPTIONS, unsuitable
from shiftlab.training.experiment import run_cell
from shiftlab.training.goal import Goal

log = logging.getLogger(__name__)


def run_request(request: Request, out: Path, force: bool, config_dir: str | None = None) -> RunFolder:
    """Logs what it read as soon as it knows, and what it found at the end."""
    try:
        return _run(request, out, force, Composer(config_dir))
    except ValueError as error:
        error.args = (in_options(str(error)),)
        raise
    finally:
        forget_recent()


def _run(request: Request, out: Path, force: bool, composer: Composer) -> RunFolder:
    settings = _single_run(composer, request)
    scenario = _scenario(compose_values(composer, [], [*request.overrides(), *settings]))
    labels, features = (
        choose_target_labels(scenario, request.target_labels),
        choose_features(scenario, request),
    )
    typed = [*request.overrides(), *labels.overrides, *features.overrides, *settings]
    typed = list({key_of(each): each for each in typed}.values())
    composed = compose_cell(composer, typed)
    if reason := unsuitable(composed):
        raise ValueError(reason)
    Goal.of(composed.spec.goal, scenario.class_names)  # a mistyped class should not wait for the features
    if not composed.spec.opens_source:
        raise ValueError(
            "adapt judges a model by the source, which this method never opens; use scenario=custom"
        )
    if request.finetune and not composed.spec.method.backbone:
        raise ValueError(f"{composed.spec.method.name} trains no network, so it cannot be fine-tuned")
    if not composed.spec.assessed:
        raise ValueError("adapt always judges its model, so calibrate=false needs evidence=true beside it")
    scenario = _scenario(composed)
    if not scenario.draw.is_even:
        raise ValueError("adapt uses every row; to make the target's classes uneven, use scenario=custom")
    warnings = [in_options(each) for each in (features.warning, *review([composed], [composed])) if each]
    told = sheet_lines(scenario.sheet)
    said = [] if told and not labels.overrides else [labels.line]
    opening = [*composed.notes, *filter(None, said), *told, *(f"Warning: {each}" for each in warnings)]
    current = None if request.current is None else read_current(absolute(request.current), scenario)
    finisher = Finisher(request, scenario, request.command(out, composer.config_dir), opening, current)
    cell = make_cell(composed.config, [each for each in typed if top_key(each) not in OPTIONS])
    cell = replace(cell, code=cell.code | fingerprint([__name__]) | {"report.html": template_checksum()})

    def run(folder: RunFolder) -> None:
        require_pretrained_models(scenario)
        log.info("\n".join([*opening, device_line(cell.spec.device, [cell.spec.method])]))
        run_cell(cell, folder, title="Training", finish=partial(finisher.finish, folder))

    folder = RunFolder(out)
    further = (scenario.test_path, scenario.labeled_path, request.current, *cell.spec.teachers)
    inputs = [*scenario.source_paths, scenario.target_path, *(absolute(each) for each in further if each)]
    if run_in(out, cell, inputs, finisher.asked, force, run):
        log.info("\n".join(folder.read_result()["summary"][len(opening) :]))
    else:
        summary = folder.read_result().get("summary", [])
        log.info("\n".join(["This run is finished already; --force repeats it.", *summary]))
    return folder


def _scenario(composed: Composed) -> CustomScenario:
    scenario = build_scenario(composed.spec)
    assert isinstance(scenario, CustomScenario)
    return scenario


def _single_run(composer: Composer, request: Request) -> list[str]:
    overrides = composer.parse(request.settings)
    for each in overrides:
        if (
            each.is_sweep_override()
            or top_key(each.key_or_group) in ONE_FOR_ALL
            or each.key_or_group == "scenario"
        ):
            raise ValueError(
                f"adapt makes one run in the folder that you name, so it cannot take {each.input_line}. "
                "For that, use: shiftlab scenario=custom method=committee ..."
            )
    return [str(each.input_line) for each in overrides]
