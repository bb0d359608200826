"""A model's folder. docs/formats.md describes its two files."""

import hashlib
import json
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from shiftlab.data.cache import file_checksum
from shiftlab.data.quantity import Quantity
from shiftlab.data.schema import Schema
from shiftlab.data.target import Decision, Target
from shiftlab.files import read_json, write_atomically, write_json
from shiftlab.models.stored_network import StoredNetwork
from shiftlab.saved_model.migration import migrated_model
from shiftlab.saved_model.model import SavedModel

MODEL_FORMAT = 2
FAMILIARITY = "familiarity/"
STORED = [
    each.name
    for each in fields(SavedModel)
    if each.name not in ("layers", "familiarity", "label", "schema", "folder")
]


def save_model(model: SavedModel, folder: Path) -> None:
    weights = dict(model.layers.weights)
    if model.familiarity is not None:
        weights |= {FAMILIARITY + name: each for name, each in model.familiarity.weights.items()}
    write_atomically(folder / "weights.safetensors", safetensors.numpy.save(weights))
    label, values = model.label, {name: getattr(model, name) for name in STORED}
    description = {
        "format": MODEL_FORMAT,
        "class_names": model.class_names,
        "classes": model.classes,
        **values,
        "decision": asdict(model.label.decision),
        "quantity": {"level": label.level, "unit": label.unit} if isinstance(label, Quantity) else None,
        "schema": model.schema and model.schema.to_json(),
        "network": model.layers.description,
        "familiarity": model.familiarity and model.familiarity.description,
    }
    write_json(folder / "model.json", description | {"checksums": _checksums(description, folder)})


def load_model(path: str | Path, trust_code: bool = False) -> SavedModel:
    """Opens a run's model.

    Args:
        path: A run folder, or its `model` folder.
        trust_code: Lets the model import classes from outside torch and shiftlab, such as your own encoder.

    Example::

        load_model("plant_model").predict(pd.read_csv("next_week.csv"))
    """
    folder = model_folder(Path(path))
    try:
        description = read_json(folder / "model.json")
        if description["format"] not in (1, MODEL_FORMAT):
            raise ValueError(f"it has format {description['format']}; upgrade shiftlab to read it")
        checksums = description.pop("checksums", None)
        _require_unchanged(description, checksums or {}, folder)
        if description["format"] == 1:
            description = migrated_model(description, checksums is not None)
        weights = safetensors.numpy.load_file(folder / "weights.safetensors")
        familiarity = None
        if description["familiarity"] is not None:
            own = [name for name in weights if name.startswith(FAMILIARITY)]
            arrays = {name.removeprefix(FAMILIARITY): weights.pop(name) for name in own}
            familiarity = _opened(description["familiarity"], arrays, trust_code, bool(checksums))
        layers = _opened(description["network"], weights, trust_code, bool(checksums))
        label = Target(
            description["class_names"], description["classes"], Decision(**description["decision"])
        )
        if description.get("quantity"):
            label = Quantity.of([], **description["quantity"])
        schema = Schema.from_json(columns) if (columns := description.get("schema")) else None
        stored = {name: description[name] for name in STORED}
        return SavedModel(
            layers, label, **stored, familiarity=familiarity, schema=schema, folder=folder.absolute()
        )
    except (ValueError, KeyError, TypeError, RuntimeError, OSError, safetensors.SafetensorError) as error:
        raise ValueError(f"The model in {folder} cannot be opened: {error}") from error


def _opened(
    description: dict[str, Any], weights: dict[str, np.ndarray], trust_code: bool, is_checked: bool
) -> StoredNetwork:
    """Building the torch module finds code that is not trusted, and weights that do not fit."""
    layers = StoredNetwork(description, weights, trust_code)
    if not (layers.is_graph and is_checked):
        layers.module  # noqa: B018
    return layers


def _checksums(description: dict[str, Any], folder: Path) -> dict[str, str]:
    return {
        "model.json": hashlib.sha256(json.dumps(description).encode()).hexdigest(),
        "weights.safetensors": file_checksum(folder / "weights.safetensors"),
    }


def _require_unchanged(description: dict[str, Any], stored: dict[str, str], folder: Path) -> None:
    for name, checksum in _checksums(description, folder).items() if stored else ():
        if stored[name] != checksum:
            raise ValueError(
                f"{name} is damaged or was changed, since it does not match its checksum; "
                "copy the model again, or repeat the command that made it"
            )


def is_model(path: Path) -> bool:
    """Whether the folder is a model's or a run's, and so holds no data."""
    return any((path / name).is_file() for name in ("model/model.json", "model.json", "cell.json"))


def model_folder(path: Path) -> Path:
    for folder in (path / "model", path):
        if (folder / "model.json").is_file():
            return folder
    if (path / "result.json").is_file() and (path / "predictions.csv").is_file():
        raise ValueError(
            f"{path} holds no saved model: its classifier could not be stored, or was deleted. "
            "Its predictions.csv can still teach"
        )
    raise ValueError(f"{path} holds no saved model; name a finished run's folder, such as .../seed0")
