"""The config of one run on a user's own data. Hydra is called only for an override or a network's recipe."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from shiftlab.conf.values import Config, overlaid
from shiftlab.data.steps.choosing import kind_of
from shiftlab.datamodules.own.description import cautions
from shiftlab.datamodules.own.scenario import OwnScenario
from shiftlab.experiments.specs.run import DEFAULT_METHOD, METHOD_FOR_MODELS, RunSpec, plain_method
from shiftlab.experiments.specs.scenarios import Opened, own_scenario

ALWAYS = {"evidence": True, "calibrate": True, "wandb": {"mode": "disabled"}}


@dataclass(frozen=True)
class PlannedRun:
    config: Config
    scenario: OwnScenario
    typed: list[str]
    cautions: Sequence[str]
    objection: str | None = None
    """Why the method does not suit the data."""


def plan_run(
    given: Config, settings: Sequence[str] | Mapping[str, Any], opened: Opened, config_dir: str | None = None
) -> PlannedRun:
    """`given` holds plain values, with the `scenario` among them."""
    given = overlaid(given, ALWAYS)
    method = METHOD_FOR_MODELS if "teachers" in given else DEFAULT_METHOD
    if not settings and config_dir is None:
        config = given | {"method": plain_method(method)}
        scenario = own_scenario(RunSpec.parse(config), opened)
        if method == METHOD_FOR_MODELS or kind_of(scenario.outline) == "features":
            return PlannedRun(config, scenario, [], cautions(scenario))
    from shiftlab.experiments.config.one_run import compose_one_run
    from shiftlab.experiments.config.review import review, unsuitable

    composed, typed = compose_one_run(given, settings, opened, config_dir)
    said = [*composed.cautions, *review([composed], [composed])]
    return PlannedRun(composed.config, own_scenario(composed.spec, opened), typed, said, unsuitable(composed))
