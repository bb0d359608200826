"""Configs that have no file of their own: pairs of domains, recipes' exceptions, and most of budget=long."""

from functools import cache
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

from hydra.core.config_store import ConfigStore

from shiftlab.conf.values import CONF, Config, overlaid, read_conf


class Entry(NamedTuple):
    node: Config
    file: str
    """Where to look for its values."""
    package: str | None = None


def register(config_dir: str | None) -> None:
    """Puts them in Hydra's store, but for those of which there is a file."""
    roots = [CONF, *([Path(config_dir)] if config_dir else [])]
    files = {
        path.relative_to(root).as_posix().removesuffix(".yaml")
        for root in roots
        for path in root.glob("*/**/*.yaml")
    }
    # budget=long has recipes only where more time helps; elsewhere those of quick stand.
    quick = (name for name in (*files, *entries()) if name.startswith("recipe/") and name.endswith("_quick"))
    lent = {
        name.removesuffix("quick") + "long": Entry({"defaults": [Path(name).name]}, name) for name in quick
    }
    store = ConfigStore.instance()
    for name, entry in (lent | entries()).items():
        group, _, stem = name.rpartition("/")
        stored = store._open(group) or {}
        if name in files:
            stored.pop(f"{stem}.yaml", None)  # Hydra refuses a file that has a namesake in its store
        elif f"{stem}.yaml" not in stored:
            store.store(stem, entry.node, group, entry.package)


def file_of(name: str) -> str:
    return f"{entries()[name].file if name in entries() else name}.yaml"


@cache
def entries() -> dict[str, Entry]:
    found = {f"recipe/{name}": Entry(node, "exceptions") for name, node in read_conf("exceptions").items()}
    for data_set in (path.stem for path in CONF.glob("pairs/*.yaml")):
        pairs = read_conf(file := f"pairs/{data_set}")
        for (source, first), (target, second) in permutations(pairs["domains"].items(), 2):
            name = f"{data_set}_{source}_{target}"
            own = {
                "name": name,
                "source_domain": first,
                "target_domain": second,
                **pairs.get("by_target", {}).get(target, {}),
            }
            found[f"scenario/{name}"] = Entry(overlaid(pairs["config"], {"scenario": own}), file, "_global_")
    return found
