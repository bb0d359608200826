"""How a user's data is to be read, where it cannot say so itself."""

import codecs
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

from shiftlab.data.errors import require_choice, require_count, setting
from shiftlab.data.schema import INPUT, LEFT_OUT, SINGLE_ROLES, Column, Schema

MARKS = {"auto": None, "point": ".", "comma": ","}
DATE_ORDERS = ("auto", "day-first", "month-first")
TASKS = ("auto", "classification", "regression")
REMEMBERED = ("decimal", "dates", "encoding")


@dataclass(frozen=True)
class Reading:
    """docs/inputs.md describes each setting."""

    label: str | None = None
    task: str = "auto"
    """Whether the label is a class or a quantity."""
    id: str | None = None
    domain: str | None = None
    """It names each source row's site, device or period."""
    group: str | None = None
    """It names the patient or the machine, if one has several rows."""
    weight: str | None = None
    text: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    """They are learnt from, whatever speaks against it."""
    no_label: tuple[str, ...] = ()
    """Labels that mean that the class is not known."""
    exact_labels: bool = False
    """Every spelling of a label is a class, whatever it looks like."""
    decimal: str = "auto"
    dates: str = "auto"
    encoding: str = "utf-8-sig"
    sheet: tuple[str, ...] = ()
    """Each workbook is read from the one of these that it has."""
    skip_unreadable: bool = False
    sample: int | None = None
    """The most rows of one table that are learnt from. With 0, all are."""
    schema: tuple[tuple[str, Column], ...] = ()
    """The entries of a schema that the user has passed."""
    habits: Mapping[str, Any] = field(default_factory=dict, compare=False)
    """What a model remembers of other files. It counts only where a file shows nothing."""

    def __post_init__(self) -> None:
        require_choice(setting("decimal"), self.decimal, MARKS)
        require_choice(setting("task"), self.task, TASKS)
        require_choice(setting("dates"), self.dates, DATE_ORDERS)
        for name in ("exact_labels", "skip_unreadable"):
            require_choice(setting(name), getattr(self, name), (False, True))
        if self.sample is not None:
            require_count(setting("sample"), self.sample)
        if files := [name for name in self.sheet if name.lower().endswith((".csv", ".xlsx"))]:
            raise ValueError(
                f"{setting('sheet')} names a sheet of a workbook; "
                f"name the file {files[0]} in {setting('labels')}"
            )
        try:
            codecs.lookup(self.encoding)
        except LookupError as error:
            raise ValueError(f"Unknown encoding '{self.encoding}'; try cp1252, utf-16 or utf-8") from error

    @classmethod
    def of(cls, options: Mapping[str, Any], habits: Mapping[str, Any] | None = None) -> Self:
        """From those of the options that are its own and were given. One name may stand for a list."""
        typed = {name: _like(name, options[name]) for name in SETTINGS if options.get(name) is not None}
        given = {name: value for name, value in typed.items() if value != getattr(cls, name)}
        kept = {name: value for name, value in (habits or {}).items() if name not in given}
        return cls(**{name: kept[name] for name in REMEMBERED if name in kept}, **given, habits=kept)

    def following(self, schema: Schema) -> Self:
        """The schema names the label, the id and so on, unless an option does."""
        named: dict[str, Any] = {role: getattr(self, role) or schema.with_role(role) for role in SINGLE_ROLES}
        entries = ((name, each) for name, each in schema.checked().items() if each.role in (INPUT, LEFT_OUT))
        return replace(self, **named, schema=tuple(entries))

    def of_every_row(self) -> Self:
        """Another model's scores are matched with the whole target."""
        if self.sample:
            raise ValueError(f"With another model's scores, every row is read; leave out {setting('sample')}")
        return replace(self, sample=0)

    def insists_on(self, name: str) -> bool:
        """What the user says of these very files is never overruled."""
        return getattr(self, name) != "auto" and name not in self.habits

    @property
    def insisted_mark(self) -> str | None:
        return MARKS[self.decimal] if self.insists_on("decimal") else None

    def remembered(self, habits: Iterable[Mapping[str, Any]] = ()) -> dict[str, Any]:
        """For a model, with the last decimal mark that the files' `habits` showed."""
        values = {name: getattr(self, name) for name in REMEMBERED}
        if self.decimal == "auto" and (shown := [each["decimal"] for each in habits if "decimal" in each]):
            values["decimal"] = shown[-1]
        return {name: value for name, value in values.items() if value != getattr(Reading, name)}


SETTINGS = tuple(each.name for each in fields(Reading) if each.name not in ("schema", "habits"))


def as_names(values: Any) -> tuple[str, ...]:
    return tuple(
        map(str, values if isinstance(values, Iterable) and not isinstance(values, str) else [values])
    )


def _like(name: str, value: Any) -> Any:
    """A column may be named 7."""
    default = getattr(Reading, name)
    if default == ():
        return as_names(value)
    return value if isinstance(default, bool) or name == "sample" else str(value)
