"""One cell's config: the YAML layers, then what its data calls for, then what was typed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from omegaconf import DictConfig, OmegaConf, open_dict

from shiftlab.config.composer import Composer, UnknownSettingError, plain
from shiftlab.config.scenarios import build_scenario
from shiftlab.config.specs import RunSpec
from shiftlab.config.values import Config, key_of, show


@dataclass(frozen=True)
class Composed:
    config: Config
    """Resolved."""
    unresolved: Config
    """With its `${...}` references."""
    choices: dict[str, str]
    """The file that each group took."""
    chosen: list[str]
    """The overrides that the user's data called for."""
    typed: list[str]
    """The typed overrides that took effect."""
    added: list[str]
    """Those of them that made a new key."""
    unknown: dict[str, str]
    """The others, which name no setting of this method, each with a message."""
    unused_by_data: tuple[str, ...] = ()
    """The scenario's settings for other sorts of data than the user's."""
    notes: tuple[str, ...] = ()
    """Sentences on what was found in that data."""

    @cached_property
    def spec(self) -> RunSpec:
        return RunSpec.parse(self.config)


def compose_cell(composer: Composer, combination: Sequence[str]) -> Composed:
    key = tuple(combination)
    if key not in composer.cells:
        composed = compose_values(composer, [], combination)
        if "source" in composed.config["scenario"]:
            composed = _suited_to_data(composer, composed, combination)
        composer.cells[key] = composed
    return composer.cells[key]


def compose_values(composer: Composer, chosen: list[str], typed: Sequence[str]) -> Composed:
    groups, values = composer.divide(typed)
    chosen_groups, chosen_values = composer.divide(chosen)
    config = composer.compose([*chosen_groups, *groups, *chosen_values])
    added, unknown = [], {}
    for override in values:
        is_new = override.startswith("+") and not _has(config, key_of(override))
        try:
            composer.apply(config, override)
        except UnknownSettingError as error:
            unknown[override] = str(error)
        except ValueError as error:
            raise ValueError(f"{error} (with method={config.method.name})") from error
        added += [override] * is_new
    if config.encoder._target_ is not None:
        with open_dict(config):
            config.recipe.encoder = {**plain(config.encoder), "_partial_": True}
    unresolved = {str(key): _unresolved(config, str(key)) for key in config if key != "hydra"}
    applied = [each for each in values if each not in unknown]
    choices = dict(config.hydra.runtime.choices)
    return Composed(composer.resolve(config), unresolved, choices, chosen, applied, added, unknown)


def _has(config: DictConfig, key: str) -> bool:
    return OmegaConf.select(config, key, default=..., throw_on_resolution_failure=False) is not ...


def _unresolved(config: DictConfig, key: str) -> object:
    node = config._get_node(key)
    return OmegaConf.to_container(node) if OmegaConf.is_config(node) else node._value()  # type: ignore[union-attr]


def _suited_to_data(composer: Composer, composed: Composed, combination: Sequence[str]) -> Composed:
    """What the user typed wins over what is chosen for them."""
    from shiftlab.config.choices import advise, unused_settings

    scenario, typed = build_scenario(composed.spec), set(map(key_of, combination))
    settings, notes = advise(scenario, composed)
    chosen = [f"{key}={show(value)}" for key, value in settings.items() if key_of(key) not in typed]
    suited = compose_values(composer, chosen, combination)
    return replace(suited, unused_by_data=unused_settings(scenario), notes=tuple(notes))
