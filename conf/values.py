"""Plain config values, and how they are written."""

import json
import re
from collections.abc import Callable, Collection, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import yaml

Config = dict[str, Any]
CONF = Path(__file__).parent
TORCH_CLASS = r"torch\.(nn|optim)\.[A-Z]\w*"


@cache
def read_conf(name: str) -> Config:
    """One of shiftlab's own files as it stands, with no `defaults` merged in. Callers must not change it."""
    return yaml.safe_load((CONF / f"{name}.yaml").read_bytes())


def show(value: Any) -> str:
    """As it would be typed."""
    if isinstance(value, list):
        return f"[{','.join(map(show, value))}]"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def flatten(settings: Config, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Dotted keys and their values."""
    for key, value in settings.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            value = dict(enumerate(value))
        if isinstance(value, dict):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def targets(config: Any) -> Iterator[Any]:
    """Every `_target_` in it."""
    if isinstance(config, dict):
        if "_target_" in config:
            yield config["_target_"]
        config = list(config.values())
    if isinstance(config, list):
        for value in config:
            yield from targets(value)


def retargeted(config: Any, rename: Callable[[str], str]) -> Any:
    """With another `_target_` wherever it names shiftlab's own code."""
    if isinstance(config, list):
        return [retargeted(each, rename) for each in config]
    if not isinstance(config, dict):
        return config
    found = {key: retargeted(value, rename) for key, value in config.items()}
    return found | (
        {"_target_": rename(name)} if (name := str(found.get("_target_"))).startswith("shiftlab.") else {}
    )


def stable_name(target: str) -> str:
    """A class or a function keeps its name when it moves."""
    return target.rpartition(".")[2]


@cache
def shipped_code() -> dict[str, str]:
    """What shiftlab's own configs name, by stable names. Its other functions are not made for strangers."""
    texts = (path.read_text(encoding="utf-8") for path in CONF.rglob("*.yaml"))
    return {stable_name(name): name for text in texts for name in re.findall(r"_target_: *([\w.]+)", text)}


def foreign_code(config: Any) -> list[str]:
    """What it names beyond shiftlab's own configs and torch's layers and optimisers."""
    shipped = shipped_code()
    names = targets(retargeted(config, lambda name: shipped.get(stable_name(name), name)))
    return [
        str(name)
        for name in names
        if name is not None and name not in shipped.values() and not re.fullmatch(TORCH_CLASS, str(name))
    ]


def overlaid(config: Config, values: Config, spared: Collection[str] = (), prefix: str = "") -> Config:
    """The config with these values, at any depth, but for the `spared` dotted keys."""
    return config | {
        key: overlaid(config.get(key, {}), value, spared, f"{prefix}{key}.")
        if isinstance(value, dict)
        else value
        for key, value in values.items()
        if isinstance(value, dict) or f"{prefix}{key}" not in spared
    }


def key_of(override: str) -> str:
    return override.lstrip("+~").partition("=")[0]


def top_key(override: str) -> str:
    return key_of(override).replace("/", ".").partition(".")[0]


def absolute(path: Any) -> Path:
    # Not every shell expands the ~ of data_dir=~/data.
    return Path(str(path)).expanduser().absolute()
