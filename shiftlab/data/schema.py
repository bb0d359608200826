"""Every decision about a table's columns, as one record that a user can read, edit and pass back."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Self

import pandas as pd

from shiftlab.data.errors import InputError

INPUT, LABEL, IDENTITY, DOMAIN, LEFT_OUT = "input", "label", "id", "domain", "left out"
GROUP, WEIGHT = "group", "weight"
SINGLE_ROLES = (LABEL, IDENTITY, DOMAIN, GROUP, WEIGHT)
ROLES = (INPUT, *SINGLE_ROLES, LEFT_OUT)
PLAIN_KINDS = ("number", "category", "date", "choices")
KINDS = (*PLAIN_KINDS, "text", "image", "vector")
FORMATS = {"number": ("decimal point", "decimal comma"), "date": ("day-first", "month-first")}
NAME = "column"


class Column(NamedTuple):
    role: str = INPUT
    kind: str = ""
    """An input without one gets a guess."""
    format: str = ""
    """A decimal mark or an order of dates, for a file that leaves it open; or the marks between choices."""
    reason: str = ""
    """Why it is left out."""


class Schema(dict[str, Column]):
    """What each column is, by its name. A column that a given schema does not name is guessed.

    Example:
        >>> schema = Schema({"zip": Column(kind="number"), "notes": Column(kind="text")})
        >>> schema.edit("zip", kind="category").edit("notes", role="left out").inputs
        ['zip']
    """

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, origin: object = "The schema") -> Self:
        """From what `to_frame` gives. Only its column `column` must be there."""
        frame = frame.rename(columns=lambda name: str(name).strip().casefold()).astype(object).fillna("")
        if NAME not in frame:
            raise InputError(f"{origin} is no schema, since it has no heading '{NAME}'")
        schema = cls()
        for row in frame.to_dict("records"):
            name = str(row[NAME]).strip()
            if name in schema:
                raise InputError(f"{origin} names the column '{name}' twice; remove one of the rows")
            words = {key: " ".join(str(row.get(key, "")).split()) for key in Column._fields}
            role, kind, form = (words[key].casefold() for key in ("role", "kind", "format"))
            schema[name] = Column(role or INPUT, kind, form, words["reason"])
        return schema.checked(origin)

    @classmethod
    def from_json(cls, columns: Mapping[str, Mapping[str, str]]) -> Self:
        return cls({name: Column(**each) for name, each in columns.items()})

    def to_json(self) -> dict[str, Any]:
        return {name: column._asdict() for name, column in self.items()}

    def to_frame(self) -> pd.DataFrame:
        """A row for each column, as in a run's schema.csv."""
        return pd.DataFrame(
            [(name, *column) for name, column in self.items()], columns=[NAME, *Column._fields]
        )

    def edit(self, name: str, **changes: str) -> Self:
        """Changes a column's `role`, `kind` or `format`."""
        if name not in self:
            raise InputError(f"The schema has no column '{name}'; choose from {', '.join(self)}")
        outdated = {"reason": ""} | ({"format": ""} if "kind" in changes else {})
        column = self[name]._replace(**outdated | changes)
        _require_sound(name, column, "The schema")
        self[name] = column
        return self

    def checked(self, origin: object = "The schema") -> Self:
        for name, column in self.items():
            _require_sound(name, column, origin)
        for role in SINGLE_ROLES:
            if len(names := [name for name, column in self.items() if column.role == role]) > 1:
                raise InputError(f"{origin} gives the role '{role}' to both '{names[0]}' and '{names[1]}'")
        return self

    def of_kind(self, *kinds: str) -> list[str]:
        """The inputs of these kinds. They are sorted, so that a file's order of columns does not count."""
        names = sorted((name for name, each in self.items() if each.role == INPUT), key=str.casefold)
        return [name for kind in kinds for name in names if self[name].kind == kind]

    def with_role(self, role: str) -> str | None:
        return next((name for name, column in self.items() if column.role == role), None)

    @property
    def group(self) -> str | None:
        """The column whose equal values tie rows together. An id does that too, if it repeats."""
        return self.with_role(GROUP) or self.with_role(IDENTITY)

    @property
    def inputs(self) -> list[str]:
        return self.of_kind(*KINDS)

    @property
    def left_out(self) -> dict[str, str]:
        """Each with the reason."""
        return {name: column.reason for name, column in self.items() if column.role == LEFT_OUT}

    def without(self, reasons: Mapping[str, str]) -> "Schema":
        changed = {
            name: self[name]._replace(role=LEFT_OUT, reason=reason) for name, reason in reasons.items()
        }
        return Schema({**self, **changed})

    def __repr__(self) -> str:
        rows = [(NAME, *Column._fields), *((name, *column) for name, column in self.items())]
        widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)

    def _repr_html_(self) -> str:
        return self.to_frame().to_html(index=False)


def _require_sound(name: str, column: Column, origin: object) -> None:
    def require(what: str, value: str, choices: Iterable[str]) -> None:
        if value and value not in choices:
            raise InputError(
                f"{origin} gives the column '{name}' the unknown {what} '{value}'; "
                f"choose from {', '.join(choices)}"
            )

    require("role", column.role, ROLES)
    require("kind", column.kind, KINDS)
    # A format that was left over from another kind means nothing.
    if column.kind in FORMATS:
        require("format", column.format, [each for formats in FORMATS.values() for each in formats])
