"""`explain=true`: each setting that a run reads, its value, and the layer that set it."""

from typing import NamedTuple

from shiftlab.conf.values import flatten, key_of, show
from shiftlab.experiments.config.catalog import file_of
from shiftlab.experiments.config.composer import Composer
from shiftlab.experiments.config.layers import Composed
from shiftlab.experiments.config.reach import Reach


class Setting(NamedTuple):
    key: str
    value: str
    layer: str


def explain(composer: Composer, cell: Composed, groups: list[str]) -> list[Setting]:
    """A key that only refers to another one is left out, since that one is the place to change it."""
    reach = Reach(cell)
    layers: dict[str, str] = {}
    for name, content in composer.files([*composer.divide(cell.chosen)[0], *groups]):
        layers |= {key: file_of(name) for key, _ in flatten(content)}
    typed = list(cell.typed)
    if cell.config["encoder"]["_target_"] is not None:
        typed.append("recipe.encoder=")
    for overrides, layer in ((cell.chosen, "chosen for this data"), (typed, "typed")):
        for changed in map(key_of, overrides):
            layers |= {key: layer for key in reach.written if f"{key}.".startswith(f"{changed}.")}
    settings = []
    for key, written in reach.written.items():
        refers = isinstance(written, str) and written.startswith("${")
        is_link = refers and (key.startswith("method.") or key not in reach.resolved)
        is_unset = key.startswith("trainer.") and written is None
        if key in reach and not (is_link or is_unset) and not key.endswith("_partial_"):
            layer = layers.get(key, "config.yaml") + (f", from {written[2:-1]}" if refers else "")
            settings.append(Setting(key, show(reach.resolved.get(key, written)), layer))
    return sorted(settings)
