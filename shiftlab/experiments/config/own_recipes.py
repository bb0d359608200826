"""The method, kind, network and schedule that suit a user's data, as config overrides."""

import math
from typing import Any

from shiftlab.conf.values import Config, key_of, show
from shiftlab.data.steps import Step
from shiftlab.data.steps.choosing import kind_of
from shiftlab.data.steps.columns import Columns
from shiftlab.data.steps.images import Photos, Pixels
from shiftlab.data.steps.matrix import Matrix, Vectors
from shiftlab.data.steps.mixed import Mixed

SMALLEST_CONVOLVED_SIDE = 16
UNEVEN = 1.5


def method_for(step: Step) -> list[str]:
    """In place of the committee, which for images alone would be this one member."""
    if isinstance(step, Photos):
        return ["method=atda_plus", "+method.committee_first=true"]
    return ["method=atda_plus"] if isinstance(step, Pixels) else []


def recipe_for(
    step: Step, source_counts: list[int], target_rows: int, plus: bool, for_own: Config
) -> list[str]:
    """`source_counts` holds the source rows of each class. `for_own` is the method's key of that name."""
    kind, step = kind_of(step), Matrix.from_json(step.matrix) if isinstance(step, Vectors) else step
    chosen = {"kind": kind} | _network(step, source_counts, target_rows, plus)
    applies = {"any": True, "features": kind == "features", "tables": _is_table(step)}
    overrides = [f"{key}={show(value)}" for key, value in chosen.items()]
    overrides += [each for sort, does in applies.items() if does for each in for_own.get(sort, ())]
    return list({key_of(each): each for each in overrides}.values())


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
            "recipe.encoder.backbone": step.backbone,
            "recipe.pretrain_iterations": _passes(2.7, source_rows, 20, 500),
            "recipe.iterations": _passes(1.2, target_rows, 8, 100),
        }
    if isinstance(step, Pixels) and plus:
        return {
            "recipe.pretrain_iterations": _passes(4, source_rows, 100, 600),
            "recipe.iterations": _passes(0.5, max(source_rows, target_rows), 10, 50),
        }
    if isinstance(step, Pixels):
        chosen |= {"recipe.steps": 20, "recipe.threshold": 0.95, "recipe.final_steps": 2}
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
    counts = kind_of(step) == "counts"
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


def _passes(passes: float, rows: int, least: int, most: int) -> int:
    """Iterations of 64 rows."""
    return min(most, max(least, math.ceil(passes * rows / 64)))
