"""Which keys a dashboard shows, and in which section."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any, Literal, Self

from shiftlab.conf.values import Config
from shiftlab.experiments.runs.damage import read_config
from shiftlab.experiments.runs.folder import RunFolder
from shiftlab.experiments.runs.tracking import final_figures
from shiftlab.experiments.specs.run import declared_logs

Form = Literal["bars", "curve", "picture"]
Sections = dict[str, dict[str, Form]]

OF_EVERY_RUN = [
    *(("Results", key) for key in ("target_test_accuracy", "target_test_macro_accuracy", "seconds")),
    *(("Validation", f"{domain}_validation_accuracy") for domain in ("target", "source")),
]
OF_DIAGNOSTICS = [("Features", key) for key in ("a_distance", "tsne_before", "tsne_after")]


@dataclass(frozen=True)
class Logged:
    method: str
    declared: list[tuple[str, str]]
    keys: dict[str, Form]

    @classmethod
    def by_run(cls, folder: RunFolder, result: dict[str, Any] | None) -> Self:
        """What its mirror has been given so far."""
        method = read_config(folder)["method"]
        keys: dict[str, Form] = dict.fromkeys(final_figures(result) if result else (), "bars")
        lines = folder.curves.read_text(encoding="utf-8").splitlines() if folder.curves.is_file() else []
        # A method without steps leaves one point, which makes no line.
        form: Form = "bars" if result and len(lines) == 2 else "curve"
        keys |= {name: form for name in next(csv.reader(lines), []) if name not in ("step", "seconds")}
        keys |= {path.stem: "picture" for path in folder.figures.glob("*.png") if result}
        return cls(method["name"], declared_logs(method), keys)

    @classmethod
    def by_method(cls, method: Config) -> Self:
        """What it will log, as far as that is known before a run."""
        form: Form = "curve" if method["steps"] else "bars"
        keys: dict[str, Form] = {key: "bars" if name == "Results" else form for name, key in OF_EVERY_RUN}
        keys |= {key: form for keys in method["logs"].values() for key in keys if "*" not in key}
        return cls(method["name"], declared_logs(method), keys)


def arrange(logged: Sequence[Logged]) -> Sections:
    """Each key gets one panel. One that no method declares goes under the name of its method."""
    places = dict.fromkeys(
        [*OF_EVERY_RUN, *(place for each in logged for place in each.declared), *OF_DIAGNOSTICS]
    )
    forms = _forms(pair for each in logged for pair in each.keys.items())
    sections: Sections = {}
    for section, pattern in places:
        for key in sorted(key for key in forms if fnmatchcase(key, pattern)):
            sections.setdefault(section, {})[key] = forms.pop(key)
    for each in logged:
        for key in sorted(forms.keys() & each.keys):
            sections.setdefault(each.method, {})[key] = forms.pop(key)
    return sections


def _forms(pairs: Iterable[tuple[str, Form]]) -> dict[str, Form]:
    """A key that is a curve for any method is drawn as one."""
    return dict(sorted(pairs, key=lambda pair: pair[1] == "curve"))
