"""One cell's config: the YAML layers, then what its data calls for, then what was typed."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from omegaconf import DictConfig, OmegaConf, open_dict

from shiftlab.conf.values import Config, key_of, overlaid
from shiftlab.data.errors import as_override, require_choice, require_count
from shiftlab.data.steps import Step
from shiftlab.datamodules.own.description import cautions, what_was_read
from shiftlab.experiments.config.composer import Composer, UnknownSettingError, plain
from shiftlab.experiments.config.own_recipes import method_for, recipe_for
from shiftlab.experiments.specs.run import DEFAULT_METHOD, RunSpec
from shiftlab.experiments.specs.scenarios import own_scenario

TRAINER_ALIASES = ("accelerator", "precision", "max_epochs")
"""Settings of the Trainer that have other names here."""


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
    read: dict[str, str] = field(default_factory=dict)
    """Sentences on what was found in that data, by their headings."""
    cautions: Sequence[str] = ()

    @cached_property
    def spec(self) -> RunSpec:
        return RunSpec.parse(self.config)


def compose_cell(composer: Composer, combination: Sequence[str]) -> Composed:
    key = tuple(combination)
    if key not in composer.cells:
        composer.cells[key] = compose_over(composer, {}, combination)
    return composer.cells[key]


def compose_over(composer: Composer, given: Config, typed: Sequence[str]) -> Composed:
    """What is `typed` wins over the plain values that are `given`, and both over what is chosen."""

    def composing(chosen: list[str]) -> Composed:
        found = compose_values(composer, [each for each in chosen if key_of(each) not in keys], typed)
        return replace(found, config=overlaid(found.config, given, keys))

    keys = set(map(key_of, typed))
    composed, method = composing([]), []
    if "source" not in composed.config["scenario"]:
        chosen = _for_even_classes(composed)
        return composing(chosen) if chosen else composed
    scenario = own_scenario(composed.spec, composer.opened)
    step, said = scenario.outline, cautions(scenario)
    if "method" not in keys and composed.choices["method"] == DEFAULT_METHOD:
        method = method_for(step)
        composed = composing(method) if method else composed
    sizes = list(scenario.source_counts.values()), len(scenario.target_raw)
    suited = composing(method + suited_recipe(composed, step, *sizes))
    idle = tuple(map(as_override, scenario.idle_settings))
    return replace(suited, unused_by_data=idle, read=what_was_read(scenario), cautions=said)


def suited_recipe(composed: Composed, step: Step, source_counts: list[int], target_rows: int) -> list[str]:
    for_own = composed.unresolved["method"].get("for_own", {})
    chosen = recipe_for(step, source_counts, target_rows, composed.choices["family"] == "plus", for_own)
    return chosen + _for_even_classes(composed)


def _for_even_classes(composed: Composed) -> list[str]:
    """Pulling a target's classes towards known shares helps, but it harms a target that has other ones."""
    scenario, assumed = composed.config["scenario"], composed.config["assume"]["even_classes"]
    require_choice("assume.even_classes", assumed, (False, True))
    is_thinned = scenario["imbalance"] != 1 or scenario.get("absent_classes")
    return composed.unresolved["method"].get("for_even_classes", []) if assumed and not is_thinned else []


def compose_values(composer: Composer, chosen: list[str], typed: Sequence[str]) -> Composed:
    groups, values = composer.divide(typed)
    chosen_groups, chosen_values = composer.divide(chosen)
    config, choices = composer.compose_run([*chosen_groups, *groups, *chosen_values])
    added, unknown = [], {}
    for override in values:
        is_new = override.startswith("+") and not _has(config, key_of(override))
        try:
            composer.apply(config, override)
        except UnknownSettingError as error:
            unknown[override] = str(error)
        except ValueError as error:
            raise ValueError(f"{error} (with method={config.method.name})") from error
        if is_new:
            added.append(override)
    with open_dict(config):
        _follow_trainer_aliases(config)
    if config.encoder._target_ is not None:
        with open_dict(config):
            config.recipe.encoder = {**plain(config.encoder), "_partial_": True}
    if (member := config.method.get("member")) and config.scenario.kind not in member.kinds:
        config.method.member = None
    unresolved: Config = {str(key): _unresolved(config, str(key)) for key in config if key != "hydra"}
    applied = [each for each in values if each not in unknown]
    resolved = composer.resolve(config)
    for method in (resolved["method"], resolved["method"].get("member") or {}):
        for key in ("for_own", "for_even_classes"):
            method.pop(key, None)  # those of them that apply are in the values by now
    return Composed(resolved, unresolved, choices, chosen, applied, added, unknown)


def _follow_trainer_aliases(config: DictConfig) -> None:
    """A run is the same one, whichever of two names a setting was given by."""
    accelerator, precision, epochs = (config.trainer.pop(name, None) for name in TRAINER_ALIASES)
    if accelerator is not None:
        require_choice("trainer.accelerator", accelerator, ("auto", "cpu", "gpu", "cuda", "mps"))
        config.device = "cuda" if accelerator == "gpu" else accelerator
    if precision is not None:
        config.precision = precision
    if epochs is not None:
        require_count("trainer.max_epochs", epochs, 1)
        config.recipe.steps = epochs - 1
        if config.method.steps not in (0, epochs - 1):
            config.method.steps = epochs - 1


def _has(config: DictConfig, key: str) -> bool:
    return OmegaConf.select(config, key, default=..., throw_on_resolution_failure=False) is not ...


def _unresolved(config: DictConfig, key: str) -> object:
    node = config._get_node(key)
    return OmegaConf.to_container(node) if OmegaConf.is_config(node) else node._value()  # type: ignore[union-attr]
