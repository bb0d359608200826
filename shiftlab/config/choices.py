"""The kind, network and schedule that suit a user's data, as config overrides."""

import math
from collections import Counter
from typing import Any

from shiftlab.config.layers import Composed
from shiftlab.datamodules.custom import CustomScenario
from shiftlab.datamodules.labels import class_key
from shiftlab.datamodules.preprocessing.columns import Columns
from shiftlab.datamodules.preprocessing.images import ImageStep, Photos, Pixels
from shiftlab.datamodules.preprocessing.matrix import Matrix
from shiftlab.datamodules.preprocessing.mixed import Mixed, parts_of
from shiftlab.datamodules.preprocessing.step import Step
from shiftlab.datamodules.preprocessing.text import Sentences, TfIdf
from shiftlab.datamodules.preprocessing.vectors import Vectors
from shiftlab.datamodules.scenario import Scenario
from shiftlab.datamodules.tables.table import listed

SMALLEST_CONVOLVED_SIDE = 16
UNEVEN = 1.5
# A table's classes overlap, so the student stays close to its teachers.
STUDENT_FOR_TABLES = {"lift": 1024, "temperature": 1, "cost": 5, "student_weight": 0.3, "labeled_share": 0.1}


def recipe_for(step: Step, source_counts: list[int], target_rows: int, composed: Composed) -> dict[str, Any]:
    """`source_counts` holds the source rows of each class, and is empty without a source."""
    step = Matrix.from_json(step.matrix) if isinstance(step, Vectors) else step
    chosen = _network(step, source_counts, target_rows, plus="selector" in composed.config["recipe"])
    is_table = _is_table(step)
    method = composed.config["method"]
    if "follow_target" in method and chosen["kind"] == "features":
        chosen |= {"recipe.follow_target": True, "recipe.balanced": False}
        # A table's source is moved instead, so the network needs no statistics of the target.
        chosen |= {"recipe.batch_norm": False} if is_table else {}
    if "prior" in method.get("system", {}):
        student = {"prior": "estimated"} | (STUDENT_FOR_TABLES if is_table else {})
        chosen |= {f"{'++' * (key == 'lift')}method.system.{key}": value for key, value in student.items()}
    return chosen


def _is_table(step: Step) -> bool:
    return isinstance(step, Columns | Mixed) or (isinstance(step, Matrix) and step.mean is not None)


def _network(step: Step, source_counts: list[int], target_rows: int, plus: bool) -> dict[str, Any]:
    """The recipes of atda_plus (`plus`) size their image network and weigh the classes by themselves."""
    source_rows = sum(source_counts)
    # Drawing classes equally would skew the predictions for a task whose classes are uneven.
    even = max(source_counts, default=0) <= UNEVEN * min(source_counts, default=0)
    chosen: dict[str, Any] = {} if plus else {"recipe.balanced": even}
    if isinstance(step, Photos):
        return {
            "kind": "photos",
            "recipe.encoder.backbone": step.backbone,
            "recipe.pretrain_iterations": _passes(2.7, source_rows, 20, 500),
            "recipe.iterations": _passes(1.2, target_rows, 8, 100),
        }
    if isinstance(step, Pixels) and plus:
        return {
            "kind": "images",
            "recipe.pretrain_iterations": _passes(4, source_rows, 100, 600),
            "recipe.iterations": _passes(0.5, max(source_rows, target_rows), 10, 50),
        }
    if isinstance(step, Pixels):
        chosen |= {"kind": "images", "recipe.steps": 20, "recipe.threshold": 0.95, "recipe.final_steps": 2}
        if min(step.shape[:2]) < SMALLEST_CONVOLVED_SIDE:
            chosen |= {
                "recipe.encoder.convolutions": [],
                "recipe.encoder.units": [128],
                "recipe.mixed_precision": False,
            }
        return chosen | {
            "recipe.target_head.dropout": 0.5,
            "recipe.pretrain_iterations": _passes(5, source_rows, 300, 1000),
            "recipe.iterations": _passes(1, target_rows, 40, 300),
        }
    counts = isinstance(step, TfIdf) or (isinstance(step, Matrix) and step.counts)
    chosen |= {"kind": "counts" if counts else "features"}
    if counts and len(source_counts) > 2:
        # The reviews' 50 sigmoid units and small steps are made for two classes.
        chosen |= {
            "recipe.encoder.units": [256],
            "recipe.encoder.activation": "relu",
            "recipe.encoder.input_dropout": 0.5,
        }
    if _is_table(step):
        chosen |= {
            "recipe.encoder.units": [128, 128],
            "recipe.encoder.unit_length": False,
            "recipe.encoder.input_dropout": 0.1,
        }
    return chosen | {
        "recipe.pretrain_iterations": _passes(3, source_rows, 100 if counts else 300, 5000),
        "recipe.iterations": _passes(0.45, target_rows, 15 if counts and not plus else 20, 500),
    }


def advise(scenario: Scenario, composed: Composed) -> tuple[dict[str, Any], list[str]]:
    """The overrides, and sentences that say what was found and chosen."""
    assert isinstance(scenario, CustomScenario)
    data, step = scenario.data, scenario.outline
    names, counts = scenario.class_names, Counter[str]()
    for path in scenario.source_paths:
        for name, count in Counter(data.labels(path, complete=True)).items():
            counts[class_key(name)] += count
    target_rows = len(data.open(scenario.target_path))
    chosen = recipe_for(step, list(counts.values()), target_rows, composed)
    source = f"{counts.total():,} source rows" if counts else "no source"
    lines = [
        f"Data: {source}, {target_rows:,} target rows, {len(names)} classes ({listed(names)})",
        f"Inputs: {step.describe()}",
    ]
    if ignored := [f"{name} ({reason})" for name, reason in scenario.left_out.items() if name]:
        lines.append(f"Columns left out: {listed(ignored)}")
    if rare := [name for name, count in counts.items() if count == 1]:
        lines.append(
            f"Warning: these classes have one source row, so they will hardly be learnt: {listed(rare)}"
        )
    return chosen, lines


def unused_settings(scenario: Scenario) -> tuple[str, ...]:
    """The scenario's settings that are for other sorts of data."""
    assert isinstance(scenario, CustomScenario)
    parts, table = parts_of(scenario.outline), scenario.data.lead.table
    applies = {
        **dict.fromkeys(
            ("text", "categorical", "ignore", "decimal", "dates", "worksheet"), table is not None
        ),
        **dict.fromkeys(("backbone", "image_size", "skip_unreadable"), isinstance(parts[-1], ImageStep)),
        "text_model": any(isinstance(part, TfIdf | Sentences) for part in parts),
    }
    return tuple(f"scenario.{key}" for key, used in applies.items() if not used)


def _passes(passes: float, rows: int, least: int, most: int) -> int:
    """Iterations of 64 rows."""
    return min(most, max(least, math.ceil(passes * rows / 64)))
