"""How a user's files are to be read, where they cannot say so themselves."""

import codecs
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from shiftlab.datamodules.ranges import require_choice

MARKS = {"auto": None, "point": ".", "comma": ","}
DATE_ORDERS = ("auto", "day-first", "month-first")


@dataclass(frozen=True)
class Reading:
    decimal: str = "auto"
    dates: str = "auto"
    encoding: str = "utf-8-sig"
    skip_unreadable: bool = False

    def __post_init__(self) -> None:
        require_choice("scenario.decimal", self.decimal, MARKS)
        require_choice("scenario.dates", self.dates, DATE_ORDERS)
        try:
            codecs.lookup(self.encoding)
        except LookupError as error:
            raise ValueError(f"Unknown encoding '{self.encoding}'; try cp1252, utf-16 or utf-8") from error

    def told(self, **options: Any) -> Self:
        """With those of the options that the user gave."""
        given = {name: value for name, value in options.items() if value not in (None, "auto", False)}
        return replace(self, **given)

    def to_json(self) -> dict[str, Any]:
        """What a model remembers. Skipping files is decided afresh each time."""
        kept = asdict(replace(self, skip_unreadable=False))
        return {name: value for name, value in kept.items() if value != getattr(Reading, name)}
