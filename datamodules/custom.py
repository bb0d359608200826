"""`scenario=custom`: the user's own files. docs/own-data.md describes each setting."""

from collections.abc import Callable, Sequence
from dataclasses import astuple, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shiftlab.datamodules.checks.findings import between_domains, left_out, require_same_units
from shiftlab.datamodules.checks.profile import Profile
from shiftlab.datamodules.domain import Domain
from shiftlab.datamodules.labels import encode_labels, find_classes, require_classes
from shiftlab.datamodules.memory import require_memory
from shiftlab.datamodules.overlap import also_in_source, with_digests
from shiftlab.datamodules.own_data import OwnData
from shiftlab.datamodules.preprocessing.choosing import Features, fit_step
from shiftlab.datamodules.preprocessing.matrix import Matrix
from shiftlab.datamodules.preprocessing.mixed import Mixed
from shiftlab.datamodules.preprocessing.step import Embed, Step
from shiftlab.datamodules.ranges import require_count
from shiftlab.datamodules.raw import Raw
from shiftlab.datamodules.readers.label_sheet import Sheet, read_sheet, target_version
from shiftlab.datamodules.reading import Reading
from shiftlab.datamodules.recent import recently
from shiftlab.datamodules.rows import UNLABELED, Block, DataError, Rows, concatenate
from shiftlab.datamodules.scenario import Scenario
from shiftlab.datamodules.splitting.draw import Draw
from shiftlab.datamodules.splitting.split import Split, TrainingData, Truth
from shiftlab.datamodules.splitting.thinning import thinned
from shiftlab.datamodules.store import Store, digest, folder_checksum
from shiftlab.datamodules.tables.roles import Told

BENCHMARK_ONLY = (
    "labeled_rows",
    "missing_classes",
    "unlabeled_per_class",
    "unlabeled_share",
    "target_rows",
)
UNEVEN = ("imbalance", "absent_classes")
PREDICT_LATER = "train with a sample of the target, and give the whole of it to shiftlab predict"


class OwnDomain(Domain):
    """Some of the scenario's files, by the role that each plays."""

    def __init__(self, scenario: "CustomScenario", paths: dict[str, Path]) -> None:
        self.scenario = scenario
        self.paths = paths
        self.path = next(iter(paths.values()))
        self.name = self.path.name

    def train(self, store: Store) -> Rows:
        return self.scenario.rows(self.path, store, with_labels=self in self.scenario.sources)

    def checksums(self, store: Store) -> dict[str, str]:
        found = {role: self.scenario.data.checksum(path) for role, path in self.paths.items()}
        if self is self.scenario.target and self.scenario.sheet_path is not None:
            # The labels count, and not the file, which gains fresh rows with each run.
            found["sheet"] = digest([each.tolist() for each in astuple(self.scenario.sheet)])
        if self is self.scenario.target and (
            model := folder_checksum(Path(self.scenario.features.text_model))
        ):
            found["text_model"] = model
        return found

    def preprocessing(self) -> list[dict[str, Any]]:
        return [self.scenario.step.to_json()]


class CustomScenario(Scenario):
    """`opens_source` and `sees_target` say what the method may see: preprocessing is fitted on that."""

    def __init__(
        self,
        name: str,
        source: Any,
        target: Any,
        test: Any,
        labeled: Any,
        label: Any,
        use_target_labels: bool,
        text: Any,
        categorical: Any,
        ignore: Any,
        decimal: str,
        backbone: str,
        image_size: int | None,
        text_model: str,
        embed: Embed,
        opens_source: bool,
        sees_target: bool,
        teacher_classes: Callable[[], list[str]],
        source_validation_rows: int,
        shots: int,
        validation_rows: int,
        flag_every_gap: bool = False,
        whole_texts: bool = False,
        id: Any = None,
        dates: str | None = None,
        encoding: Any = None,
        skip_unreadable: bool = False,
        keep: Any = None,
        worksheet: Any = None,
        no_label: Any = None,
        exact_labels: bool = False,
        sheet: Any = None,
        cache_dir: Path | None = None,
        finetune: bool = False,
        given_step: Callable[[], Step | None] = lambda: None,
        **settings: Any,
    ) -> None:
        if target is None:
            raise ValueError("scenario=custom needs scenario.target=PATH")
        reading = Reading(decimal).told(
            dates=dates,
            encoding=encoding and str(encoding),
            skip_unreadable=skip_unreadable,
            worksheets=tuple(_listed(worksheet)),
            no_label=tuple(_listed(no_label)),
            exact_labels=exact_labels,
        )
        require_count("scenario.source_validation_rows", source_validation_rows)
        if image_size is not None:
            require_count("scenario.image_size", image_size, 1)
        self.name, self.image_shape, self.source_validation_rows = name, None, source_validation_rows
        self.draw = Draw(validation_rows, shots, **{key: settings[key] for key in UNEVEN if key in settings})
        given = settings.keys() & BENCHMARK_ONLY
        if unusable := sorted(key for key in given if settings[key] != getattr(self.draw, key)):
            raise ValueError(f"scenario.{unusable[0]} is for the built-in scenarios; custom uses every row")
        self.target_path = Path(target)
        self.transductive = test is not None and (test == "target" or Path(test) == self.target_path)
        self.test_path = None if test is None or self.transductive else Path(test)
        self.labeled_path = None if labeled is None else Path(labeled)
        self.sheet_path = None if sheet is None else Path(sheet)
        self.source_paths = [Path(path) for path in _listed(source)] if opens_source else []
        self.sources = [
            OwnDomain(self, {f"source{index}": path}) for index, path in enumerate(self.source_paths)
        ]
        roles = {"target": self.target_path, "labeled": self.labeled_path, "test": self.test_path}
        self.target_paths = {role: path for role, path in roles.items() if path is not None}
        self.target = OwnDomain(self, self.target_paths)
        self.id_column = None if id is None else str(id)
        self.data = OwnData(
            tuple(self.source_paths),
            tuple(self.target_paths.values()),
            None if label is None else str(label),
            Told(*(tuple(_listed(each)) for each in (text, categorical, ignore, keep))),
            reading,
            self.id_column,
            cache_dir,
        )
        self.use_target_labels = use_target_labels
        self.features, self.embed = (
            Features(backbone, image_size, text_model, whole_texts, flag_every_gap, finetune),
            embed,
        )
        self.sees_target = sees_target or not self.sources
        self.teacher_classes, self.given_step = teacher_classes, given_step

    @cached_property
    def class_names(self) -> list[str]:  # type: ignore[override]
        """The sources' classes; without sources, the teachers'; without those, the labelled rows'."""
        if self.source_paths:
            labels = np.concatenate([self.data.labels(path, complete=True) for path in self.source_paths])
            origin = " and ".join(map(str, self.source_paths))
            if not self.data.reading.exact_labels and self.data.lead.images is None:
                require_classes(labels, origin)
            return find_classes(labels, origin)
        if taught := self.teacher_classes():
            return find_classes(taught, "The teacher")
        paths = [self.labeled_path] if self.labeled_path else []
        paths += [self.target_path] if self._reads_target_labels else []
        paths += [self.test_path] if self.test_path else []
        return find_classes(
            [name for path in paths for name in set(self.data.labels(path, False))], "The target"
        )

    @cached_property
    def step(self) -> Step:
        if isinstance(step := self.outline, Mixed) and not step.widths:
            return step.measured(self.data.open(self.data.paths[0]), self.embed)
        return step

    @cached_property
    def outline(self) -> Step:
        """The step, as far as it is known without loading a pretrained network."""
        if (given := self.given_step()) is not None:
            return given
        every = [self.data.open(path) for path in self.data.paths]
        training = every[: len(every) - (self.test_path is not None)]
        seen = training if self.sees_target else every[: len(self.sources)]
        fit = partial(fit_step, self.data, seen, training, self.features)
        key = ("step", self.data.identity, len(seen), len(training), self.features)
        weights = folder_checksum(Path(self.features.text_model))
        return fit() if self.data.has_images else recently((*key, weights), fit)

    @cached_property
    def profiles(self) -> list[Profile]:
        """Of the source, if there is one, and of the target."""
        domains = filter(None, (self.source_paths, [self.target_path]))
        return [Profile(self.step, [self.data.open(path) for path in paths]) for paths in domains]

    @cached_property
    def sheet(self) -> Sheet:
        if self.sheet_path is None:
            return Sheet.empty()
        names = self.outline.row_names(self.data.open(self.target_path))
        return read_sheet(self.sheet_path, self.data.label_name, self.class_names, names, self.version)

    @cached_property
    def version(self) -> str:
        """Of the target, since row numbers hold only as long as it stays the same."""
        return target_version(self.data.checksum(self.target_path))

    @property
    def left_out(self) -> dict[str, str]:
        """The columns that are not learnt from, each with the reason."""
        step = self.outline
        return step.reasons(step.names()) if isinstance(step, Matrix) else self.data.roles.ignored

    def warnings(self) -> list[str]:
        found = between_domains(*self.profiles) if self.sources else []
        return list(dict.fromkeys(left_out(self.left_out) + self.data.notes() + found))

    def remembered(self) -> dict[str, Any]:
        seen = self.profiles if self.sees_target else self.profiles[:1]
        return {
            "reading": self.data.remembered_reading().to_json() or None,
            "seen": [
                {name: each.to_json() for name, each in profile.summaries().items()} for profile in seen
            ],
        }

    def blocks(self, rows: Rows) -> tuple[Block, ...]:
        return self.step.blocks(rows.inputs.shape[1])

    def raw(self, role: str) -> list[Raw]:
        """The files behind `Split.target_file` or `Truth.test`, for a teacher with its own preprocessing."""
        roles = ("test",) if role == "test" else ("target", "labeled")
        return [self.data.open(self.target_paths[each]) for each in roles if each in self.target_paths]

    def rows(self, path: Path, store: Store, with_labels: bool, complete: bool = True) -> Rows:
        raw = self.data.open(path)
        labels = np.full(len(raw), UNLABELED)
        if with_labels:
            labels = encode_labels(self.data.labels(path, complete), self.class_names, raw.place)
        return Rows(self.step.apply_cached(raw, self.embed, store), labels, self.step.row_names(raw))

    def source_rows(self, source: Domain, store: Store) -> Rows:
        return source.train(store)

    def split(self, store: Store, seed: int, with_source: bool) -> Split:
        for_labeled, for_validation, for_source, for_shares = np.random.default_rng(seed).spawn(4)
        if self.sources:
            require_same_units(*self.profiles)
        count, classes = len(self.data.open(self.target_path)), len(self.class_names)
        require_memory(8 * count * classes, f"Scoring {count:,} rows for {classes:,} classes", PREDICT_LATER)
        if with_source and not self.sources:
            raise DataError("This method trains on source rows; set scenario.source=PATH")
        joined = (
            concatenate([self.source_rows(each, store) for each in self.sources]) if self.sources else None
        )
        source, source_validation = (
            self._hold_out(joined, for_source) if joined and with_source else (None, None)
        )
        rows = self.rows(self.target_path, store, self._reads_target_labels, complete=False)
        granted = np.full(len(rows), self.use_target_labels and not self.draw.shots) & (rows.labels >= 0)
        if self.draw.shots:
            granted[self.draw.labeled(rows.labels, self.class_names, for_labeled)] = True
        if self.use_target_labels and not granted.any():
            raise DataError(
                f"scenario.use_target_labels is set, but no row of {self.target_path} has a label"
            )
        sheet, checks = self.sheet, self.sheet.positions[self.sheet.checks]
        rows.labels[sheet.positions], granted[sheet.positions] = sheet.labels, ~sheet.checks
        if self.labeled_path is not None:
            extra = self.rows(self.labeled_path, store, with_labels=True)
            names = [*map(str, _names(rows)), *(f"labeled/{name}" for name in _names(extra))]
            rows = replace(concatenate([rows, extra]), names=np.array(names, dtype=object))
            granted = np.concatenate([granted, np.ones(len(extra), bool)])

        repeated = np.flatnonzero(self._also_in_source(rows, "target", joined))
        unused = np.flatnonzero((rows.labels >= 0) & ~granted)
        hidden, checks = np.setdiff1d(unused, np.union1d(checks, repeated)), np.setdiff1d(checks, repeated)
        if self.draw.validation_rows > len(hidden):
            raise DataError(
                f"scenario.validation_rows is {self.draw.validation_rows}, "
                f"but {self.target_path} has {len(hidden)} labels to spare"
            )
        validation = np.union1d(self.draw.validation(for_validation.permutation(hidden)), checks)
        scored = np.setdiff1d(hidden, validation) if self.transductive else hidden[:0]
        if self.transductive and not len(scored) and not np.isin(unused, repeated).any():
            raise DataError(
                f"scenario.test is the target, but {self.target_path} has no label that is not trained on"
            )
        tested, count = rows, len(repeated)
        if self.test_path is not None:
            tested = self.rows(self.test_path, store, with_labels=True)
            scored = np.flatnonzero(~self._also_in_source(tested, "test", joined))
            count += len(tested) - len(scored)
        split = Split(
            TrainingData(
                source,
                replace(rows, labels=np.where(granted, rows.labels, UNLABELED)),
                described=self.blocks(rows),
            ),
            Truth(rows.labels, validation, tested.take(scored), source_validation),
            target_file=replace(rows, labels=np.full(len(rows), UNLABELED)),
            target_positions=np.arange(len(rows)),
            test_positions=scored,
            test_in_target_file=self.test_path is None,
            transductive=self.transductive,
            subsets=[],
            ids=self._ids(),
            chosen=sheet.positions[~sheet.checks].tolist(),
            repeated=repeated.tolist(),
            repeated_count=count,
        )
        if self.draw.is_even:
            return split
        return thinned(split, self.draw.class_shares(classes, for_shares), for_shares)

    def _also_in_source(self, rows: Rows, role: str, source: Rows | None) -> np.ndarray:
        if source is None:
            return np.zeros(len(rows), bool)
        known = with_digests(source, self.step, list(map(self.data.open, self.source_paths)), self.embed)
        return also_in_source(with_digests(rows, self.step, self.raw(role), self.embed), known)

    def _ids(self) -> pd.Series | None:
        if self.id_column is None:
            return None
        tables = [raw.require_table() for raw in self.raw("target")]
        return pd.concat([table.text(table.require(self.id_column)) for table in tables]).rename(
            self.id_column
        )

    @property
    def _reads_target_labels(self) -> bool:
        draws = self.draw.shots or self.draw.validation_rows or not self.draw.is_even
        return bool(self.use_target_labels or self.transductive or draws)


def _listed(value: Any) -> list[str]:
    values: Sequence[Any] = value if isinstance(value, list) else [] if value is None else [value]
    return [str(each) for each in values]


def _names(rows: Rows) -> np.ndarray:
    return np.arange(1, len(rows) + 1) if rows.names is None else rows.names
