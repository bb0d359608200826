"""A trained model as versioned JSON plus safetensors. Nothing is unpickled, and Lightning is not needed."""

import hashlib
import json
from dataclasses import dataclass, fields
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import nn

from shiftlab.datamodules.preprocessing.images import ImageStep, Pixels
from shiftlab.datamodules.preprocessing.matrix import Matrix
from shiftlab.datamodules.preprocessing.mixed import parts_of
from shiftlab.datamodules.preprocessing.step import Embed, Step
from shiftlab.datamodules.preprocessing.stored import read_step
from shiftlab.datamodules.preprocessing.text import Sentences
from shiftlab.datamodules.raw import Raw
from shiftlab.datamodules.store import file_checksum
from shiftlab.files import read_json, write_atomically, write_json
from shiftlab.models import inference
from shiftlab.models.description import describe, rebuild
from shiftlab.models.devices import reading_device
from shiftlab.models.pretrained import embed

FORMAT = 1


@dataclass(frozen=True)
class SavedModel:
    """A trained classifier with its preprocessing. `load_model` opens one."""

    network: nn.Module
    class_names: list[str]
    input_shape: list[int]
    """(H, W, C) for uint8 images, or (D,) for rows of numbers."""
    preprocessing: list[dict[str, Any]]
    """The steps that turn a raw input into such a row."""
    outputs: str
    """`logits`, whose softmax is a probability, or `scores`, which only rank the classes."""
    id_column: str | None = None
    """A column that predictions carry along, if the inputs have it."""
    reading: dict[str, Any] | None = None
    """How its files were read, where that is not the default."""
    seen: list[dict[str, Any]] | None = None
    """A summary of each column, for each domain that it was trained on."""
    own_framing: bool = True
    """Whether a backbone's images are framed as its makers did. Release 0.2 always took a central square."""

    def scores(self, inputs: Any) -> np.ndarray:
        """(rows, classes), for a NumPy or SciPy array of rows."""
        images = len(self.input_shape) == 3
        if list(inputs.shape[1:]) != self.input_shape or (images and inputs.dtype != np.uint8):
            raise ValueError(
                f"The model takes {'uint8 images' if images else 'rows'} of shape {tuple(self.input_shape)}, "
                f"not {inputs.dtype} of shape {tuple(inputs.shape[1:])}"
            )
        if not inputs.shape[0]:
            return np.zeros((0, len(self.class_names)), np.float32)
        scores = inference.scores(
            self.network,
            inputs if images or inputs.dtype == np.float32 else inputs.astype(np.float32),
            reading_device() if images else "cpu",
        ).numpy()
        if len(bad := np.flatnonzero(~np.isfinite(scores).all(1))):
            raise ValueError(f"Row {bad[0] + 1} gives NaN or infinite scores; check it for such values")
        return scores

    @cached_property
    def step(self) -> Step:
        """A built-in scenario's model may list no step; its inputs then only need to be in shape."""
        if self.preprocessing:
            return read_step(self.preprocessing[0])
        return Pixels(self.input_shape) if len(self.input_shape) == 3 else Matrix(self.input_shape[0])

    @property
    def reads_on_device(self) -> bool:
        """Whether it has a network that is worth a GPU's start-up."""
        return any(isinstance(part, ImageStep | Sentences) for part in parts_of(self.step))

    @property
    def embed(self) -> Embed:
        return partial(embed, plain_framing=not self.own_framing)

    def score_raw(self, raw: Raw) -> np.ndarray:
        return self.scores(self.step.apply(raw, self.embed))

    def predict(self, inputs: Any) -> list[str]:
        """The class name of each row of a NumPy or SciPy array."""
        return [self.class_names[index] for index in self.scores(inputs).argmax(1)]

    def save(self, folder: Path) -> None:
        weights = {
            name: tensor.detach().cpu().clone(memory_format=torch.contiguous_format)
            for name, tensor in self.network.state_dict().items()
        }
        write_atomically(folder / "weights.safetensors", safetensors.torch.save(weights))
        values = {each.name: getattr(self, each.name) for each in fields(self) if each.name != "network"}
        description = {name: value for name, value in values.items() if value is not None}
        description = {"format": FORMAT, **description, "network": describe(self.network)}
        write_json(folder / "model.json", description | {"checksums": _checksums(description, folder)})


def load_model(path: str | Path, trust_code: bool = False) -> SavedModel:
    """Opens a run's model.

    Args:
        path: A run folder, or its `model` folder.
        trust_code: Lets the model import classes from outside torch and shiftlab, such as your own encoder.

    Example::

        model = load_model("outputs/printed_handwritten/atda/0123456789ab/seed0")
        model.predict(np.zeros((1, *model.input_shape), np.uint8))
    """
    folder = model_folder(Path(path))
    try:
        description = read_json(folder / "model.json")
        if description["format"] != FORMAT:
            raise ValueError(f"it has format {description['format']}; upgrade shiftlab to read it")
        _require_unchanged(description, folder)
        with torch.random.fork_rng(devices=[]):
            network = rebuild(description["network"], trust_code)
        network.load_state_dict(safetensors.torch.load_file(folder / "weights.safetensors"))
        required = {
            name: description[name] for name in ("class_names", "input_shape", "preprocessing", "outputs")
        }
        optional = {name: description.get(name) for name in ("id_column", "reading", "seen")}
        own_framing = description.get("own_framing", False)
        return SavedModel(network.eval(), **required, **optional, own_framing=own_framing)
    except (ValueError, KeyError, TypeError, RuntimeError, OSError, safetensors.SafetensorError) as error:
        raise ValueError(f"The model in {folder} cannot be opened: {error}") from error


def _checksums(description: dict[str, Any], folder: Path) -> dict[str, str]:
    return {
        "model.json": hashlib.sha256(json.dumps(description).encode()).hexdigest(),
        "weights.safetensors": file_checksum(folder / "weights.safetensors"),
    }


def _require_unchanged(description: dict[str, Any], folder: Path) -> None:
    """Models up to release 0.3 have no checksums."""
    if (stored := description.pop("checksums", None)) is not None:
        for name, checksum in _checksums(description, folder).items():
            if stored[name] != checksum:
                raise ValueError(
                    f"{name} is damaged or was changed, since it does not match its checksum; "
                    "copy the model again, or repeat the command that made it"
                )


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
