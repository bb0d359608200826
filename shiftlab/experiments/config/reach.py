"""Which settings a run reads, found by following the `${...}` references from its method and scenario."""

import inspect
import re
from dataclasses import fields
from typing import Any

from shiftlab.conf.instantiate import locate
from shiftlab.conf.values import flatten
from shiftlab.datamodules.splitting.draw import Draw
from shiftlab.experiments.config.layers import Composed

INNERMOST_REFERENCE = re.compile(r"\$\{(?:oc\.\w+: *)?([\w.-]+)[^${}]*\}")
METHOD_KEYS = (
    *("name", "revision", "kinds", "uses", "oracle", "needs_labels", "mixed_precision", "steps"),
    *("coded_columns", "follow_target", "starts_from_model", "committee_first", "logs"),
    *("member", "teacher", "learner", "estimator", "system", "datamodule", "callbacks"),
)


class Reach:
    def __init__(self, composed: Composed) -> None:
        self.written = dict(flatten(composed.unresolved))
        self.resolved = dict(flatten(composed.config))
        scenario_keys = _scenario_keys(composed)
        self.roots = [
            "diagnostics",
            "trainer",
            "callbacks",
            "logger",
            *(f"method.{key}" for key in METHOD_KEYS),
        ]
        self.roots += [f"scenario.{key}" for key in scenario_keys]
        if "method.for_even_classes" in self.written:
            self.roots.append("assume.even_classes")
        self.keys: set[str] = set()
        pending = list(self.roots)
        while pending:
            if (root := pending.pop()) not in self.keys:
                self.keys.add(root)
                for key, value in self.written.items():
                    if _related(key, root):
                        pending += self._references(key, value)

    def __contains__(self, key: str) -> bool:
        return any(_related(key, reached) for reached in self.keys)

    def _references(self, key: str, value: Any) -> list[str]:
        found = []
        for text in value if isinstance(value, list) else [value]:
            while isinstance(text, str) and (match := INNERMOST_REFERENCE.search(text)):
                name = match[1].lstrip(".")
                if dots := len(match[1]) - len(name):
                    name = ".".join([*key.split(".")[:-dots], name])
                found.append(name)
                # One reference may complete another's name.
                word = re.sub(r"\W", "", str(self.resolved.get(name)))
                text = text[: match.start()] + word + text[match.end() :]
        return found


def _related(first: str, second: str) -> bool:
    """One key is the other, or lies inside it."""
    return f"{first}.".startswith(f"{second}.") or f"{second}.".startswith(f"{first}.")


def _scenario_keys(composed: Composed) -> list[str]:
    """A class of the user's own may read any key."""
    scenario, drawn = composed.spec.scenario, [each.name for each in fields(Draw)]
    if composed.spec.own or not scenario["_target_"].startswith("shiftlab."):
        return [*scenario, *drawn]
    return [
        "_target_",
        *inspect.signature(locate(scenario["_target_"])).parameters.keys() - {"settings"},
        *drawn,
    ]
