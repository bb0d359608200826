"""A user's own data as a scenario."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shiftlab.data.cache import digest, folder_checksum
from shiftlab.data.errors import Finding, InputError, require_memory, setting
from shiftlab.data.formats.label_sheet import Entry, Sheet, SheetReader, new_classes, target_version
from shiftlab.data.formats.phrases import class_phrases
from shiftlab.data.formats.sampling import USUAL_ROWS
from shiftlab.data.formats.score_rows import ScoredData
from shiftlab.data.giveaways import on_left_out
from shiftlab.data.labels import class_key, encode_labels, find_classes, require_classes
from shiftlab.data.opened import OwnData
from shiftlab.data.overlap import also_in_source, with_digests
from shiftlab.data.profile import Profile
from shiftlab.data.profile.cells import Summary
from shiftlab.data.quantity import LEVEL, Quantity
from shiftlab.data.raw import Frame, Origin, Raw
from shiftlab.data.row_roles import groups_of, relative, weights_of
from shiftlab.data.rows import UNLABELED, Block, Rows
from shiftlab.data.schema import GROUP, IDENTITY, LABEL, LEFT_OUT, WEIGHT, Column, Schema
from shiftlab.data.steps import Step
from shiftlab.data.steps.choosing import Features, fit_step
from shiftlab.data.steps.images import ImageStep, Photos, chosen_backbone
from shiftlab.data.steps.matrix import Matrix
from shiftlab.data.steps.pretrained import advising_on_models
from shiftlab.data.steps.text import Sentences, TfIdf, chosen_text_model
from shiftlab.data.target import Target
from shiftlab.datamodules.domain import Domain
from shiftlab.datamodules.own.domains import source_domains
from shiftlab.datamodules.own.label_uses import divide_labels, grant_labels, with_labeled_file
from shiftlab.datamodules.own.settings import OwnSettings
from shiftlab.datamodules.rows import concatenate
from shiftlab.datamodules.scenario import Scenario
from shiftlab.datamodules.splitting.split import Split, TrainingData, Truth
from shiftlab.datamodules.splitting.thinning import thinned
from shiftlab.datamodules.store import Store
from shiftlab.models.pretrained.hub import model_names

PREDICT_LATER = "train with a sample of the target, and give the whole of it to shiftlab predict"
NO_INPUT = "no input of the model"


@dataclass(frozen=True)
class Needs:
    """What the method asks of the data."""

    sees_target: bool = True
    """Otherwise preprocessing is fitted on the source alone."""
    flag_every_gap: bool = False
    teacher_classes: Sequence[Any] = ()
    """As the first teacher names them, which may be with numbers or truth values."""
    step: Step | None = None
    """A method that goes on from a saved model must prepare its inputs as that model did."""
    schema: Schema | None = None
    habits: Mapping[str, Any] | None = None
    seen: Sequence[dict[str, Summary]] = ()
    """How that model's files were read, and what their columns held."""


class OwnDomain(Domain):
    """Some of the scenario's files, by the role that each plays."""

    def __init__(self, scenario: "OwnScenario", origins: dict[str, Origin]) -> None:
        self.scenario = scenario
        self.origins = origins
        self.origin = next(iter(origins.values()))
        self.name = Path(str(self.origin)).name

    def train(self, store: Store) -> Rows:
        return self.scenario.rows(self.origin, store, with_labels=self in self.scenario.sources)

    def checksums(self, store: Store) -> dict[str, str]:
        scenario = self.scenario
        found = {role: scenario.data.checksum(origin) for role, origin in self.origins.items()}
        if self is scenario.target and scenario.files.labels is not None:
            # The labels count, and not the file, which gains fresh rows with each run.
            found["sheet"] = digest(
                [each.tolist() for each in scenario.typed_labels.identity(scenario.label)]
            )
        if self is scenario.target and scenario.files.schema is not None:
            found["schema"] = digest(scenario.data.reading.schema)
        if self is scenario.target and scenario.files.describe is not None:
            found["describe"] = digest(scenario.phrases)
        if self is scenario.target and scenario.new_classes:
            found["new_classes"] = digest(scenario.class_names)
        models = (folder_checksum(Path(each)) for each in model_names(scenario.features.text_model))
        if self is scenario.target and (checksums := "+".join(filter(None, models))):
            found["text_model"] = checksums
        return found

    def preprocessing(self) -> list[dict[str, Any]]:
        return [self.scenario.step.to_json()]


class OwnScenario(Scenario):
    """`data` holds the settings' files, without the sources if the method may not open them."""

    def __init__(self, settings: OwnSettings, data: OwnData, needs: Needs) -> None:
        self.settings, self.files, self.data, self.needs = settings, settings.files, data, needs
        self.name, self.image_shape, self.draw = settings.name, None, settings.draw
        self.source_validation_rows = settings.source_validation_rows
        self.sources = [OwnDomain(self, {f"source{at}": each}) for at, each in enumerate(data.sources)]
        self.target = OwnDomain(self, self.files.targets)
        self.sees_target = needs.sees_target or not self.sources

    @property
    def target_raw(self) -> Raw:
        return self.data.open(self.files.target)

    @cached_property
    def class_names(self) -> list[str]:  # type: ignore[override]
        """Beside a source, to_label.csv may add to them."""
        if self.data.is_quantity:
            return []
        known = self._known_classes
        added = new_classes(list(self._typed.values()), known) if self.sources else []
        return find_classes([*known, *added], "The labels")

    @cached_property
    def _known_classes(self) -> list[str]:
        """The sources'; without sources, the teachers'; or else the labelled rows'."""
        if self.data.is_quantity:
            return []
        if self.sources:
            origin = " and ".join(map(str, self.data.sources))
            if not self.data.reading.exact_labels and self.data.lead.images is None:
                require_classes(self.source_labels, origin)
            return find_classes(self.source_labels, origin)
        if self.needs.teacher_classes:
            return find_classes(self.data.teacher_classes, "The teacher")
        origins = self.data.targets[not self._reads_target_labels :]
        return find_classes(
            [name for each in origins for name in set(self.data.labels(each, False))], "The target"
        )

    @property
    def classes(self) -> list[Any]:
        lead, label = self.data.paths[0], self.data.label_name
        typed = {
            class_key(str(each)): each for each in self.needs.teacher_classes if not isinstance(each, str)
        }
        if isinstance(lead, Frame) and label and self.data.has_labels(lead) and not typed:
            given = lead.as_given(label, self.class_names)
            # A few labels may show the type of only some classes.
            if not self.needs.teacher_classes or len(set(map(type, given))) == 1:
                return given
        return [typed.get(class_key(name), name) for name in self.class_names]

    @cached_property
    def label(self) -> Target:
        if not self.data.is_quantity:
            if self.settings.level is not None:
                raise InputError(
                    f"{setting('level')} is for the ranges of a quantity, but these labels are classes"
                )
            return super().label
        targets = self.data.targets if self._reads_target_labels else self.data.targets[1:]
        values = [self.data.values(each) for each in [*self.data.sources, *targets]]
        values.append(np.array([float(each.label) for each in self._typed.values()]))
        if self.sources and not np.ptp(np.concatenate(values[: len(self.sources)])):
            raise InputError(
                f"Every label of {self.data.sources[0]} is the same number, so there is nothing to learn"
            )
        return Quantity.of(
            np.concatenate(values), self.settings.level or LEVEL, self.data.unit(self.data.paths[0])
        )

    @cached_property
    def source_labels(self) -> np.ndarray:
        parts = [self.data.labels(each, complete=True) for each in self.data.sources]
        return np.concatenate([np.zeros(0, object), *parts])

    @cached_property
    def source_domains(self) -> np.ndarray | None:
        return source_domains(self.data)

    @cached_property
    def source_counts(self) -> Counter[str]:
        counts = Counter[str]()
        for name, count in Counter(self.source_labels if self.class_names else ()).items():
            counts[class_key(name)] += count
        return counts

    @cached_property
    def features(self) -> Features:
        """With a name in place of each `auto` that applies to these files."""
        features, data = self.settings.features, self.data
        if self.needs.step is not None:
            return features
        if texts := data.schema.of_kind("text"):
            features = replace(
                features, text_model=chosen_text_model(features.text_model, self._training, texts)
            )
        if data.has_images:
            # Only a classifier is trained from scratch on small images.
            asked = "pretrained" if data.is_quantity and features.backbone == "auto" else features.backbone
            backbone, side = chosen_backbone(
                asked, features.image_size, features.finetune, self._training, data.image_column
            )
            features = replace(features, backbone=backbone, image_size=side)
        return features

    @cached_property
    def outline(self) -> Step:
        """The step, as far as it is known without loading a pretrained network."""
        if self.needs.step is not None:
            return self.needs.step
        seen = self._training if self.sees_target else self._training[: len(self.sources)]
        key = (self.features, self.needs.flag_every_gap, len(seen), len(self._training))
        if key in self.data.steps:
            return self.data.steps[key]
        if self.data.lead.matrix is not None and not self.features.finetune:
            self.data.steps[key] = self.data.without_giveaways(Matrix.fit(seen, self._training))
        else:
            self.data.steps[key] = fit_step(self.data.schema, seen, self._training, *key[:2])
        return self.data.steps[key]

    @cached_property
    def step(self) -> Step:
        if self.needs.step is not None:
            return self.needs.step
        with advising_on_models(self.outline):
            return self.outline.measured(self.data.open(self.data.paths[0]))

    @cached_property
    def profiles(self) -> list[Profile]:
        """Of the source, if there is one, and of the target."""
        domains = filter(None, (self.data.sources, [self.files.target]))
        return [Profile(self.step, [self.data.open(each) for each in origins]) for origins in domains]

    @cached_property
    def typed_labels(self) -> Sheet:
        return Sheet.of(self._typed, self.label)

    @cached_property
    def logged(self) -> dict[int, Entry]:
        """The labels of earlier rounds, by their rows' positions."""
        log = self.files.earlier_labels
        return {} if log is None else self._sheet_reader.logged_entries(log)

    @cached_property
    def _typed(self) -> dict[int, Entry]:
        if self.files.labels is None or self.files.labels == self.files.earlier_labels:
            return self.logged
        return self.logged | self._sheet_reader.entries(self.files.labels)

    @cached_property
    def _sheet_reader(self) -> SheetReader:
        names = self.outline.row_names(self.target_raw)
        return SheetReader(
            self.data.label_name, self._known_classes, names, self.version, self.data.reading.decimal
        )

    @property
    def new_classes(self) -> list[int]:
        """Those that the source lacks."""
        return [
            at
            for at, name in enumerate(self.class_names)
            if self.sources and not self.source_counts[class_key(name)]
        ]

    @property
    def checks(self) -> np.ndarray:
        """Whether each of the sheet's rows only checks the model."""
        return self.typed_labels.validating(self.new_classes)

    @cached_property
    def phrases(self) -> list[str] | None:
        if self.class_names and any(
            part.is_pretrained or isinstance(part, Photos) for part in self.outline.parts
        ):
            return class_phrases(self.class_names, self.files.describe)
        if self.files.describe is not None:
            raise InputError(
                f"Only a pretrained model of photos or text reads phrases; leave out {setting('describe')}"
            )
        return None

    @cached_property
    def version(self) -> str:
        """Of the target, since row numbers hold only as long as it stays the same."""
        return target_version(self.data.checksum(self.files.target))

    @property
    def schema(self) -> Schema:
        """A model that is adapted reads its own columns, whatever else the target has."""
        table = self.target_raw.table
        if self.needs.step is None or table is None:
            return self.data.schema
        inputs = self.needs.schema or Schema()
        known = {table.column(name): inputs.get(name, Column()) for name in self.outline.needed_columns()}
        told = self.data.reading
        roles = {role: getattr(told, role) or inputs.with_role(role) for role in (GROUP, WEIGHT)}
        for role, name in (roles | {LABEL: self.data.label_name, IDENTITY: told.id}).items():
            if name is not None:
                known[table.column(name)] = Column(role)
        unused = Column(LEFT_OUT, reason=NO_INPUT)
        return Schema({name: known.get(at, unused) for at, name in enumerate(table.header)})

    @property
    def left_out(self) -> dict[str, str]:
        """The columns that are not learnt from, each with the reason."""
        step = self.outline
        return step.reasons(step.names()) if isinstance(step, Matrix) else self.schema.left_out

    @property
    def idle_settings(self) -> list[str]:
        """Those that are for other sorts of data."""
        parts, sample = self.outline.parts, self.settings.reading.sample
        applies = {
            ("text", "categorical", "ignore", "decimal", "dates", "sheet"): self.data.lead.table is not None,
            ("backbone", "image_size", "skip_unreadable"): isinstance(parts[-1], ImageStep),
            ("text_model",): any(isinstance(part, TfIdf | Sentences) for part in parts),
            ("task",): self.data.reading.task != "auto",
            ("sample",): bool(sample) or (sample == 0 and max(map(len, self._training)) > USUAL_ROWS),
            ("level",): self.settings.level is not None,
            ("group",): self.data.reading.group is not None,
            ("weight",): self.data.reading.weight is not None,
            ("text_tokens",): any(isinstance(part, Sentences) for part in parts),
        }
        return [name for names, is_used in applies.items() if not is_used for name in names]

    def scored_data(self, positive: str | None) -> ScoredData:
        raws, target = self.raw("target"), self.files.target
        tables = [raw.table for raw in raws if raw.table is not None]
        index = target.data.index if isinstance(target, Frame) and len(raws) == 1 else None
        return ScoredData(self.data.reading.id, self.data.label_name, positive, tables.copy, index)

    def findings(self) -> list[Finding]:
        others = self.data.notes()
        if self.sources:
            others += self.profiles[1].against_source(self.profiles[0])
        if self.needs.seen:
            others = [*chain(*self.profiles[-1].against_model(self.needs.seen)), *others]
        return [
            *(Finding(each, False) for each in on_left_out(self.left_out)),
            *map(Finding, dict.fromkeys(others)),
        ]

    def remembered(self) -> dict[str, Any]:
        seen = self.profiles if self.sees_target else self.profiles[:1]
        return {
            "id_column": self.data.reading.id,
            "label_column": self.data.label_name,
            "schema": self.schema or None,
            "reading": self.data.remembered_reading(),
            "seen": [
                {name: each.to_json() for name, each in profile.summaries().items()} for profile in seen
            ],
        }

    def blocks(self, rows: Rows) -> tuple[Block, ...]:
        return self.step.blocks(rows.inputs.shape[1])

    def raw(self, role: str) -> list[Raw]:
        """The files behind `Split.target_file` or `Truth.test`."""
        return [
            self.data.open(each)
            for own, each in self.files.targets.items()
            if (own == "test") == (role == "test")
        ]

    def rows(self, origin: Origin, store: Store, with_labels: bool, complete: bool = True) -> Rows:
        raw = self.data.open(origin)
        labels = np.full(len(raw), UNLABELED)
        if with_labels and self.data.is_quantity:
            self.data.labels(origin, complete)
            labels = self.label.encode(self.data.values(origin))
        elif with_labels:
            labels = encode_labels(self.data.labels(origin, complete), self.class_names, raw.place)
        with advising_on_models(self.outline):
            return Rows(self.step.apply_cached(raw, store.cache), labels, self.step.row_names(raw))

    def source_rows(self, source: Domain, store: Store) -> Rows:
        return source.train(store)

    def split(self, store: Store, seed: int, with_source: bool) -> Split:
        for_labeled, for_validation, for_source, for_shares = np.random.default_rng(seed).spawn(4)
        if self.sources:
            self.profiles[1].against_source(self.profiles[0])  # it refuses units that differ
        if self.needs.seen:
            self.profiles[-1].require_known_units(self.needs.seen)
        count, classes = len(self.target_raw), self.label.count
        require_memory(8 * count * classes, f"Scoring {count:,} rows for {classes:,} classes", PREDICT_LATER)
        if with_source and not self.sources:
            raise InputError("This method trains on source rows; set scenario.source=PATH")
        with advising_on_models(self.outline):
            self.step.fill_cache(list(map(self.data.open, self.data.paths)), store.cache)
        joined = concatenate([each.train(store) for each in self.sources]) if self.sources else None
        joined = joined and self._with_roles(replace(joined, domains=self.source_domains), self.data.sources)
        source, source_validation = (
            self._hold_out(joined, for_source) if joined and with_source else (None, None)
        )

        rows = self.rows(self.files.target, store, self._reads_target_labels, complete=False)
        granted = grant_labels(self.settings, rows.labels, self.class_names, for_labeled)
        sheet = self.typed_labels
        rows.labels[sheet.positions], granted[sheet.positions] = sheet.labels, ~self.checks
        if self.files.labeled is not None:
            rows = with_labeled_file(rows, self.rows(self.files.labeled, store, with_labels=True))
            granted = np.pad(granted, (0, len(rows) - len(granted)), constant_values=True)
        rows = self._with_roles(rows, [each for role, each in self.files.targets.items() if role != "test"])
        repeated = np.flatnonzero(self._also_in_source(rows, "target", joined))
        unused = np.flatnonzero((rows.labels >= 0) & ~granted)
        validation, scored = divide_labels(
            self.settings, unused, sheet.positions[self.checks], repeated, for_validation
        )

        tested, count, test = rows, len(repeated), self.files.targets.get("test")
        if test is not None:
            tested = self._with_roles(self.rows(test, store, with_labels=True), [test])
            scored = np.flatnonzero(~self._also_in_source(tested, "test", joined))
            count += len(tested) - len(scored)
        target = replace(rows, labels=np.where(granted, rows.labels, UNLABELED))
        split = Split(
            TrainingData(source, target, described=self._named_blocks(rows, store)),
            Truth(rows.labels, validation, tested.take(scored), source_validation),
            target_file=replace(rows, labels=np.full(len(rows), UNLABELED)),
            target_positions=np.arange(len(rows)),
            test_positions=scored,
            test_in_target_file=test is None,
            transductive=self.files.transductive,
            subsets=[],
            ids=self._ids(),
            chosen=sheet.positions[~sheet.checks].tolist(),
            stands_for=dict(zip(sheet.positions.tolist(), sheet.weights.tolist(), strict=True)),
            repeated=repeated.tolist(),
            repeated_count=count,
            frozen=self._frozen().split(store, seed, with_source)
            if self.features.finetune and with_source
            else None,
        )
        return (
            split
            if self.draw.is_even
            else thinned(split, self.draw.class_shares(classes, for_shares), for_shares)
        )

    def _with_roles(self, rows: Rows, origins: Sequence[Origin]) -> Rows:
        """With the groups and the weights of these files' rows, if each file has them."""
        raws, schema = list(map(self.data.open, origins)), self.schema

        def joined(parts: list[Any]) -> np.ndarray | None:
            return None if any(each is None for each in parts) else np.concatenate(parts)

        groups = joined([groups_of(raw, schema.group) for raw in raws])
        weights = joined([weights_of(raw, schema.with_role(WEIGHT)) for raw in raws])
        if groups is not None and len(pd.unique(groups)) == len(groups):
            groups = None
        return replace(rows, groups=groups, weights=relative(weights, origins[0]))

    def _frozen(self) -> "OwnScenario":
        """As it would be without fine-tuning. A small `image_size` is there to save training time."""
        features = replace(self.features, finetune=False, image_size=None)
        return OwnScenario(
            replace(self.settings, features=features), self.data, replace(self.needs, step=None)
        )

    def _named_blocks(self, rows: Rows, store: Store) -> tuple[Block, ...]:
        if self.phrases is None:
            return self.blocks(rows)
        with advising_on_models(self.outline):
            return self.step.named_blocks(rows.inputs.shape[1], self.phrases, store.cache)

    def _also_in_source(self, rows: Rows, role: str, source: Rows | None) -> np.ndarray:
        if source is None:
            return np.zeros(len(rows), bool)
        known = with_digests(source, self.step, list(map(self.data.open, self.data.sources)))
        return also_in_source(with_digests(rows, self.step, self.raw(role)), known)

    def _ids(self) -> pd.Series | None:
        if (name := self.data.reading.id) is None:
            return None
        tables = [raw.require_table() for raw in self.raw("target")]
        return pd.concat([table.text(table.require(name)) for table in tables]).rename(name)

    @property
    def _training(self) -> list[Raw]:
        return [*map(self.data.open, self.data.sources), *self.raw("target")]

    @property
    def _reads_target_labels(self) -> bool:
        draws = self.draw.shots or self.draw.validation_rows or not self.draw.is_even
        return bool(self.settings.use_target_labels or self.files.transductive or draws)
