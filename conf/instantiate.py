"""From a config's node, as plain values, to the object that it names."""

import inspect
import pkgutil
from collections.abc import Mapping
from functools import partial
from typing import Any

from shiftlab.data.errors import require_choice, require_positive
from shiftlab.models.libraries import broken_library

TRUTH_WORDS = ("yes", "no", "on", "off", "y", "n")
NUMBER_TYPES = (int, float, "int", "float")


def instantiate(node: Any, **offered: Any) -> Any:
    """Builds a `_target_`, passing it those of the offered values that its signature names."""
    if isinstance(node, list):
        return [instantiate(item) for item in node]
    if not isinstance(node, dict):
        return node
    arguments = {
        key: instantiate(value) for key, value in node.items() if key not in ("_target_", "_partial_")
    }
    if "_target_" not in node:
        return arguments
    function = locate(node["_target_"])
    wanted = inspect.signature(function).parameters if arguments or offered else {}
    _require_known(node["_target_"], arguments, wanted)
    arguments |= {name: _checked(name, arguments[name], wanted[name]) for name in arguments.keys() & wanted}
    arguments |= {name: value for name, value in offered.items() if name in wanted}
    return partial(function, **arguments) if node.get("_partial_") else function(**arguments)


def locate(target: str) -> Any:
    try:
        return pkgutil.resolve_name(target)
    except Exception as error:  # importing runs the user's code
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        raise ValueError(broken_library(error) or f"{target} cannot be imported: {cause}") from error


def _require_known(
    target: str, arguments: Mapping[str, Any], wanted: Mapping[str, inspect.Parameter]
) -> None:
    takes_any = any(each.kind is each.VAR_KEYWORD for each in wanted.values())
    if not takes_any and (unknown := [name for name in arguments if name not in wanted]):
        raise ValueError(f"{target} has no setting '{unknown[0]}'; choose from {', '.join(wanted)}")


def _checked(name: str, value: Any, parameter: inspect.Parameter) -> Any:
    """Catches what Python would take in silence, such as the true string `no`, or refuse obscurely.

    Only an annotation says what a parameter takes: `padding=0` also takes 'same', and `max_depth=3` None.
    """
    kind = parameter.annotation
    if value == "None" and "str" not in str(kind):
        value = None  # YAML and Hydra know only `null`
    if kind in (bool, "bool") or (isinstance(parameter.default, bool) and str(value).lower() in TRUTH_WORDS):
        require_choice(name, value, (False, True))
    elif name == "lr" and not (value is None and parameter.default is None):
        require_positive(name, value)
    elif (
        kind in NUMBER_TYPES
        and isinstance(parameter.default, int | float)
        and not isinstance(value, int | float)
    ):
        raise ValueError(f"{name} is {value!r}; choose a number")
    return value
