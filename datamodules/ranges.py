"""Checks of settings, each with one line that names the choices."""

import math
from collections.abc import Collection
from typing import Any


def require_count(name: str, value: Any, least: int = 0) -> None:
    if isinstance(value, bool) or not isinstance(value, int) or value < least:
        raise ValueError(f"{name} is {value!r}; choose a whole number from {least} up")


def require_number(name: str, value: Any, least: float = 0, most: float = math.inf) -> None:
    if not _is_number(value) or not least <= value <= most:
        end = "up" if most == math.inf else f"to {most}"
        raise ValueError(f"{name} is {value!r}; choose a number from {least} {end}")


def require_positive(name: str, value: Any) -> None:
    if not _is_number(value) or value <= 0:
        raise ValueError(f"{name} is {value!r}; choose a number above 0")


def require_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    if value not in list(choices):
        listed = ", ".join(
            str(choice).lower() if isinstance(choice, bool) else str(choice) for choice in choices
        )
        raise ValueError(f"Unknown {name} '{value}'; choose from {listed}")


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)
