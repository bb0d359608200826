"""The scenario that a run's spec names."""

from dataclasses import replace

from shiftlab.conf.instantiate import instantiate
from shiftlab.conf.values import absolute
from shiftlab.data.errors import InputError, setting
from shiftlab.data.formats.classifiers import Scores
from shiftlab.data.formats.score_rows import ScoredData
from shiftlab.data.formats.scores import scored_classes
from shiftlab.data.opened import OwnData
from shiftlab.data.raw import Origin, Raw
from shiftlab.data.reading import Reading
from shiftlab.datamodules.own.scenario import Needs, OwnScenario
from shiftlab.datamodules.scenario import Scenario
from shiftlab.datamodules.store import DataFile
from shiftlab.experiments.specs.run import DEFAULT_METHOD, METHOD_FOR_MODELS, RunSpec

Opened = dict[OwnData, OwnData]
"""The users' files that a command has read, so that it reads each only once."""


def build_scenario(spec: RunSpec, opened: Opened | None = None) -> Scenario:
    return instantiate(spec.scenario) if spec.own is None else own_scenario(spec, opened)


def own_scenario(spec: RunSpec, opened: Opened | None = None) -> OwnScenario:
    assert spec.own is not None
    files, method = spec.own.files, spec.method
    sources = files.source if spec.opens_source else ()
    needs, reading = Needs(method.uses != {"source"}, method.coded_columns), spec.own.reading
    if not sources and spec.teachers:
        needs = _taught_by(spec.teachers[0], spec, needs, {} if opened is None else opened)
    if needs.habits:
        reading = replace(Reading.of(vars(reading), needs.habits), schema=reading.schema)
    classes = tuple(map(str, needs.teacher_classes))
    if any(isinstance(each, Raw) or absolute(each).is_file() for each in spec.teachers):
        reading = reading.of_every_row()
    sheets = tuple(each for each in (files.labels, files.earlier_labels) if each is not None)
    data = OwnData(sources, tuple(files.targets.values()), reading, spec.store.cache_dir, classes, sheets)
    data = data if opened is None else opened.setdefault(data, data)
    if method.name not in (DEFAULT_METHOD, METHOD_FOR_MODELS) or spec.own.features.finetune:
        _require_classes(data, method.name)
    return OwnScenario(spec.own, data, needs)


def _require_classes(data: OwnData, method: str) -> None:
    if data.is_quantity:
        raise InputError(
            f"The label is a quantity, which only the committee learns, without fine-tuning. For {method} to "
            f"take each value for a class, set {setting('task')} to classification"
        )


def missing_files(spec: RunSpec) -> list[DataFile]:
    domains = [] if spec.own else build_scenario(spec).domains(spec.opens_source)
    return list({file: None for domain in domains for file in domain.files if not spec.store.has(file)})


def _taught_by(teacher: str | Raw, spec: RunSpec, needs: Needs, opened: Opened) -> Needs:
    from shiftlab.saved_model import load_model  # planning other runs need not wait for torch

    assert spec.own is not None
    is_folder = not isinstance(teacher, Raw) and absolute(teacher).is_dir()
    if teacher == "sources" or (spec.own.reading.task == "regression" and not is_folder):
        return needs
    if isinstance(teacher, Scores):
        return replace(needs, teacher_classes=teacher.classes)
    if isinstance(teacher, Raw):
        return replace(needs, teacher_classes=_classes_of(teacher, spec, opened))
    path, starts_from_model = absolute(teacher), spec.method.node.get("starts_from_model")
    if not path.is_dir() and not starts_from_model:
        return replace(needs, teacher_classes=_classes_of(path, spec, opened))
    model = load_model(path, spec.trust_code)
    needs = replace(needs, teacher_classes=model.classes)
    if starts_from_model or spec.method.keeps_teachers:
        return replace(
            needs, step=model.step, schema=model.schema, habits=model.reading, seen=model.summaries
        )
    return needs


def _classes_of(scores: Origin, spec: RunSpec, opened: Opened) -> list[str]:
    assert spec.own is not None
    target, reading = spec.own.files.target, spec.own.reading

    def named_elsewhere() -> list[str]:
        if spec.goal.classes:
            return spec.goal.classes
        data = OwnData((), (target,), reading.of_every_row(), spec.store.cache_dir)
        data = opened.setdefault(data, data)
        return sorted(set(data.labels(target, complete=False))) if data.has_labels(target) else []

    return scored_classes(scores, ScoredData(reading.id, reading.label, spec.goal.positive), named_elsewhere)
