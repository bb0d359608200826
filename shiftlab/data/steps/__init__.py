"""What every kind of preprocessing provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import MISSING, Field, dataclass, fields
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from shiftlab.data.raw import Raw
from shiftlab.data.rows import Block, Inputs, Span

if TYPE_CHECKING:
    from shiftlab.data.cache import Cache


@dataclass(frozen=True)
class Step(ABC):
    """Turns a user's file into rows. Its fields are plain values, and are its JSON (docs/formats.md).

    Each kind also has a class method `fit`, which looks at no label.
    """

    kind: ClassVar[str]

    @abstractmethod
    def apply(self, raw: Raw) -> Inputs: ...

    def apply_cached(self, raw: Raw, cache: "Cache") -> Inputs:
        """The same rows, by way of the cache if they are costly."""
        return self.apply(raw)

    def measured(self, raw: Raw) -> Self:
        """With what is known only once its pretrained models are loaded."""
        return self

    def fill_cache(self, raws: Sequence[Raw], cache: "Cache") -> None:  # noqa: B027 - most steps are cheap
        """For several files at once, so that the time of the whole can be told at the start."""

    @abstractmethod
    def describe(self) -> str:
        """What the inputs are, for the user."""

    @property
    def parts(self) -> Sequence["Step"]:
        """Itself, unless it joins several steps."""
        return [self]

    @property
    def is_pretrained(self) -> bool:
        return False

    def spans(self, width: int) -> list[Span]:
        """Where each of the user's columns lies in an encoded row."""
        return [Span(" and ".join(self.needed_columns()) or "the images", "whole", 0, width)]

    def needed_columns(self) -> list[str]:
        return []

    def blocks(self, width: int) -> tuple[Block, ...]:
        """What the numbers of a row mean; empty if the rows show that themselves."""
        return ()

    def named_blocks(self, width: int, phrases: Sequence[str], cache: "Cache") -> tuple[Block, ...]:
        """The same, with what a pretrained model makes of a phrase for each class."""
        return self.blocks(width)

    def row_names(self, raw: Raw) -> np.ndarray:
        """Each row's number in its file, from 1."""
        if raw.table is not None:
            return raw.table.row_numbers
        return raw.first_row + np.arange(len(raw)) if raw.row_numbers is None else raw.row_numbers

    def to_json(self) -> dict[str, Any]:
        """Without the fields that have their defaults."""
        values = ((field, getattr(self, field.name)) for field in fields(self))
        kept = {field.name: value for field, value in values if value != _default(field)}
        return {"step": self.kind, **kept}

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        return cls(**{name: value for name, value in values.items() if name != "step"})


def _default(field: Field[Any]) -> Any:
    return field.default if field.default_factory is MISSING else field.default_factory()
