"""One request, from its files to a finished run folder with a report."""

import logging
from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd

from shiftlab.adapting.choosing import choose_features, choose_target_labels
from shiftlab.adapting.destination import run_in
from shiftlab.adapting.request import Request
from shiftlab.adapting.summary import outcome_lines
from shiftlab.config.composer import Composer
from shiftlab.config.layers import compose_cell, compose_values
from shiftlab.config.scenarios import build_scenario
from shiftlab.config.typed import review
from shiftlab.config.values import key_of, top_key
from shiftlab.datamodules.checks.findings import shortlist
from shiftlab.datamodules.custom import CustomScenario
from shiftlab.datamodules.labels import class_key
from shiftlab.datamodules.recent import forget_recent
from shiftlab.files import write_atomically
from shiftlab.report.adapt_page import adapt_page
from shiftlab.runs.cell import make_cell
from shiftlab.runs.folder import RunFolder
from shiftlab.serving.wording import in_options
from shiftlab.sweep.plan import ONE_FOR_ALL, OPTIONS, unsuitable
from shiftlab.training.experiment import run_cell
from shiftlab.training.goal import Goal

SHOWN_ROWS = 10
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
    scenario = build_scenario(compose_values(composer, [], [*request.overrides(), *settings]).spec)
    assert isinstance(scenario, CustomScenario)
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
    warnings = [in_options(each) for each in (features.warning, *review([composed], [composed])) if each]
    opening = [*composed.notes, *filter(None, [labels.line]), *(f"Warning: {each}" for each in warnings)]
    cell = make_cell(composed.config, [each for each in typed if top_key(each) not in OPTIONS])

    def run(folder: RunFolder) -> None:
        def finish(result: dict[str, Any]) -> dict[str, Any]:
            predictions = pd.read_csv(
                folder.path / "predictions.csv", dtype={"prediction": str}, na_filter=False
            )
            result |= {
                "class_shares": _class_shares(scenario, predictions["prediction"], result["class_names"])
            }
            found = list(map(in_options, result["warnings"]))
            closing = [*outcome_lines(result), *shortlist(found, "the report")]
            result |= {"summary": opening + closing, "warnings": warnings + found}
            write_atomically(folder.report, adapt_page(result, _least_sure(predictions)))
            return result

        log.info("\n".join(opening))
        run_cell(cell, folder, title="Training", finish=finish)

    folder = RunFolder(out)
    if run_in(out, cell, [request.source, request.target], force, run):
        log.info("\n".join(folder.read_result()["summary"][len(opening) :]))
    else:
        log.info(
            "\n".join(
                [
                    "This run is finished already; --force repeats it.",
                    *folder.read_result().get("summary", []),
                ]
            )
        )
    return folder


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


def _class_shares(scenario: CustomScenario, predicted: pd.Series, names: list[str]) -> dict[str, list[float]]:
    labels = (name for path in scenario.source_paths for name in scenario.data.labels(path, complete=True))
    source, found = Counter[str](), predicted.value_counts(normalize=True)
    for name, count in Counter(labels).items():
        source[class_key(name)] += count
    return {
        "predicted": [float(found.get(name, 0)) for name in names],
        "source": [source[class_key(name)] / max(1, source.total()) for name in names],
    }


def _least_sure(predictions: pd.DataFrame) -> list[tuple[str, str, float]]:
    best = predictions.filter(regex="^probability_").max(axis=1).dropna().nsmallest(SHOWN_ROWS)
    rows = predictions.loc[best.index]
    return list(zip(rows["row"].astype(str), rows["prediction"], best, strict=True))
