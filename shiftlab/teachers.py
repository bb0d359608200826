"""GDSDA's teachers: trained on each source and cached, or brought as a run folder or a file of scores."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock
from torch import Tensor, nn

from shiftlab import wiring
from shiftlab.datamodules.domain import Domain
from shiftlab.datamodules.images import conform
from shiftlab.datamodules.readers.scores import read_scores
from shiftlab.datamodules.rows import Inputs
from shiftlab.datamodules.scenario import Scenario
from shiftlab.datamodules.split import Split, TrainingData
from shiftlab.datamodules.store import Store, digest
from shiftlab.fingerprint import fingerprint, targets
from shiftlab.fitting import fit
from shiftlab.hardware import using_threads
from shiftlab.models.layers import SelectClasses
from shiftlab.saved_model import SavedModel, load_model
from shiftlab.wiring import Config


@dataclass(frozen=True)
class Teacher:
    name: str
    target_scores: Tensor
    """Logits for every row of the target's file."""
    test_scores: Tensor | None
    network: nn.Module | None
    """None unless it takes the scenario's rows as they are."""


def load_teachers(config: Config, scenario: Scenario, split: Split, store: Store) -> list[Teacher]:
    teachers = []
    for entry in wiring.teachers(config):
        path = Path(entry)
        if entry == "sources":
            if not scenario.sources:
                raise ValueError(f"{scenario.name} has no source; set teachers to run folders or score files")
            for source, node in zip(scenario.sources, config["scenario"]["sources"], strict=True):
                model = source_teacher(config["method"]["teacher"], scenario, source, node, store)
                teachers.append(_from_model(source.name, model, scenario, split))
        elif path.is_dir():
            teachers.append(_from_model(entry, load_model(path, config["trust_code"]), scenario, split))
        else:
            scores = torch.from_numpy(read_scores(path, scenario.class_names, split.target_file))
            test_scores = scores[split.test_positions] if split.test_in_target_file else None
            teachers.append(Teacher(entry, scores, test_scores, None))
    return teachers


def stack_scores(teachers: list[Teacher], positions: np.ndarray) -> np.ndarray | None:
    return (
        torch.stack([teacher.target_scores[positions] for teacher in teachers], 1).numpy()
        if teachers
        else None
    )


def source_teacher(
    recipe: Config, scenario: Scenario, source: Domain, node: Config, store: Store
) -> SavedModel:
    """One seed, one thread and the CPU, so that the weights do not depend on which run came first."""
    code = fingerprint(["shiftlab.teachers", *targets([recipe, node])])
    key = digest([recipe, node, source.checksums(store), scenario.image_shape, code, torch.__version__])
    folder = store.cache_dir / "teachers" / key
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if not (folder / "model.json").is_file():
            rows = scenario.source_rows(source, store)
            shape = list(rows.inputs.shape[1:])
            with using_threads(1):
                torch.manual_seed(recipe["seed"])
                system = wiring.instantiate(
                    recipe["system"], input_shape=shape, class_count=len(scenario.class_names)
                )
                data = TrainingData(rows, rows.take(np.arange(0)))
                fit(
                    system,
                    wiring.instantiate(recipe["datamodule"], data=data, seed=recipe["seed"]),
                    [],
                    0,
                    recipe["seed"],
                )
            SavedModel(
                system.predictor(), scenario.class_names, shape, source.preprocessing(), "logits"
            ).save(folder)
    return load_model(folder, trust_code=True)


def _from_model(name: str, model: SavedModel, scenario: Scenario, split: Split) -> Teacher:
    if set(model.class_names) != set(scenario.class_names):
        raise ValueError(
            f"The teacher {name} has the classes {', '.join(model.class_names)}, "
            f"but the target has {', '.join(scenario.class_names)}"
        )
    if model.preprocessing != scenario.target.preprocessing():
        raise ValueError(
            f"The teacher {name} was trained after the steps {model.preprocessing}, "
            f"but the target's are {scenario.target.preprocessing()}"
        )
    order = [model.class_names.index(class_name) for class_name in scenario.class_names]

    def scores(inputs: Inputs) -> Tensor:
        if inputs.ndim == 4 and len(model.input_shape) == 3:
            inputs = conform(inputs, model.input_shape)
        try:
            return torch.from_numpy(model.scores(inputs))[:, order]
        except ValueError as error:
            raise ValueError(f"The teacher {name} cannot score the target. {error}") from error

    fits = model.input_shape == list(split.target_file.inputs.shape[1:])
    network = nn.Sequential(model.network, SelectClasses(order)) if fits else None
    return Teacher(name, scores(split.target_file.inputs), scores(split.truth.test.inputs), network)
