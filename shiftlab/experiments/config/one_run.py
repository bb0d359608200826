"""Overrides on top of one run whose data is given in another way, as to `adapt` or an estimator."""

from collections.abc import Mapping, Sequence
from typing import Any

from shiftlab.conf.values import Config, top_key
from shiftlab.experiments.config.composer import Composer, literal
from shiftlab.experiments.config.layers import Composed, compose_over
from shiftlab.experiments.config.options import ONE_FOR_ALL
from shiftlab.experiments.specs.run import METHOD_FOR_MODELS
from shiftlab.experiments.specs.scenarios import Opened


def as_overrides(settings: Sequence[str] | Mapping[str, Any]) -> list[str]:
    if isinstance(settings, Mapping):
        return [f"{key}={literal(value)}" for key, value in settings.items()]
    return list(settings)


def compose_one_run(
    given: Config, settings: Sequence[str] | Mapping[str, Any], opened: Opened, config_dir: str | None
) -> tuple[Composed, list[str]]:
    """With the overrides as a shell would give them."""
    composer = Composer(config_dir)
    composer.opened = opened
    overrides = composer.parse(as_overrides(settings))
    for each in overrides:
        if (
            each.is_sweep_override()
            or top_key(each.key_or_group) in ONE_FOR_ALL
            or each.key_or_group == "scenario"
        ):
            raise ValueError(
                f"adapt makes one run in the folder that you name, so it cannot take {each.input_line}. "
                "For that, use: shiftlab scenario=custom ..."
            )
    typed = [str(each.input_line) for each in overrides]
    keys = {each.key_or_group for each in overrides}
    if "teachers" in given and keys & {"method", "teachers"}:
        raise ValueError(
            "adapt has one method for models; for others, use: shiftlab scenario=custom teachers=..."
        )
    method = [f"method={METHOD_FOR_MODELS}"] if "teachers" in given else []
    return compose_over(composer, given, ["scenario=custom", *method, *typed]), typed
