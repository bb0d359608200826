"""Composing one cell's config, with the recipe that a user's data calls for."""

from collections.abc import Sequence

from omegaconf import DictConfig, open_dict

from shiftlab import wiring
from shiftlab.report.labels import show
from shiftlab.sweep.composer import Composer, plain, top_key


def compose_cell(composer: Composer, combination: Sequence[str]) -> DictConfig:
    """What the user typed wins over what is chosen for them."""
    about_data = [each for each in combination if top_key(each) not in ("recipe", "ablation")]
    composed = composer.compose(about_data)
    chosen = _advice(composer, composed, combination) if "source" in composed.scenario else []
    if chosen or len(about_data) < len(combination):
        composed = composer.compose([*chosen, *combination])
    if composed.encoder._target_ is not None:
        with open_dict(composed):
            composed.recipe.encoder = {**plain(composed.encoder), "_partial_": True}
    return composed


def _advice(composer: Composer, composed: DictConfig, combination: Sequence[str]) -> list[str]:
    from shiftlab.datamodules.advice import advise
    from shiftlab.datamodules.custom import CustomScenario

    config = composer.resolve(composed)
    scenario = wiring.build_scenario(config | {"scenario": wiring.with_absolute_paths(config["scenario"])})
    assert isinstance(scenario, CustomScenario)
    settings, lines = advise(scenario, plus="selector" in config["recipe"])
    typed = {each.lstrip("+~").partition("=")[0] for each in combination}
    chosen = [f"{key}={show(value)}" for key, value in settings.items() if key not in typed]
    if wiring.trains_on_source(config["method"]):
        lines.append(f"Chosen for this data: {' '.join(chosen)}")
    for line in lines:
        if line not in composer.said:
            composer.said.add(line)
            print(line, flush=True)
    return chosen
