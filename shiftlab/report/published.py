"""The papers' figures, from conf/published."""

from functools import cache
from importlib.resources import files
from typing import Any

import yaml


@cache
def published(paper: str) -> dict[str, Any]:
    return yaml.safe_load((files("shiftlab.conf") / "published" / f"{paper}.yaml").read_bytes())


def published_accuracy(method: str, ablation: str, scenario: str, steps: int | None = None) -> float | None:
    """In percent. GDSDA's figures are left out: they use other features, so they are not like for like."""
    atda = published("atda")
    scenario, longer = atda["stand_ins"].get(scenario, scenario), atda["longer_run"]
    if [method, ablation, scenario, steps] == [
        longer[key] for key in ("method", "ablation", "scenario", "steps")
    ]:
        return longer["score"]
    return atda["scores"].get(method, {}).get(ablation, {}).get(scenario)
