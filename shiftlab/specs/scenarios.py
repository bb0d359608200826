"""The scenario that a run's spec names."""

from dataclasses import replace
from pathlib import Path

from shiftlab.datamodules.formats.scores import scored_classes
from shiftlab.datamodules.own.data import OwnData
from shiftlab.datamodules.own.scenario import Needs, OwnScenario
from shiftlab.datamodules.scenario import Scenario
from shiftlab.datamodules.store import DataFile
from shiftlab.specs.instantiate import instantiate
from shiftlab.specs.run import RunSpec
from shiftlab.specs.values import absolute

Opened = dict[OwnData, OwnData]
"""The users' files that a command has read, so that it reads each only once."""


def build_scenario(spec: RunSpec, opened: Opened | None = None) -> Scenario:
    return instantiate(spec.scenario) if spec.own is None else own_scenario(spec, opened)


def own_scenario(spec: RunSpec, opened: Opened | None = None) -> OwnScenario:
    assert spec.own is not None
    files, method = spec.own.files, spec.method
    sources = files.source if spec.opens_source else ()
    data = OwnData(sources, tuple(files.targets.values()), spec.own.reading, spec.store.cache_dir)
    needs = Needs(method.uses != {"source"}, method.coded_columns)
    if not sources and (brought := [absolute(each) for each in spec.teachers if each != "sources"]):
        needs = _taught_by(brought[0], spec, needs)
    return OwnScenario(spec.own, data if opened is None else opened.setdefault(data, data), needs)


def missing_files(spec: RunSpec) -> list[DataFile]:
    domains = [] if spec.own else build_scenario(spec).domains(spec.opens_source)
    return list({file: None for domain in domains for file in domain.files if not spec.store.has(file)})


def _taught_by(teacher: Path, spec: RunSpec, needs: Needs) -> Needs:
    from shiftlab.saved_model import load_model  # planning other runs need not wait for torch

    starts_from_model = spec.method.node.get("starts_from_model")
    if not teacher.is_dir() and not starts_from_model:
        return replace(needs, teacher_classes=scored_classes(teacher))
    model = load_model(teacher, spec.trust_code)
    return replace(needs, teacher_classes=model.class_names, step=model.step if starts_from_model else None)
