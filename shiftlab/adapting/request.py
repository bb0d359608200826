"""What the user asked of `adapt`, as the overrides of an ordinary run."""

import csv
import io
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from shiftlab.config.composer import literal
from shiftlab.config.values import absolute


@dataclass(frozen=True)
class Request:
    """`shiftlab.adapt` documents each field."""

    source: Path
    target: Path
    label: str | None = None
    seed: int = 0
    objective: str = "accuracy"
    classes: Sequence[Any] | None = None
    shares: Mapping[Any, float] | Sequence[float] | None = None
    id: str | None = None
    text: Sequence[str] = ()
    categorical: Sequence[str] = ()
    ignore: Sequence[str] = ()
    keep: Sequence[str] = ()
    no_label: Sequence[str] = ()
    exact_labels: bool = False
    sheet: Sequence[str] = ()
    decimal: str | None = None
    dates: str | None = None
    encoding: str | None = None
    skip_unreadable: bool = False
    target_labels: str = "auto"
    backbone: str | None = None
    image_size: int | None = None
    finetune: bool = False
    text_model: str | None = None
    labels: Path | None = None
    current: Path | None = None
    private: bool = False
    settings: Sequence[str] = ()
    from_frames: bool = False

    def overrides(self) -> list[str]:
        """Without the `settings`, which come after everything that is chosen for the user."""
        classes, shares = self._classes_and_shares()
        values = {
            "scenario.source": str(absolute(self.source)),
            "scenario.target": str(absolute(self.target)),
            **{
                f"scenario.{key}": getattr(self, key)
                for key in ("label", "decimal", "backbone", "image_size", "text_model")
            },
            **{
                f"scenario.{key}": list(getattr(self, key)) or None
                for key in ("text", "categorical", "ignore")
            },
            **{
                f"+scenario.{key}": getattr(self, key) or None
                for key in ("id", "dates", "encoding", "skip_unreadable", "finetune", "exact_labels")
            },
            "+scenario.keep": list(self.keep) or None,
            "+scenario.no_label": list(self.no_label) or None,
            "+scenario.worksheet": list(self.sheet) or None,
            "+scenario.sheet": self.labels and str(absolute(self.labels)),
            "goal.objective": self.objective,
            "goal.classes": classes,
            "goal.shares": shares,
            "seed": self.seed,
        }
        fixed = [
            "scenario=custom",
            "method=committee",
            "+scenario.whole_texts=true",
            "evidence=false",
            "calibrate=true",
            "wandb.mode=disabled",
        ]
        return [*fixed, *(f"{key}={literal(value)}" for key, value in values.items() if value is not None)]

    def command(self, out: Path, config_dir: str | None) -> str | None:
        """For a shell, from any folder. Data frames have no path to name."""
        classes, shares = self._classes_and_shares()
        values = asdict(self) | {
            "classes": classes,
            "shares": shares,
            "config_dir": config_dir and Path(config_dir),
        }
        words = ["shiftlab", "adapt", *(str(absolute(values.pop(key))) for key in ("source", "target"))]
        words += ["--out", str(out), *self.settings]
        defaults = {each.name: each.default for each in fields(self)}
        for name, value in values.items():
            if value and value != defaults.get(name) and name not in ("settings", "from_frames"):
                option = f"--{name.replace('_', '-')}"
                each: Any = value if name in ("no_label", "sheet") else [value]
                words += [option if one is True else f"{option}={_spelt(one)}" for one in each]
        return None if self.from_frames else shlex.join(words)

    def _classes_and_shares(self) -> tuple[list[str] | None, list[float] | None]:
        classes = None if self.classes is None else list(map(str, self.classes))
        if not isinstance(self.shares, Mapping):
            return classes, None if self.shares is None else list(map(float, self.shares))
        named = list(map(str, self.shares))
        if classes is not None and set(classes) != set(named):
            raise ValueError("The shares and the classes name different classes; the shares alone are enough")
        return named, list(map(float, self.shares.values()))


def _spelt(value: Any) -> str:
    if isinstance(value, list | tuple):
        csv.writer(line := io.StringIO(), lineterminator="").writerow(value)
        return line.getvalue()
    return str(absolute(value) if isinstance(value, Path) else value)
