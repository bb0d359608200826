"""A trained model with its preprocessing."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from shiftlab.data.cache import Cache
from shiftlab.data.errors import InputError, as_keyword, setting, spelling
from shiftlab.data.formats.classifiers import as_list, scores_of
from shiftlab.data.formats.image_lists import surveyed
from shiftlab.data.formats.opening import raw_chunks
from shiftlab.data.formats.score_rows import ScoredData
from shiftlab.data.formats.scores import read_scores
from shiftlab.data.profile import Profile
from shiftlab.data.profile.cells import Summary
from shiftlab.data.profile.faults import Review
from shiftlab.data.raw import Frame, Origin, Raw
from shiftlab.data.reading import Reading
from shiftlab.data.rows import UNLABELED, Inputs, Rows, piece_rows, with_scores
from shiftlab.data.schema import Schema
from shiftlab.data.steps import Step
from shiftlab.data.steps.images import ImageStep, Pixels
from shiftlab.data.steps.matrix import Matrix
from shiftlab.data.steps.stored import read_step
from shiftlab.data.steps.text import Sentences
from shiftlab.data.table import listed
from shiftlab.data.target import Target, softmax
from shiftlab.models.reading_device import reading_device
from shiftlab.models.stored_network import StoredNetwork
from shiftlab.saved_model.inputs import as_inputs, as_pixels

PIECE_CELLS = 1_000_000


class Part(NamedTuple):
    """Some of a file's rows, with all that is needed to predict them, on this machine or another."""

    raw: Raw
    logits: list[np.ndarray]
    """Of each of the model's teachers."""


@dataclass(frozen=True)
class SavedModel:
    """What `load_model` opens.

    Its methods take what it was trained on, and prepare it as in training: a data frame, or the path of a
    file or a folder. A model of feature files or of pixels also takes an array, and one of one column a list.
    Inputs with a column that is in other units, or has gone empty, are refused, unless `anyway`.

    A model with `teachers` also takes `current`: for each of them, the classifier itself, or a frame or a
    file of its scores for the inputs.
    """

    layers: StoredNetwork
    label: Target
    """The classes, and the rule that names one for each row."""
    input_shape: list[int]
    """(H, W, C) for uint8 images, or (D,) for rows of numbers."""
    preprocessing: list[dict[str, Any]]
    """The steps that turn a raw input into such a row."""
    outputs: str
    """`logits`; `scores`, which only rank the classes, or a quantity's `ranges`."""
    id_column: str | None = None
    """A column that predictions carry along, if the inputs have it."""
    reading: dict[str, Any] = field(default_factory=dict)
    """How its files were read, where that is not the default."""
    seen: list[dict[str, Any]] = field(default_factory=list)
    """A summary of each column, for each domain that it was trained on."""
    familiarity: StoredNetwork | None = None
    """It gives the column `unfamiliar`."""
    label_column: str | None = None
    teachers: list[str] = field(default_factory=list)
    """The models that it corrects but does not hold. Their logits end each prepared row."""
    baseline: dict[str, Any] | None = None
    """Summaries of the rows that it was adapted to, for `shiftlab check`."""
    schema: Schema | None = None
    """What each column of its table was taken for."""
    folder: Path | None = None
    """Where it was loaded from."""

    @property
    def network(self) -> Any:
        """The layers as a torch module."""
        return self.layers.module

    @property
    def class_names(self) -> list[str]:
        return self.label.names

    @property
    def classes(self) -> list[Any]:
        """The same, as numbers or truth values if a data frame's labels were such."""
        return list(self.label.values) if self.label.has_classes else []

    @property
    def score_columns(self) -> int:
        """So many numbers at the end of each encoded row are its teachers' logits."""
        return len(self.teachers) * self.label.count

    def profile(self) -> Profile:
        """An empty one, for its inputs."""
        return Profile(self.step, score_columns=self.score_columns)

    def predict(self, inputs: Any, anyway: bool = False, current: Any = None) -> list[Any]:
        """The class of each row under the model's rule, or its number."""
        scores = self.scores(inputs, anyway, current)
        if not self.label.has_classes:
            return self.label.predict(scores).tolist()
        classes = self.classes
        return [classes[index] for index in self.label.decide(scores)]

    def predict_interval(self, inputs: Any, anyway: bool = False, current: Any = None) -> np.ndarray:
        """For a quantity, (rows, 2): the low and the high end of each row's range."""
        if self.label.has_classes:
            raise ValueError("Only a model of a quantity has ranges; use predict_proba")
        return self.label.table(self.scores(inputs, anyway, current), self.outputs)[["low", "high"]].to_numpy(
            float
        )

    def predict_proba(self, inputs: Any, anyway: bool = False, current: Any = None) -> np.ndarray:
        """(rows, classes)."""
        if self.outputs != "logits":
            raise ValueError("This model's scores are not probabilities; use predict")
        return softmax(self.scores(inputs, anyway, current))

    def scores(self, inputs: Any, anyway: bool = False, current: Any = None) -> np.ndarray:
        """(rows, classes)."""
        if isinstance(self.step, Pixels) and isinstance(inputs, np.ndarray) and inputs.ndim > 1:
            self.require_scores(len(as_list(current)))
            return self.row_scores(as_pixels(inputs, self.step.shape))
        with spelling(as_keyword):
            return self.raw_scores(as_inputs(inputs, self.step), anyway, current=current)

    def raw_scores(
        self, origin: Origin, anyway: bool, how: str = "pass anyway=True", current: Any = None
    ) -> np.ndarray:
        with spelling(as_keyword):
            pieces = self.pieces(origin, lambda found: found.enforce(anyway, how), current=current)
            scores = [self.row_scores(rows) for _, rows in pieces]
        return np.concatenate([np.zeros((0, self.label.count), np.float32), *scores])

    def pieces(
        self, origin: Origin, heed: Callable[[Review], None] | None, current: Any = None, **options: Any
    ) -> Iterator[tuple[Raw, Inputs]]:
        """With their prepared rows. `heed` gets what is amiss, at the end. `options` are `Reading`'s."""
        profile, notes = self.profile(), list[str]()
        for part in self.parts(origin, current, **options):
            yield from self.prepared(part)
            if heed is not None:
                profile.add_cells(part.raw)
                notes += part.raw.all_notes()
        if heed is not None:
            heed(self.review(profile, notes))

    def parts(self, origin: Origin, current: Any = None, **options: Any) -> Iterator[Part]:
        reading, done = Reading.of(options, self.reading), 0
        logits = self._teachers_logits(as_list(current), origin, reading)
        for raw in self._raws(origin, reading):
            yield Part(raw, [each[done : done + len(raw)] for each in logits])
            done += len(raw)

    def prepared(self, part: Part) -> Iterator[tuple[Raw, Inputs]]:
        """Images are decoded a piece at a time. A table's rows settle each other's decimal marks."""
        raw, has_images = part.raw, isinstance(self.step.parts[-1], ImageStep)
        pixels = math.prod(self.input_shape) // 20 if has_images else 0
        size, whole = (
            piece_rows(PIECE_CELLS, self.label.count + pixels),
            None if has_images else self._rows(raw),
        )
        for start in range(0, len(raw), size):
            piece = raw if len(raw) <= size else raw.take(np.arange(start, min(start + size, len(raw))))
            rows = self._rows(piece) if whole is None else whole[start : start + size]
            own = [each[start : start + size] for each in part.logits]
            yield piece, with_scores(rows, own) if own else rows

    def review(self, profile: Profile, notes: Sequence[str]) -> Review:
        ruinous, others = profile.against_model(self.summaries, self.leanings)
        return Review(ruinous, [*dict.fromkeys(notes), *others])

    def require_scores(self, count: int) -> None:
        """`count` models' scores were given."""
        if count and not self.teachers:
            raise InputError(f"This model needs no other model's scores; leave out {setting('current')}")
        if count != len(self.teachers):
            which = "that model's" if len(self.teachers) == 1 else "in this order, each one's"
            raise InputError(
                f"This model corrects {listed(self.teachers)}, which it does not hold. "
                f"Give {which} scores for the same rows in {setting('current')}"
            )

    def _teachers_logits(self, given: Sequence[Any], origin: Origin, reading: Reading) -> list[np.ndarray]:
        self.require_scores(len(given))
        if not given or not (names := [self.step.row_names(raw) for raw in self._raws(origin, reading)]):
            return []
        rows = Rows(None, np.full(sum(map(len, names)), UNLABELED), np.concatenate(names))
        reading = replace(reading, label=reading.label or self.label_column, id=self.id_column)
        data = ScoredData(
            reading.id,
            reading.label,
            self.label.positive,
            lambda: (raw.table for raw in self._raws(origin, reading) if raw.table is not None),
            origin.data.index if isinstance(origin, Frame) else None,
        )
        return [
            read_scores(scores_of(each, origin, reading), self.class_names, rows, data, row_by_row=True)
            for each in given
        ]

    def _raws(self, origin: Origin, reading: Reading) -> Iterator[Raw]:
        needed, last = self.step.needed_columns(), self.step.parts[-1]
        for raw in raw_chunks(origin, needed, reading):
            if raw.table is not None:
                raw.table.require_short_cells(map(raw.table.column, needed))
            yield (
                surveyed([raw], last.column, reading.skip_unreadable, None)[0]
                if isinstance(last, ImageStep)
                else raw
            )

    def _rows(self, raw: Raw) -> Inputs:
        """Embeddings come by way of the cache. A single row is quicker without, and it may be read-only."""
        if len(raw) > 1 and any(part.is_pretrained for part in self.step.parts):
            with suppress(OSError):
                return self.step.apply_cached(raw, Cache.usual())
        return self.step.apply(raw)

    def row_scores(self, inputs: Any) -> np.ndarray:
        """(rows, classes), for an array of `input_shape` that has been through the preprocessing already."""
        images = len(self.input_shape) == 3
        if list(inputs.shape[1:]) != self.input_shape or (images and inputs.dtype != np.uint8):
            raise ValueError(
                f"The model takes {'uint8 images' if images else 'rows'} of shape {tuple(self.input_shape)}, "
                f"not {inputs.dtype} of shape {tuple(inputs.shape[1:])}"
            )
        if not inputs.shape[0]:
            return np.zeros((0, self.label.count), np.float32)
        scores = self.layers.scores(
            inputs if images or inputs.dtype == np.float32 else inputs.astype(np.float32),
            reading_device() if images else "cpu",
        )
        if len(bad := np.flatnonzero(~np.isfinite(scores).all(1))):
            raise ValueError(f"Row {bad[0] + 1} gives NaN or infinite scores; check it for such values")
        return scores

    def unfamiliarity(self, rows: Inputs, scores: np.ndarray) -> np.ndarray | None:
        return unfamiliarity(self.familiarity, rows, scores)

    @cached_property
    def step(self) -> Step:
        """A built-in scenario's model may list no step; its inputs then only need to be in shape."""
        if self.preprocessing:
            return read_step(self.preprocessing[0])
        return Pixels(self.input_shape) if len(self.input_shape) == 3 else Matrix(self.input_shape[0])

    @cached_property
    def summaries(self) -> list[dict[str, Summary]]:
        return [{name: Summary(**each) for name, each in columns.items()} for columns in self.seen]

    @cached_property
    def leanings(self) -> dict[str, float]:
        """How much the probabilities follow each column, if that was measured."""
        if self.baseline is None or len(self.input_shape) > 1:
            return {}
        spans = self.step.spans(self.input_shape[0] - self.score_columns)
        return {span.name: each for span, each in zip(spans, self.baseline["leanings"], strict=True)}

    def reading_on(self, device: str) -> AbstractContextManager[None]:
        """Only a network of images or texts is worth a GPU's start-up, or importing torch."""
        if not any(isinstance(part, ImageStep | Sentences) for part in self.step.parts):
            return nullcontext()
        from shiftlab.models.devices import reading_on_the_best

        return reading_on_the_best(device)


def unfamiliarity(layers: StoredNetwork | None, rows: Inputs, scores: np.ndarray) -> np.ndarray | None:
    """The column `unfamiliar`, if there are layers for it."""
    if layers is None:
        return None
    if not len(scores):
        return np.zeros(0)
    inputs = scores if layers.description["class"] == "Doubt" else rows
    return layers.scores(inputs)[:, 0].astype(float).clip(0, 1).round(4)
