"""What the user asked of `adapt`."""

import csv
import io
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

import pandas as pd

from shiftlab.adapting.teachers import with_teachers
from shiftlab.conf.values import Config, absolute
from shiftlab.data.raw import Origin, Raw, as_origin
from shiftlab.data.reading import as_names
from shiftlab.data.schema import Schema
from shiftlab.datamodules.own.settings import OwnSettings
from shiftlab.experiments.runs.folder import RunFolder
from shiftlab.experiments.specs.run import GoalSpec
from shiftlab.saved_model import model_folder


@dataclass(frozen=True)
class Request:
    """`shiftlab.adapt` documents each option."""

    own: OwnSettings
    goal: GoalSpec
    seed: int
    target_labels: str
    teachers: list[Origin]
    """The models that are adapted in place of a source: run folders, and then tables of scores."""
    current: Origin | None
    """Beside a source, the scores of a model to compare with."""
    cautions: list[str]
    """About those models."""
    private: bool | None
    """None if the user did not say."""
    settings: Sequence[str] | Mapping[str, Any]
    """Hydra's overrides, as they were typed or as values."""
    config_dir: str | None

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        """From the keywords of `shiftlab.adapt`, or the command's options."""
        options = with_teachers(options)
        if isinstance(phrases := options["describe"], Mapping | pd.Series):
            table = pd.DataFrame({"class": list(as_names(phrases.keys())), "phrase": dict(phrases).values()})
            options = {**options, "describe": table}
        if isinstance(schema := options["schema"], Schema):
            options = {**options, "schema": schema.checked().to_frame()}
        origins = {
            name: None if options[name] is None else as_origin(options[name], name, options["id"])
            for name in ("source", "target", "labels", "describe", "schema")
        }
        named = {**options, **origins}
        own = OwnSettings.of(named)
        if named["current"] is not None:
            own = replace(own, reading=own.reading.of_every_row())
        plain = {
            name: named[name]
            for name in ("seed", "target_labels", "teachers", "current", "cautions", "private")
        }
        return cls(
            own,
            _goal(options),
            **plain,
            settings=options["settings"] or (),
            config_dir=options.get("config_dir"),
        )

    def going_on(self, folder: RunFolder) -> Self:
        """With what earlier runs have settled: privacy, and the labels that new ones add to."""
        request = self
        if self.private is None:
            # A teacher is named by its run's folder, or by the folder `model` in that.
            models = [each for each in self.teachers if isinstance(each, Path) and each.is_dir()]
            earlier = [folder, *(RunFolder(model_folder(each).parent) for each in models)]
            request = replace(request, private=any(each.is_private for each in earlier))
        if self.own.files.labels is not None and folder.typed_labels.is_file():
            files = replace(self.own.files, earlier_labels=folder.typed_labels)
            request = replace(request, own=replace(self.own, files=files))
        return request

    def config(self) -> Config:
        """The plain values of its run, without those that have their defaults."""
        teachers = [each if isinstance(each, Raw) else str(each) for each in self.teachers]
        config = {"scenario": self.own.changed(), "goal": asdict(self.goal), "seed": self.seed}
        config |= {"private": bool(self.private)}
        return config | ({"teachers": teachers} if teachers else {})

    def command(self, out: Path, settings: Sequence[str]) -> str | None:
        """For a shell, from any folder. Data frames have no path to name."""
        if any(isinstance(each, Raw) for each in (*self.own.files.every, *self.teachers, self.current)):
            return None
        values = self.own.changed()
        values.pop("earlier_labels", None)
        if self.current is not None:  # which reads every row by itself
            del values["sample"]
        folders = [str(each) for each in self.teachers if Path(str(each)).is_dir()]
        paths = [*values.pop("source"), *folders, values.pop("target")]
        words = ["shiftlab", "adapt", *paths, "--out", str(out), *settings]
        values |= asdict(self.goal) | {"seed": self.seed}
        values |= {"objective": self.goal.objective != "accuracy" and self.goal.objective}
        values |= {"target_labels": self.target_labels != "auto" and self.target_labels}
        scores = [
            each for each in (*self.teachers, self.current) if each is not None and str(each) not in folders
        ]
        values |= {"current": scores, "private": self.private}
        values |= {"config_dir": self.config_dir and absolute(self.config_dir)}
        for name, value in values.items():
            option = f"--{name.replace('_', '-')}"
            if name in ("no_label", "sheet", "current"):
                words += [f"{option}={each}" for each in value]
            elif value or (name == "sample" and value is not None):
                words.append(option if value is True else f"{option}={_spelt(value)}")
        return shlex.join(words)


def _goal(options: Mapping[str, Any]) -> GoalSpec:
    classes, shares = options["classes"], options["shares"]
    classes = None if classes is None else list(as_names(classes))
    if isinstance(shares, Mapping | pd.Series):
        named, shares = list(as_names(shares.keys())), dict(shares).values()
        if classes is not None and set(classes) != set(named):
            raise ValueError("The shares and the classes name different classes; the shares alone are enough")
        classes = named
    shares = None if shares is None else list(map(float, shares))
    return GoalSpec.parse({**options, "classes": classes, "shares": shares})


def _spelt(value: Any) -> str:
    if not isinstance(value, list):
        return str(value)
    csv.writer(line := io.StringIO(), lineterminator="").writerow(value)
    return line.getvalue()
