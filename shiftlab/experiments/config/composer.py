"""Hydra's composition and override grammar, with errors of one line."""

import os
import pickle
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.core.utils import JobRuntime, setup_globals
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra.types import RunMode
from hydra.version import setbase
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from shiftlab.conf.values import Config, show
from shiftlab.experiments.config.catalog import register
from shiftlab.experiments.config.loader import Loader
from shiftlab.experiments.specs.scenarios import Opened

PATH_KEYS = (
    "data_dir",
    "cache_dir",
    "output_dir",
    "repeat",
    "compare.current",
    "scenario.labels",
    "scenario.schema",
)
LIST_KEYS = (
    "teachers",
    "scenario.source",
    "scenario.target",
    "scenario.test",
    "scenario.labeled",
    "scenario.text_model",
)
NAME_KEYS = (
    "scenario.label",
    "scenario.text",
    "scenario.categorical",
    "scenario.ignore",
    "scenario.id",
    "scenario.group",
    "scenario.weight",
    "scenario.keep",
    "scenario.sheet",
    "scenario.no_label",
)
TITLE_KEYS = ("scenario.name", "method.name", "wandb.group", "wandb.project", "wandb.entity")


_package_configs: dict[tuple[Any, ...], bytes] = {}


class UnknownSettingError(ValueError):
    """An override names a key that the config lacks."""


class Composer:
    """Reading and merging YAML is slow, so each choice of files is merged once, and values go on a copy."""

    def __init__(self, config_dir: str | None = None, config_name: str | None = None) -> None:
        setbase("1.3")
        setup_globals()
        JobRuntime().set("name", "shiftlab")
        search_path = create_config_search_path("pkg://shiftlab.conf")
        self.config_dir = None if config_dir is None else str(Path(config_dir).absolute())
        if self.config_dir is not None:
            if not Path(self.config_dir).is_dir():
                raise ValueError(f"--config-dir {config_dir} is not a folder")
            search_path.prepend(
                "command-line", f"file://{self.config_dir}", SearchPathQuery(provider="schema")
            )
            allow_imports_from(self.config_dir)
        register(self.config_dir)
        self.opened: Opened = {}
        self.cells: dict[tuple[str, ...], Any] = {}
        self._merged = _package_configs if self.config_dir is None else {}
        self.config_name = config_name or "config"
        self.loader = Loader(search_path)
        self.parser = OverridesParser.create(config_loader=self.loader)

    def parse(self, overrides: Sequence[str]) -> list[Override]:
        return self._parsed([_quote_path(override) for override in overrides])

    def expand(self, overrides: Sequence[Override]) -> list[list[str]]:
        """Every combination. Of two overrides with one key, the later wins."""
        with self._one_line_errors():
            combinations = BasicSweeper.split_arguments(list(overrides), None)[0]
        if not combinations:
            empty = next(
                each for each in overrides if each.is_sweep_override() and not [*each.sweep_iterator()]
            )
            raise ValueError(f"{empty.input_line} matches nothing")
        return combinations

    def divide(self, overrides: Sequence[str]) -> tuple[list[str], list[str]]:
        """Those that choose files or steer Hydra, and those that set values."""
        files: list[str] = []
        values: list[str] = []
        for line, override in zip(overrides, self._parsed(overrides), strict=True):
            is_group = self.loader.repository.group_exists(override.key_or_group)
            chooses = override.is_hydra_override() or (is_group and not isinstance(override.value(), dict))
            (files if chooses else values).append(line)
        return files, values

    def compose(self, overrides: Sequence[str], mode: RunMode = RunMode.RUN) -> DictConfig:
        files, values = self.divide(overrides)
        load = partial(self.loader.load_configuration, self.config_name, files, mode)
        config = self._merged_once((mode, *files), load)
        for override in values:
            self.apply(config, override)
        return config

    def compose_run(self, overrides: Sequence[str]) -> tuple[DictConfig, dict[str, str]]:
        """Without Hydra's own settings, which is faster; and the file that each group took."""
        files, values = self.divide(overrides)
        config, choices = self._merged_once(
            files, partial(self.loader.load_for_a_run, self.config_name, files)
        )
        for override in values:
            self.apply(config, override)
        return config, choices

    def _merged_once(self, choices: Sequence[Any], load: Callable[[], Any]) -> Any:
        """A copy, which the caller may change."""
        key = (self.config_name, *choices)
        if key not in self._merged:
            with self._one_line_errors():
                self._merged[key] = pickle.dumps(load())
        return pickle.loads(self._merged[key])

    def apply(self, config: DictConfig, override: str) -> None:
        with self._one_line_errors():
            self.loader._apply_overrides_to_config(self._parsed([override]), config)

    def files(self, choices: Sequence[str]) -> Iterator[tuple[str, Config]]:
        """Each YAML file's name and content, in the order of merging."""
        _, repository = self.loader._parse_overrides_and_create_caching_repo(self.config_name, list(choices))
        for default in self.loader.compute_defaults_list(
            self.config_name, list(choices), RunMode.RUN
        ).defaults:
            content: Any = OmegaConf.to_container(self.loader._load_single_config(default, repository).config)
            yield str(default.config_path), content

    def resolve(self, composed: DictConfig) -> Config:
        with self._one_line_errors():
            keys = [str(key) for key in composed if key not in ("hydra", "sweep")]
            config = {key: plain(composed[key]) for key in keys}
        return config | {"config_dir": self.config_dir}

    def _parsed(self, overrides: Sequence[str]) -> list[Override]:
        with self._one_line_errors():
            return self.parser.parse_overrides(list(overrides))

    @contextmanager
    def _one_line_errors(self) -> Iterator[None]:
        try:
            yield
        except MissingConfigException as error:
            group, _, name = str(error.missing_cfg_file).rpartition("/")
            if not error.options:
                raise ValueError(str(error).splitlines()[0]) from error
            raise ValueError(f"Unknown {group} '{name}'; choose from {', '.join(error.options)}") from error
        except OverrideParseException as error:
            raise ValueError(
                f"Cannot read {error.override} as key=value; put a value with special characters in "
                "quotes that the shell keeps, as in \"key='a (b)'\""
            ) from error
        except (HydraException, OmegaConfBaseException) as error:
            raise self._explained(error) from error

    def _explained(self, error: Exception) -> ValueError:
        message = str(error).splitlines()[0]
        unknown = re.match(r"Could not override '(.+?)'\.$", message)
        parent = getattr(error.__cause__, "parent_node", None)
        if unknown and isinstance(parent, DictConfig):
            choices = ", ".join(str(key) for key in parent if not str(key).startswith("_"))
            return UnknownSettingError(f"Unknown setting '{unknown[1]}'; choose from {choices}")
        return (
            UnknownSettingError(message) if unknown or message.endswith("not exist.") else ValueError(message)
        )


def plain(node: Any) -> Any:
    return (
        OmegaConf.to_container(node, resolve=True, throw_on_missing=True)
        if OmegaConf.is_config(node)
        else node
    )


def quote(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


def uninterpolated(text: str) -> str:
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", text)


def literal(value: Any) -> str:
    """A value as an override that stands for exactly it: text is never a number, a list or a `${...}`."""
    if isinstance(value, list | tuple):
        return f"[{','.join(map(literal, value))}]"
    if isinstance(value, str | Path):
        return quote(uninterpolated(str(value)))
    return show(value.item() if hasattr(value, "item") else value)


def allow_imports_from(config_dir: str | None) -> None:
    """The Python files beside a user's configs are importable, in launcher workers too."""
    if config_dir is not None and config_dir not in sys.path:
        sys.path.append(config_dir)


def _quote_path(override: str) -> str:
    """A path or a name is taken as typed. In Hydra's own quotes, Hydra's rules hold, and so does `${...}`."""
    key, _, value = override.partition("=")
    name = key.lstrip("+")
    # These may also be swept or listed, so only a value that cannot be meant that way is quoted.
    exists = os.path.exists(os.path.expanduser(value))  # noqa: PTH110, PTH111 - these never raise
    is_text = name in PATH_KEYS or (name in LIST_KEYS and (exists or ("${" in value and "," not in value)))
    is_text |= name in NAME_KEYS and not value.startswith("[")
    is_text |= name in TITLE_KEYS and "," not in value
    if is_text and value and value != "null" and not value.startswith(("'", '"')):
        return f"{key}={literal(value)}"
    return override
