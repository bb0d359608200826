"""The scenario that a run's spec names."""

from functools import partial
from typing import Any

from shiftlab.config.instantiate import instantiate
from shiftlab.config.specs import RunSpec
from shiftlab.config.values import Config, absolute
from shiftlab.datamodules.domain import Domain
from shiftlab.datamodules.preprocessing.step import Step
from shiftlab.datamodules.scenario import Scenario
from shiftlab.datamodules.store import DataFile

PATH_SETTINGS = ("source", "target", "test", "labeled", "sheet")


def build_scenario(spec: RunSpec) -> Scenario:
    return instantiate(
        with_absolute_paths(spec.scenario) if spec.own_data else spec.scenario,
        opens_source=spec.opens_source,
        sees_target=spec.method.uses != {"source"},
        cache_dir=spec.store.cache_dir,
        flag_every_gap=spec.method.coded_columns,
        teacher_classes=partial(_teacher_classes, spec),
        given_step=partial(_starting_step, spec),
    )


def domains(spec: RunSpec) -> list[Domain]:
    """The data sets that the run opens."""
    scenario = build_scenario(spec)
    return [*(scenario.sources if spec.opens_source else []), scenario.target]


def missing_files(spec: RunSpec) -> list[DataFile]:
    return list({file: None for domain in domains(spec) for file in domain.files if not spec.store.has(file)})


def with_absolute_paths(scenario: Config) -> Config:
    def resolved(key: str, value: Any) -> Any:
        if isinstance(value, list):
            return [resolved(key, each) for each in value]
        return value if value is None or (key, value) == ("test", "target") else str(absolute(value))

    return scenario | {key: resolved(key, scenario[key]) for key in PATH_SETTINGS if key in scenario}


def _teacher_classes(spec: RunSpec) -> list[str]:
    from shiftlab.datamodules.readers.scores import scored_classes
    from shiftlab.saved_model import load_model

    for path in (absolute(entry) for entry in spec.teachers if entry != "sources"):
        return load_model(path, spec.trust_code).class_names if path.is_dir() else scored_classes(path)
    return []


def _starting_step(spec: RunSpec) -> Step | None:
    """A method that goes on from a saved model must prepare its inputs as that model did."""
    if not (spec.method.node.get("starts_from_model") and spec.teachers):
        return None
    from shiftlab.saved_model import load_model

    return load_model(absolute(spec.teachers[0]), spec.trust_code).step
