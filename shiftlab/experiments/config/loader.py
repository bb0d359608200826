"""Hydra's loader, which would parse every YAML file anew for each run of a sweep."""

import pickle
from typing import Any

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_repository import ConfigRepository
from hydra._internal.defaults_list import create_defaults_list
from hydra.core.config_search_path import ConfigSearchPath
from hydra.plugins.config_source import ConfigResult
from omegaconf import DictConfig, OmegaConf


class Loader(ConfigLoaderImpl):
    def __init__(self, search_path: ConfigSearchPath) -> None:
        super().__init__(search_path)
        self.repository = _ParsedOnce(search_path)

    def load_for_a_run(self, name: str, choices: list[str]) -> tuple[DictConfig, dict[str, Any]]:
        """The config without Hydra's own files, which no run reads; and the file that each group took."""
        parsed, repository = self._parse_overrides_and_create_caching_repo(name, choices)
        listed = create_defaults_list(repository, name, parsed, prepend_hydra=True, skip_missing=False)
        own = [each for each in listed.defaults if not str(each.config_path).startswith("hydra/")]
        config = self._compose_config_from_defaults_list(own, repository)
        OmegaConf.set_struct(config, True)
        return config, dict(listed.overrides.known_choices)


class _ParsedOnce(ConfigRepository):
    def __init__(self, search_path: ConfigSearchPath) -> None:
        super().__init__(search_path)
        self.parsed: dict[tuple[str, ...], bytes] = {}

    def __deepcopy__(self, memo: dict[int, Any]) -> "_ParsedOnce":
        """Hydra copies it for each composition, and may give the copy other sources."""
        twin = object.__new__(_ParsedOnce)
        twin.__dict__.update(self.__dict__)
        return twin

    def load_config(self, config_path: str) -> ConfigResult | None:
        key = (config_path, *(source.full_path() for source in self.sources))
        if key not in self.parsed:
            self.parsed[key] = pickle.dumps(super().load_config(config_path))
        # Merging changes what it is given, and this is the fastest way to copy it.
        return pickle.loads(self.parsed[key])
