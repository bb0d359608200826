"""How a user's files are to be read, where they cannot say so themselves."""

import codecs
from dataclasses import dataclass, replace
from typing import Any, Self

from shiftlab.datamodules.ranges import require_choice

MARKS = {"auto": None, "point": ".", "comma": ","}
DATE_ORDERS = ("auto", "day-first", "month-first")
REMEMBERED = ("decimal", "dates", "encoding")


@dataclass(frozen=True)
class Reading:
    decimal: str = "auto"
    dates: str = "auto"
    encoding: str = "utf-8-sig"
    skip_unreadable: bool = False
    worksheets: tuple[str, ...] = ()
    """Each workbook is read from the one of these that it has."""
    no_label: tuple[str, ...] = ()
    """Labels that mean that the class is not known."""
    exact_labels: bool = False
    """Every spelling of a label is a class, whatever it looks like."""
    habits: tuple[str, ...] = ()
    """The fields that a model remembers from other files. They count only where a file shows nothing."""

    def __post_init__(self) -> None:
        require_choice("scenario.decimal", self.decimal, MARKS)
        require_choice("scenario.dates", self.dates, DATE_ORDERS)
        try:
            codecs.lookup(self.encoding)
        except LookupError as error:
            raise ValueError(f"Unknown encoding '{self.encoding}'; try cp1252, utf-16 or utf-8") from error

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        return cls(**values, habits=tuple(values))

    def told(self, **options: Any) -> Self:
        """With those of the options that the user gave."""
        given = {name: value for name, value in options.items() if value and value != "auto"}
        return replace(self, **given, habits=tuple(name for name in self.habits if name not in given))

    def insists_on(self, name: str) -> bool:
        """What the user says of these very files is never overruled."""
        return getattr(self, name) != "auto" and name not in self.habits

    @property
    def insisted_mark(self) -> str | None:
        return MARKS[self.decimal] if self.insists_on("decimal") else None

    def to_json(self) -> dict[str, Any]:
        """What a model remembers. The rest is decided afresh for each file."""
        return {
            name: getattr(self, name) for name in REMEMBERED if getattr(self, name) != getattr(Reading, name)
        }
