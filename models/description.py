"""A network as plain values, so that it is saved as JSON and rebuilt without unpickling.

Layers are listed one by one. A saved model therefore outlives any change to the factory that made it.
"""

import inspect
import pkgutil
from collections.abc import Callable
from functools import partial
from typing import Any

from torch import nn

from shiftlab.models import layers
from shiftlab.models.pretrained import finetuning, split_resnet
from shiftlab.models.stored import tabular, unfamiliar, voting
from shiftlab.models.stored.onnx_layers import NODES

CONTAINERS = (nn.Sequential, layers.Ensemble, voting.Members, voting.SideBySide, voting.Gated)
OWN_LAYERS = {
    name: kind
    for module in (finetuning, layers, split_resnet, tabular, unfamiliar, voting)
    for name, kind in inspect.getmembers(module, inspect.isclass)
    if kind.__module__ == module.__name__
}
"""They are stored by these names alone, and so may move."""


def build(factory: Callable[..., nn.Module], **sizes: Any) -> nn.Module:
    """Calls the factory. A user's own module keeps a note of the call, since its layers don't describe it."""
    module = factory(**sizes)
    if not isinstance(module, CONTAINERS):
        while isinstance(factory, partial):
            sizes = factory.keywords | sizes
            factory = factory.func
        module.__dict__["built_by"] = {"class": _name(factory), "arguments": sizes}
    return module


def describe(module: nn.Module) -> dict[str, Any]:
    if "built_by" in module.__dict__:
        return dict(module.__dict__["built_by"])
    name = _name(type(module))
    if type(module) in CONTAINERS:
        return {
            "class": name,
            "layers": [[key, describe(layer)] for key, layer in module._modules.items() if layer is not None],
        }
    arguments = {}
    for key, parameter in inspect.signature(type(module).__init__).parameters.items():
        if key in ("self", "device", "dtype") or parameter.kind.name.startswith("VAR_"):
            continue
        if not hasattr(module, key):
            raise ValueError(
                f"{name} cannot be saved: keep its argument '{key}' as an attribute of that name"
            )
        value = getattr(module, key)
        arguments[key] = value is not None if key == "bias" and not isinstance(value, bool) else value
    # A newer torch may add arguments. Leaving out the defaults lets an older one open the model.
    defaults = inspect.signature(type(module).__init__).parameters
    changed = {key: value for key, value in arguments.items() if value != defaults[key].default}
    return {"class": name, "arguments": changed if name.startswith("torch.") else arguments}


def runs_as_graph(module: nn.Module) -> bool:
    """Whether it has only layers of which there are ONNX nodes."""
    return all(_name(type(each)) in NODES for each in module.modules())


def rebuild(description: dict[str, Any], trust_code: bool = False) -> nn.Module:
    name = description["class"]
    library, _, attribute = name.rpartition(".")
    known = getattr(nn, attribute, None) if library == "torch.nn" else OWN_LAYERS.get(name)
    if isinstance(known, type) and issubclass(known, nn.Module):
        factory = known
    elif trust_code:
        factory = pkgutil.resolve_name(name)
    else:
        raise ValueError(f"The model runs code from {name}. If you trust that code, set trust_code=true")
    module = factory(**description.get("arguments", {}))
    for key, layer in description.get("layers", []):
        module.add_module(key, rebuild(layer, trust_code))
    if factory is not known:  # so that it can be saved again, as a part of another model
        module.__dict__["built_by"] = description
    return module


def _name(function: Any) -> str:
    short_name = function.__name__
    if getattr(nn, short_name, None) is function:
        return f"torch.nn.{short_name}"
    if OWN_LAYERS.get(short_name) is function:
        return short_name
    return f"{function.__module__}.{function.__qualname__}"
