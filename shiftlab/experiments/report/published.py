"""The papers' figures, from conf/published."""

from typing import Any, NamedTuple

from shiftlab.conf.values import read_conf

DEFAULT_METRIC = "target_test_accuracy"


class Figure(NamedTuple):
    percent: float
    source: str


def published(paper: str) -> dict[str, Any]:
    return read_conf(f"published/{paper}")


def published_figure(
    method: str, ablation: str, scenario: str, steps: int | None, metric: str
) -> Figure | None:
    if metric == DEFAULT_METRIC and (percent := _in_atda(method, ablation, scenario, steps)) is not None:
        return Figure(percent, published("atda")["source"])
    for each in published("later")["sources"] if ablation == "none" else ():
        for table in each["tables"]:
            figures = dict(zip(table["scenarios"], table["scores"].get(method, ()), strict=False))
            if table.get("metric", DEFAULT_METRIC) == metric and scenario in figures:
                return Figure(figures[scenario], each["source"])
    return None


def _in_atda(method: str, ablation: str, scenario: str, steps: int | None) -> float | None:
    """GDSDA's figures are left out: they use other features, so they are not like for like."""
    atda = published("atda")
    scenario, longer = atda["stand_ins"].get(scenario, scenario), atda["longer_run"]
    if [method, ablation, scenario, steps] == [
        longer[key] for key in ("method", "ablation", "scenario", "steps")
    ]:
        return longer["score"]
    return atda["scores"].get(method, {}).get(ablation, {}).get(scenario)
