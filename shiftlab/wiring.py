"""From a resolved config, as plain values, to objects."""

import inspect
from functools import partial
from pathlib import Path
from typing import Any

import hydra.utils
from hydra.errors import InstantiationException
from platformdirs import user_cache_path

from shiftlab.datamodules.ranges import require_choice, require_positive
from shiftlab.datamodules.scenario import Scenario
from shiftlab.datamodules.store import Store

Config = dict[str, Any]
PATH_SETTINGS = ("source", "target", "test", "labeled")


def instantiate(node: Any, **offered: Any) -> Any:
    """Builds a `_target_`, passing it those of the offered values that its signature names.

    Hydra resolves each name. The arguments stay out of its hands: it would copy them, and wrap their errors.
    """
    if isinstance(node, list):
        return [instantiate(item) for item in node]
    if not isinstance(node, dict):
        return node
    arguments = {
        key: instantiate(value) for key, value in node.items() if key not in ("_target_", "_partial_")
    }
    if "_target_" not in node:
        return arguments
    try:
        function = hydra.utils.instantiate({"_target_": node["_target_"], "_partial_": True})
    except InstantiationException as error:
        cause = str(error.__cause__ or error).replace("\n", " ")
        raise ValueError(f"{node['_target_']} cannot be imported: {cause}") from error
    wanted = inspect.signature(function).parameters if arguments or offered else {}
    for name in arguments.keys() & wanted.keys():
        _check_like_default(name, arguments[name], wanted[name])
    arguments |= {name: value for name, value in offered.items() if name in wanted}
    return partial(function, **arguments) if node.get("_partial_") else function(**arguments)


def _check_like_default(name: str, value: Any, parameter: inspect.Parameter) -> None:
    """Catches what Python would take in silence, such as the true string `no`, or refuse obscurely."""
    if parameter.annotation is bool or isinstance(parameter.default, bool):
        require_choice(name, value, (False, True))
    elif name == "lr":
        require_positive(name, value)
    elif isinstance(parameter.default, int | float) and not isinstance(value, int | float):
        raise ValueError(f"{name} is {value!r}; choose a number")


def build_store(config: Config) -> Store:
    cache_dir = absolute(config["cache_dir"] or user_cache_path("shiftlab"))
    return Store(absolute(config["data_dir"] or cache_dir / "data"), cache_dir)


def absolute(path: Any) -> Path:
    # Not every shell expands the ~ of data_dir=~/data.
    return Path(str(path)).expanduser().absolute()


def is_custom(config: Config) -> bool:
    """Its data is named by paths, where a built-in scenario's is named by `sources` and `target` domains."""
    return "source" in config["scenario"]


def with_absolute_paths(scenario: Config) -> Config:
    def resolved(key: str, value: Any) -> Any:
        if isinstance(value, list):
            return [resolved(key, each) for each in value]
        return value if value is None or (key, value) == ("test", "target") else str(absolute(value))

    return scenario | {key: resolved(key, scenario[key]) for key in PATH_SETTINGS}


def build_scenario(config: Config) -> Scenario:
    method = config["method"]
    return instantiate(
        config["scenario"],
        opens_source=opens_source(config),
        sees_target=pools(method) != {"source"},
        teacher_classes=partial(_teacher_classes, config),
    )


def opens_source(config: Config) -> bool:
    return trains_on_source(config["method"]) or "sources" in teachers(config)


def _teacher_classes(config: Config) -> list[str]:
    from shiftlab.datamodules.readers.scores import scored_classes
    from shiftlab.saved_model import load_model

    for path in (absolute(entry) for entry in teachers(config) if entry != "sources"):
        return load_model(path, config["trust_code"]).class_names if path.is_dir() else scored_classes(path)
    return []


def pools(method: Config) -> set[str]:
    layouts = (method["datamodule"].get(key) or {} for key in ("pretrain_batches", "batches"))
    return {pool for layout in layouts for part in layout.values() for pool in part["pools"]}


def trains_on_source(method: Config) -> bool:
    """A DataModule of the user's own may have no `batches`; it is then given the source."""
    return "source" in pools(method) or "batches" not in method["datamodule"]


def teachers(config: Config) -> list[str]:
    if not config["method"]["teacher"]:
        return []
    listed = config["teachers"] if isinstance(config["teachers"], list) else [config["teachers"]]
    return [str(entry) for entry in listed if entry is not None]
