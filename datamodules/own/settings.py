"""What a user says of their own data, through any door. Its defaults stand here and in `Reading`."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any, Self

from shiftlab.data.errors import require_choice, require_count, setting
from shiftlab.data.formats.schema_file import read_schema
from shiftlab.data.raw import Origin, Raw
from shiftlab.data.reading import SETTINGS, Reading
from shiftlab.data.steps.choosing import Features
from shiftlab.datamodules.splitting.draw import Draw

DRAWN = ("validation_rows", "shots", "imbalance", "absent_classes")


@dataclass(frozen=True)
class Files:
    target: Origin
    source: tuple[Origin, ...] = ()
    test: Origin | None = None
    """It may be the target."""
    labeled: Origin | None = None
    labels: Origin | None = None
    """A to_label.csv with some labels filled in."""
    earlier_labels: Origin | None = None
    """The log of the rounds before that one."""
    describe: Origin | None = None
    """A phrase for each class."""
    schema: Origin | None = None

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        if "target" not in options:
            raise ValueError("scenario=custom needs scenario.target=PATH")
        single = {
            name: _origin(options[name])
            for name in ("target", "test", "labeled", "labels", "earlier_labels", "describe", "schema")
            if name in options
        }
        if options.get("test") == "target":
            single["test"] = single["target"]
        source = options.get("source", [])
        return cls(source=tuple(map(_origin, source if isinstance(source, list) else [source])), **single)

    def name(self, with_folders: bool = False) -> str:
        """Such as `lab+clinic_to_field`."""

        def short(origin: Origin) -> str:
            path = Path(str(origin))
            stem = path.name if path.is_dir() else path.name.partition(".")[0]
            return f"{path.parent.name}/{stem}" if with_folders else stem

        sources = "+".join(map(short, self.source))
        return f"{sources}_to_{short(self.target)}" if sources else short(self.target)

    @property
    def transductive(self) -> bool:
        return self.test == self.target

    @property
    def targets(self) -> dict[str, Origin]:
        """The target, and any further files of its rows, by their roles."""
        roles = {
            "target": self.target,
            "labeled": self.labeled,
            "test": None if self.transductive else self.test,
        }
        return {role: origin for role, origin in roles.items() if origin is not None}

    @property
    def every(self) -> list[Origin]:
        return [
            *self.source,
            *self.targets.values(),
            *(each for each in (self.labels, self.describe, self.schema) if each is not None),
        ]


@dataclass(frozen=True)
class OwnSettings:
    """docs/own-data.md describes each setting."""

    files: Files
    reading: Reading
    features: Features
    draw: Draw
    use_target_labels: bool = False
    level: float | None = None
    """Of a quantity's ranges."""
    source_validation_rows: int = 0
    name: str = "custom"
    kind: str = "features"

    def __post_init__(self) -> None:
        require_choice("scenario.use_target_labels", self.use_target_labels, (False, True))
        require_count("scenario.source_validation_rows", self.source_validation_rows)
        if self.features.finetune and self.reading.domain is not None:
            raise ValueError(
                f"A backtest would fine-tune once for each domain; try {setting('domain')} "
                f"without {setting('finetune')}"
            )
        for name, value in vars(self.draw).items():
            if name not in DRAWN and value != getattr(Draw, name):
                raise ValueError(f"scenario.{name} is for the built-in scenarios; custom uses every row")

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        """From the keys of a config's `scenario`, or the options of `adapt`. None stands for the default."""
        given = {name: value for name, value in options.items() if value is not None}

        def own(kind: Any) -> dict[str, Any]:
            return {each.name: given[each.name] for each in fields(kind) if each.name in given}

        files, reading = Files.of(given), Reading.of(given)
        if files.schema is not None:
            reading = reading.following(read_schema(files.schema))
        return cls(files, reading, Features(**own(Features)), Draw(**own(Draw)), **own(cls))

    def paths(self) -> dict[str, Any]:
        """With `values`, the keys of a config. A data frame stands for itself."""
        found = {name: _plain(value) for name, value in vars(self.files).items()}
        return found | ({"test": "target"} if self.files.transductive else {})

    def values(self) -> dict[str, Any]:
        reading = {name: _plain(getattr(self.reading, name)) for name in SETTINGS}
        rest = {name: value for name, value in vars(self).items() if not is_dataclass(value)}
        return rest | reading | asdict(self.features) | {name: getattr(self.draw, name) for name in DRAWN}

    def changed(self) -> dict[str, Any]:
        """The paths, and those of the values that are not the default."""
        usual = OwnSettings(self.files, Reading(), Features(), Draw()).values()
        paths = {name: value for name, value in self.paths().items() if value is not None}
        return paths | {name: value for name, value in self.values().items() if value != usual[name]}


def _origin(value: Any) -> Origin:
    return value if isinstance(value, Raw) else Path(str(value)).expanduser().absolute()


def _plain(value: Any) -> Any:
    return (
        list(map(_plain, value))
        if isinstance(value, tuple)
        else str(value)
        if isinstance(value, Path)
        else value
    )
