"""`TableEncoder`: a data frame to numbers, as `shiftlab.adapt` encodes it."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import column_or_1d
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from shiftlab.data.cells.fields import with_fields
from shiftlab.data.errors import InputError, as_keyword, spelling
from shiftlab.data.giveaways import on_left_out
from shiftlab.data.guessing import guess_schema, without_giveaways
from shiftlab.data.profile import Profile
from shiftlab.data.raw import Raw, as_pandas, is_frame, read_frame
from shiftlab.data.reading import Reading
from shiftlab.data.row_roles import with_row_roles
from shiftlab.data.rows import UNLABELED, Block, Inputs, dense
from shiftlab.data.sample_domains import as_labels, sampled
from shiftlab.data.schema import Schema
from shiftlab.data.steps import Step
from shiftlab.data.steps.choosing import Features, fit_step
from shiftlab.data.steps.matrix import Matrix

MOST_JUDGED_CLASSES = 100
"""A `y` with more values is a quantity, which cannot show whether a column gives it away."""


class TableEncoder(TransformerMixin, BaseEstimator):
    """Turns a frame with numbers, categories, dates, text and gaps, as people write them, into numbers.

    Numbers are standardised, with a flag for gaps. Categories are one-hot, dates are points on circles, and
    texts and images are embeddings. Identifiers are left out, and with `y`, so are columns that give it away.
    An array is taken too. Inputs with a column that is in other units, or has gone empty, are refused.

    Args:
        schema: What the columns are, such as an edited `schema_`. Those that it does not name are guessed.
        text, categorical, ignore, keep, decimal, dates, text_model: As for `shiftlab.adapt`.
        device: `auto`, `cpu` or `cuda`, for the pretrained models of texts and images.
        anyway: Whether to only warn of inputs that would be refused.

    Attributes:
        schema_: The `Schema` of a frame: each column's role and kind, and why any was left out.

    Example:
        >>> frame = pd.DataFrame({"id": [1, 2, 3], "price": ["$1.50", "$3", None], "line": ["a", "B", "b"]})
        >>> encoder = TableEncoder().fit(frame)
        >>> encoder.get_feature_names_out().tolist()
        ['price', 'price_missing', 'line_a', 'line_b']
        >>> encoder.schema_.left_out
        {'id': 'an identifier'}
    """

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"sample_domain": True}

    def __init__(
        self,
        schema: Schema | None = None,
        text: Sequence[str] = (),
        categorical: Sequence[str] = (),
        ignore: Sequence[str] = (),
        keep: Sequence[str] = (),
        decimal: str | None = None,
        dates: str | None = None,
        text_model: str | None = None,
        device: str = "auto",
        anyway: bool = False,
    ) -> None:
        self.schema = schema
        self.text = text
        self.categorical = categorical
        self.ignore = ignore
        self.keep = keep
        self.decimal = decimal
        self.dates = dates
        self.text_model = text_model
        self.device = device
        self.anyway = anyway

    def fit(self, X: Any, y: Any = None, sample_domain: Any = None) -> Self:
        """`sample_domain` is as for `CommitteeClassifier`. A target shows more of the misleading columns."""
        X = self._checked(X, reset=True)
        labels, domains = np.full(X.shape[0], UNLABELED), np.zeros(X.shape[0])
        if y is not None and np.asarray(y := as_labels(y)).ndim == 1:
            y = column_or_1d(y)
            check_consistent_length(X, y, sample_domain)
            found = sampled(y, None if sample_domain is None else column_or_1d(sample_domain))
            codes, values = pd.factorize(y)
            domains = found.domains
            if len(values) <= MOST_JUDGED_CLASSES:
                labels = np.where(found.unlabeled, UNLABELED, codes)
        return self.fit_sides(X, labels, np.flatnonzero(domains >= 0), np.flatnonzero(domains < 0))

    def fit_sides(self, X: Any, labels: np.ndarray, source: np.ndarray, target: np.ndarray) -> Self:
        """With labels as `giveaways` takes them, and the positions of each domain's rows."""
        with spelling(as_keyword):
            self.reading_ = Reading.of(self.get_params())
            if self.schema is not None:
                self.reading_ = self.reading_.following(Schema(self.schema))
            whole = self._raw(self._checked(X, reset=True), expected=())
            sides = [whole.take(rows) for rows in (source, target) if len(rows)]
            judged = source[labels[source] != UNLABELED]
            if whole.table is None:
                remarks = self._fit_matrix(sides, whole, judged, labels[judged])
            else:
                remarks = self._fit_table(sides, whole, judged, labels[judged])
            profiles = [Profile(self.step_, [side]) for side in sides]
            self.seen_ = [profile.summaries() for profile in profiles]
            if len(profiles) > 1:
                remarks += profiles[1].against_source(profiles[0])
        self.width_ = self.rows_of(whole.take(np.arange(1))).shape[1]
        warn(dict.fromkeys([*remarks, *whole.all_notes()]))
        return self

    def transform(self, X: Any) -> Inputs:
        """float32 rows. They are sparse if they hold word counts, or hundreds of categories."""
        return self.checked_rows(X, self.anyway, "set anyway=True")

    def checked_rows(
        self, X: Any, anyway: bool, how: str, leanings: Mapping[str, float] | None = None
    ) -> Inputs:
        """A model's `leanings` say which columns it can do without. `how` says what sets `anyway`."""
        raw = self.read(X)
        with spelling(as_keyword):
            rows = self.rows_of(raw)
            Profile(self.step_, [raw]).against_model(self.seen_, leanings).enforce(anyway, how)
        return rows

    def read(self, X: Any) -> Raw:
        check_is_fitted(self)
        return self._raw(self._checked(X, reset=False), self.step_.needed_columns())

    def rows_of(self, raw: Raw) -> Inputs:
        """Without any check."""
        if not any(part.is_pretrained for part in self.step_.parts):
            return self.step_.apply(raw)
        with self._pretrained(self.step_) as cache:
            return self.step_.apply_cached(raw, cache)[:]

    def blocks(self, class_names: Sequence[str]) -> tuple[Block, ...]:
        """What the numbers of a row mean, with what a pretrained model makes of the classes' names."""
        if not any(part.is_pretrained for part in self.step_.parts):
            return self.step_.blocks(self.width_) or (Block("counts", self.width_),)
        from shiftlab.data.formats.phrases import class_phrases

        if (phrases := class_phrases(list(class_names), None)) is None:
            return self.step_.blocks(self.width_)
        with self._pretrained(self.step_) as cache:
            return self.step_.named_blocks(self.width_, phrases, cache)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        names = np.empty(self.width_, object)
        for span in self.step_.spans(self.width_):
            parts = span.values or range(span.width)
            names[span.columns] = (
                span.name if span.kind == "number" else [f"{span.name}_{each}" for each in parts]
            )
            if span.flag is not None:
                names[span.flag] = f"{span.name}_missing"
        return names

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def _fit_table(self, sides: list[Raw], whole: Raw, judged: np.ndarray, labels: np.ndarray) -> list[str]:
        tables = [side.require_table() for side in sides]
        schema = guess_schema(tables[0], None, self.reading_, tables[1:] or tables)
        if len(judged):
            source = whole.require_table().take(judged)
            schema = without_giveaways(schema, source, labels, tables[-1], self.reading_)
        if len(tables) > 1:
            schema = with_row_roles(schema, tables[0], tables[1], self.reading_)
        # Small images have no use here without a network, so they are embedded as photos are.
        step = fit_step(schema, sides, sides, Features("pretrained", text_model=self.text_model or "auto"))
        if any(part.is_pretrained for part in step.parts):
            with self._pretrained(step):
                step = step.measured(sides[0])
        self.schema_: Schema | None = schema
        self.step_: Step = step.measured(sides[0])
        self.reading_ = Reading.of(
            self.get_params(), self.reading_.remembered(each.habits for each in tables)
        )
        return on_left_out(schema.left_out)

    def _fit_matrix(self, sides: list[Raw], whole: Raw, judged: np.ndarray, labels: np.ndarray) -> list[str]:
        step = Matrix.fit(sides, sides)
        names = step.names()
        if step.mean is not None and len(judged):
            source, target = dense(whole.take(judged).matrix), dense(sides[-1].matrix)
            step = step.judged(source, labels, target, names, self.reading_.keep)
        self.schema_, self.step_ = None, step
        return on_left_out(step.reasons(names))

    @contextmanager
    def _pretrained(self, step: Step) -> Iterator[Any]:
        """Gives the cache of embeddings. Only texts and images need torch."""
        from shiftlab.data.cache import Cache
        from shiftlab.data.steps.pretrained import advising_on_models
        from shiftlab.models.devices import reading_on_the_best

        with reading_on_the_best(self.device), advising_on_models(step):
            yield Cache.usual()

    def _checked(self, X: Any, reset: bool) -> Any:
        """An array with gaps is read as a table too, since only a table's columns get flags for them."""
        as_it_is = is_frame(X) and (reset or self.columns_ is not None)
        options = {"accept_sparse": "csr", "dtype": np.float32, "ensure_all_finite": False}
        X = validate_data(self, X, reset=reset, skip_check_array=as_it_is, **options)
        if reset and as_it_is:
            self.columns_: list[str] | None = list(map(str, X.columns))
        elif reset:
            has_gaps = not np.isfinite(X.data if sparse.issparse(X) else X).all()
            self.columns_ = Matrix(X.shape[1]).names() if has_gaps else None
        return X

    def _raw(self, X: Any, expected: Sequence[str]) -> Raw:
        if self.columns_ is None:
            return Raw(Path("X"), matrix=sparse.csr_array(X) if sparse.issparse(X) else X)
        frame = as_pandas(X) if is_frame(X) else pd.DataFrame(dense(X))
        if not len(frame):
            raise InputError("X has no rows")
        table = read_frame(frame.set_axis(self.columns_, axis=1), Path("X")).require_table()
        return Raw(table.path, with_fields(replace(table, reading=self.reading_), expected))


def warn(found: Iterable[str]) -> None:
    for text in found:
        warnings.warn(text, stacklevel=3)
