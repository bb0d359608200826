"""The papers' figures, from conf/published."""

from functools import cache
from importlib.resources import files
from typing import Any

import yaml


@cache
def published(paper: str) -> dict[str, Any]:
    return yaml.safe_load((files("shiftlab.conf") / "published" / f"{paper}.yaml").read_bytes())


def published_accuracy(method: str, ablation: str, scenario: str) -> float | None:
    """In percent. GDSDA's figures are left out: they use other features, so they are not like for like."""
    atda = published("atda")
    return atda["scores"].get(method, {}).get(ablation, {}).get(atda["stand_ins"].get(scenario, scenario))
