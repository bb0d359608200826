"""`budget=long` has recipes only where more time helps; elsewhere those of `quick` stand."""

from importlib.resources import files
from pathlib import Path

from hydra.core.config_store import ConfigStore


def lend_quick_recipes(config_dir: str | None) -> None:
    roots = [Path(str(files("shiftlab.conf"))), *([Path(config_dir)] if config_dir else [])]
    store = ConfigStore.instance()
    for quick in {path.relative_to(root) for root in roots for path in root.glob("recipe/**/*_quick.yaml")}:
        long, group = quick.with_stem(quick.stem.removesuffix("quick") + "long"), quick.parent.as_posix()
        if any((root / long).exists() for root in roots):
            # Hydra refuses a file that has a namesake in its store.
            (store._open(group) or {}).pop(long.name, None)
        else:
            store.store(long.name, {"defaults": [quick.stem]}, group)
