"""Plain config values, and how they are written."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Config = dict[str, Any]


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


def key_of(override: str) -> str:
    return override.lstrip("+~").partition("=")[0]


def top_key(override: str) -> str:
    return key_of(override).replace("/", ".").partition(".")[0]


def absolute(path: Any) -> Path:
    # Not every shell expands the ~ of data_dir=~/data.
    return Path(str(path)).expanduser().absolute()
