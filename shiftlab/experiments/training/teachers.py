"""GDSDA's teachers: trained on each source and cached, or brought as a run folder or a file of scores."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock
from torch import Tensor, nn

from shiftlab.conf.values import Config, targets
from shiftlab.data.cache import digest
from shiftlab.data.formats.scores import read_scores
from shiftlab.data.images.decoding import conform
from shiftlab.data.labels import class_key
from shiftlab.data.raw import Raw
from shiftlab.data.rows import Rows, with_scores
from shiftlab.data.target import Target
from shiftlab.datamodules.domain import Domain
from shiftlab.datamodules.own.scenario import OwnScenario
from shiftlab.datamodules.scenario import Scenario
from shiftlab.datamodules.splitting.split import Split, TrainingData
from shiftlab.datamodules.store import Store
from shiftlab.experiments.runs.fingerprint import fingerprint
from shiftlab.experiments.runs.hardware import using_threads
from shiftlab.experiments.specs.run import MethodSpec, RunSpec
from shiftlab.experiments.training.learner import Task, build_learner
from shiftlab.files import remove_partial_files
from shiftlab.models.layers import SelectClasses
from shiftlab.models.predictor import NetworkPredictor
from shiftlab.saved_model import SavedModel, load_model, save_model


@dataclass(frozen=True)
class Teacher:
    name: str
    target_scores: Tensor
    """Logits for every row of the target's file."""
    test_scores: Tensor | None
    network: nn.Module | None
    """None unless it takes the scenario's rows as they are."""
    takes_scores: bool = False
    """Its network also needs those of the score files, at the end of each row."""
    label: Target | None = None
    """If it is one of shiftlab's models."""

    @property
    def title(self) -> str:
        """Without the folders above it, since a model may go to other people."""
        return Path(self.name).name


def load_teachers(spec: RunSpec, scenario: Scenario, split: Split) -> list[Teacher]:
    files = {
        at: _from_scores(each, spec, scenario, split)
        for at, each in enumerate(spec.teachers)
        if isinstance(each, Raw) or not (each == "sources" or Path(each).is_dir())
    }
    teachers = []
    for at, entry in enumerate(spec.teachers):
        if entry == "sources":
            if not scenario.sources or spec.method.teacher is None:
                raise ValueError(
                    f"{scenario.name} has no source to train a teacher on; "
                    "set teachers to run folders or score files"
                )
            nodes = spec.scenario.get("sources") or [{}] * len(scenario.sources)
            for source, node in zip(scenario.sources, nodes, strict=True):
                model = source_teacher(spec.method.teacher, scenario, source, node, spec.store)
                teachers.append(_from_model(source.name, model, scenario, split))
        elif at in files:
            teachers.append(files[at])
        else:
            model = load_model(str(entry), spec.trust_code)
            if model.teachers:
                _require_feeding(str(entry), model, spec, len(files))
            teachers.append(_from_model(str(entry), model, scenario, split, list(files.values())))
    return teachers


def _from_scores(entry: str | Raw, spec: RunSpec, scenario: Scenario, split: Split) -> Teacher:
    origin = entry if isinstance(entry, Raw) else Path(entry)
    data, is_kept = scenario.scored_data(spec.goal.positive), spec.method.keeps_teachers
    scores = torch.from_numpy(
        read_scores(origin, scenario.class_names, split.target_file, data, row_by_row=is_kept)
    )
    return Teacher(
        str(entry), scores, scores[split.test_positions] if split.test_in_target_file else None, None
    )


def _require_feeding(name: str, model: SavedModel, spec: RunSpec, files: int) -> None:
    if not spec.method.keeps_teachers or len(spec.teachers) > files + 1:
        raise ValueError(f"{name} predicts from another model's scores; teach with its predictions instead")
    model.require_scores(files)


def stack_scores(teachers: Sequence[Teacher], positions: np.ndarray) -> np.ndarray | None:
    return (
        torch.stack([teacher.target_scores[positions] for teacher in teachers], 1).numpy()
        if teachers
        else None
    )


def source_teacher(
    method: MethodSpec, scenario: Scenario, source: Domain, node: Config, store: Store
) -> SavedModel:
    """One seed, one thread and the CPU, so that the weights do not depend on which run came first."""
    recipe = method.node
    code = fingerprint([__name__, *targets([recipe, method.learner, node])])
    inputs: list[object] = [node, source.checksums(store), source.preprocessing(), scenario.image_shape]
    if isinstance(scenario, OwnScenario):
        inputs += [asdict(scenario.data.reading)]
    key = digest([recipe, *inputs, scenario.class_names, code, torch.__version__])
    folder = store.cache_dir / "teachers" / key
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if (folder / "model.json").is_file():
            try:
                return load_model(folder, trust_code=True)
            except ValueError:
                logging.getLogger(__name__).warning(
                    f"Note: the teacher in {folder} was damaged, and is trained again."
                )
        remove_partial_files(folder)
        rows = scenario.source_rows(source, store)
        data = TrainingData(rows, rows.take(np.arange(0)), described=scenario.blocks(rows))
        with using_threads(1):
            taught = build_learner(method).fit(data, Task(scenario.label, recipe["seed"])).predictor
        if not isinstance(taught, NetworkPredictor):
            raise ValueError(
                "This teacher cannot be stored; run it as a method, and teach with its predictions.csv"
            )
        steps = source.preprocessing()
        save_model(SavedModel(taught.stored, scenario.label, data.input_shape, steps, taught.outputs), folder)
        return load_model(folder, trust_code=True)


def _from_model(
    name: str, model: SavedModel, scenario: Scenario, split: Split, files: Sequence[Teacher] = ()
) -> Teacher:
    known = [class_key(each) for each in model.class_names]
    if set(known) != set(map(class_key, scenario.class_names)):
        raise ValueError(
            f"The teacher {name} has the classes {', '.join(model.class_names)}, "
            f"but the target has {', '.join(scenario.class_names)}"
        )
    order = [known.index(class_key(each)) for each in scenario.class_names] or list(range(model.label.count))
    same_steps = model.preprocessing == scenario.target.preprocessing()

    if model.teachers:
        if not same_steps or not split.test_in_target_file:
            raise ValueError(
                f"{name} predicts from another model's scores; teach with its predictions instead"
            )
        rows = with_scores(split.target_file.inputs, [each.target_scores.numpy() for each in files])
        found = torch.from_numpy(model.row_scores(rows))
        return Teacher(name, found, found[split.test_positions], model.network, True, model.label)

    def scores(rows: Rows, role: str) -> Tensor:
        if isinstance(scenario, OwnScenario) and not same_steps:
            return torch.from_numpy(
                np.concatenate([model.row_scores(model.step.apply(raw)) for raw in scenario.raw(role)])
            )[:, order]
        if rows.inputs.ndim == 4 and len(model.input_shape) == 3:
            return torch.from_numpy(model.row_scores(conform(rows.inputs, model.input_shape)))[:, order]
        if not same_steps:
            raise ValueError("It was trained on inputs that are prepared in another way")
        return torch.from_numpy(model.row_scores(rows.inputs))[:, order]

    try:
        target = scores(split.target_file, "target")
        test = target[split.test_positions] if split.test_in_target_file else scores(split.truth.test, "test")
    except ValueError as error:
        raise ValueError(f"The teacher {name} cannot score the target. {error}") from error
    fits = same_steps and model.input_shape == list(split.target_file.inputs.shape[1:])
    return Teacher(
        name,
        target,
        test,
        nn.Sequential(model.network, SelectClasses(order)) if fits else None,
        label=model.label,
    )
