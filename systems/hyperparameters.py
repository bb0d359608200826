"""A constructor's arguments as plain values and back, so that a checkpoint opens under `weights_only`.

The plain form is that of the configs: a `_target_` names a class or a function, beside its arguments.
"""

import inspect
import json
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from torch import nn

from shiftlab.conf.instantiate import instantiate
from shiftlab.conf.values import foreign_code
from shiftlab.models.description import describe, rebuild

NETWORK = "_network_"


def named_arguments(kind: type, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a call of the constructor, with its defaults."""
    call = inspect.signature(kind.__init__).bind(None, *arguments, **keywords)  # type: ignore[misc]
    call.apply_defaults()
    _, *parameters = call.signature.parameters.values()
    named = [each.name for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    return {name: call.arguments[name] for name in named} | dict(keywords)


def plain_arguments(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """One with no plain form, such as a lambda, becomes {"_given_": its type} and must be given again."""
    found = {}
    for name, value in arguments.items():
        try:
            found[name] = json.loads(json.dumps(_plain(value)))
        except (TypeError, ValueError, AttributeError, RuntimeError):
            found[name] = {"_given_": type(value).__name__}
    return found


def revived_arguments(arguments: Mapping[str, Any], trust_code: bool) -> dict[str, Any]:
    found = {}
    for name, value in arguments.items():
        if isinstance(value, dict) and "_given_" in value:
            raise ValueError(f"A checkpoint cannot hold this {value['_given_']}; pass it again as `{name}`")
        try:
            if not trust_code and (foreign := foreign_code(value)):
                raise ValueError(f"It runs code from {foreign[0]}")
            found[name] = _revived(value, trust_code)
        except ValueError as error:
            reason = str(error).partition(". If you trust")[0]
            raise ValueError(
                f"`{name}` cannot be rebuilt from the checkpoint: {reason}. "
                f"Pass it again as `{name}`, or pass trust_code=True"
            ) from error
    return found


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, nn.Module):
        return {NETWORK: describe(value)}
    if isinstance(value, partial) and not value.args:
        return _plain(value.func) | _plain(value.keywords)
    if inspect.isclass(value) or inspect.isfunction(value):
        return {"_target_": _name(value), "_partial_": True}
    # Any other object must keep each argument of its constructor as an attribute.
    names = inspect.signature(type(value)).parameters
    return {"_target_": _name(type(value))} | {name: _plain(getattr(value, name)) for name in names}


def _name(function: Any) -> str:
    if "<" in function.__qualname__:
        raise ValueError("It cannot be imported")
    library = ".".join(function.__module__.split(".")[:2])
    module = library if library in ("torch.nn", "torch.optim") else function.__module__
    return f"{module}.{function.__qualname__}"


def _revived(value: Any, trust_code: bool) -> Any:
    if isinstance(value, list):
        return [_revived(each, trust_code) for each in value]
    if isinstance(value, dict) and NETWORK in value:
        return rebuild(value[NETWORK], trust_code)
    return instantiate(value)
