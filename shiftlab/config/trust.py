"""A run folder may come from anybody, and its config names code to import."""

import re
from collections.abc import Collection
from functools import cache
from importlib.resources import files
from pathlib import Path

from shiftlab.config.values import Config, targets

TORCH_CLASS = r"torch\.(nn|optim)\.[A-Z]\w*"


def trusted(config: Config, typed: Collection[str], trust_code: bool, folder: Path) -> Config:
    """The config of a run that is to be repeated. The `typed` keys will be replaced, and so do not count.

    The folder cannot vouch for itself, nor send the user's results to a server of its choice.
    """
    config = config | {"trust_code": trust_code}
    if config["wandb"]["mode"] == "online":
        config["wandb"] = config["wandb"] | {"mode": "offline"}
    if trust_code:
        return config
    for name in targets({key: value for key, value in config.items() if key not in typed}):
        if name is not None and not (
            isinstance(name, str) and (name in _shipped() or re.fullmatch(TORCH_CLASS, name))
        ):
            raise ValueError(
                f"Repeating {folder} runs code from {name}. If you trust that code, add trust_code=true"
            )
    return config | {"config_dir": None, "cache_dir": None}  # a cache holds models, which name code too


@cache
def _shipped() -> set[str]:
    """What shiftlab's own configs name. Its other functions are not made for a stranger's arguments."""
    texts = (path.read_text(encoding="utf-8") for path in Path(str(files("shiftlab.conf"))).rglob("*.yaml"))
    return {name for text in texts for name in re.findall(r"_target_: *([\w.]+)", text)}
