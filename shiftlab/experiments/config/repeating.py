"""`repeat=`: a run's config from its folder, which may come from anybody and names code to import."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

from hydra.core.override_parser.types import Override
from omegaconf import DictConfig

from shiftlab.conf.values import (
    Config,
    foreign_code,
    retargeted,
    shipped_code,
    stable_name,
    top_key,
)
from shiftlab.experiments.config.composer import allow_imports_from, plain
from shiftlab.experiments.config.options import OPTIONS
from shiftlab.experiments.report.runs import read_run
from shiftlab.experiments.runs.damage import read_config
from shiftlab.experiments.runs.folder import RunFolder
from shiftlab.experiments.runs.migration import migrated_config, with_todays_keys
from shiftlab.experiments.specs.run import WandbSpec

WANDB_VARIABLES = {
    "mode": "WANDB_MODE",
    "project": "WANDB_PROJECT",
    "entity": "WANDB_ENTITY",
    "group": "WANDB_RUN_GROUP",
    "tags": "WANDB_TAGS",
}


def repeated_config(
    folder: RunFolder, overrides: Sequence[Override], current: DictConfig, config_dir: str | None
) -> tuple[Config, Config]:
    """With the typed options of the `current` command; and the run's record."""
    if not (folder.config.is_file() and folder.cell.is_file()):
        raise ValueError(f"{folder.path} has no config.yaml; name a run's folder, such as .../seed0")
    config, recorded = read_config(folder), read_run(folder).record
    if not recorded["settings"]:
        raise ValueError(f"{folder.cell} is damaged; repeat the command that made the run")
    if config.get("from_frames"):
        raise ValueError(
            f"{folder.path} was made from data frames, which it does not keep; repeat it in Python"
        )
    if recorded.get("migrated_from"):
        config = migrated_config(config, folder.path, recorded)
    config = retargeted(with_todays_keys(config), lambda name: shipped_code().get(stable_name(name), name))
    typed = {top_key(each.key_or_group) for each in overrides} - {"seed", "hydra"}
    asked = {key: current.wandb[key] for key, name in WANDB_VARIABLES.items() if os.environ.get(name)}
    config["wandb"] = config["wandb"] | asked
    config = _trusted(config, typed, current.trust_code is True, folder.path)
    for key in typed:
        if key not in OPTIONS or key == "sweep":
            raise ValueError(
                f"repeat takes {key} from the folder; beside it choose from {', '.join(OPTIONS)}"
            )
        config[key] = plain(current[key])
    for key in ("data_dir", "cache_dir"):
        # The folder may come from another machine, and the environment speaks for this one.
        is_usable = (
            config[key] and Path(config[key]).is_dir() and not os.environ.get(f"SHIFTLAB_{key.upper()}")
        )
        config[key] = current[key] or (config[key] if is_usable else None)
    config |= {"output_dir": current.output_dir, "config_dir": config_dir or config["config_dir"]}
    config["private"] = folder.is_private
    allow_imports_from(config["config_dir"])
    return config, recorded


def _trusted(config: Config, typed: Collection[str], trust_code: bool, folder: Path) -> Config:
    """The `typed` keys will be replaced, and so do not count.

    The folder cannot vouch for itself, nor send the user's results to a server of its choice.
    """
    config = config | {"trust_code": trust_code}
    if WandbSpec.parse(config["wandb"]).mode == "online":
        config["wandb"] = config["wandb"] | {"mode": "offline"}
    if trust_code:
        return config
    if foreign := foreign_code({key: value for key, value in config.items() if key not in typed}):
        raise ValueError(
            f"Repeating {folder} runs code from {foreign[0]}. If you trust that code, add trust_code=true"
        )
    return config | {"config_dir": None, "cache_dir": None}  # a cache holds models, which name code too
