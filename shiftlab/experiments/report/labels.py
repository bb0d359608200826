"""Naming a table's rows by the settings that differ, so that unlike runs never share a cell."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from shiftlab.conf.values import show
from shiftlab.experiments.report.runs import Run

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)
# These mostly repeat another setting, so they are named only where nothing else tells two runs apart.
DERIVED = ("scenario.sources.", "scenario.target.", "data.", "tuning.")


class Variant(NamedTuple):
    method: str
    budget: str
    ablation: str
    tuned: bool


class RowLabel(NamedTuple):
    variant: Variant
    oracle: bool
    scenario_settings: tuple[str, ...]
    method_settings: tuple[str, ...]

    def text(self, with_budget: bool) -> str:
        method, budget, ablation, tuned = self.variant
        words = [method, f"budget={budget}"] if with_budget else [method]
        if ablation != "none":
            words.append(ablation)
        if tuned:
            words.append("tuned")
        text = " ".join([*words, *self.scenario_settings, *self.method_settings])
        return f"{text} (oracle)" if self.oracle else text


def group_by(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def variant(run: Run) -> Variant:
    settings = run.record["settings"]
    return Variant(
        run.record["method"],
        settings.get("budget", "?"),
        settings.get("ablation", "none"),
        "tuning" in settings,
    )


def row_labels(runs: Sequence[Run]) -> list[RowLabel]:
    """One for each run. Pass one run of each hash and code."""
    known = [run for run in runs if run.settings]
    shared = {
        key
        for peers in group_by(known, lambda run: (run.record["scenario"], variant(run).budget)).values()
        for key in _varying(peers)
        if key.startswith("scenario.") and not key.startswith(DERIVED)
    }
    own: dict[Variant, set[str]] = defaultdict(set)
    peer_groups = group_by(known, lambda run: (run.record["scenario"], variant(run)))
    for (_, kind), peers in peer_groups.items():
        varying = _varying(peers)
        keys = {key for key in varying if not key.startswith(DERIVED)}
        for key in sorted(varying - keys):
            if _distinct(peers, keys | {key}) > _distinct(peers, keys):
                keys.add(key)
        own[kind] |= keys - shared
    labels = [
        RowLabel(variant(run), run.record["oracle"], _words(run, shared), _words(run, own[variant(run)]))
        for run in runs
    ]
    cells = group_by(range(len(runs)), lambda index: (runs[index].record["scenario"], labels[index]))
    for index, (run, label) in enumerate(zip(runs, labels, strict=True)):
        alike = [runs[each] for each in cells[run.record["scenario"], label]]
        words = []
        if not run.settings or len({each.record["hash"] for each in alike}) > 1:
            words.append(f"hash={run.record['hash']}")
        if sum(each.record["hash"] == run.record["hash"] for each in alike) > 1:
            words.append(f"code={str(run.code)[:6]}")
        labels[index] = label._replace(method_settings=(*label.method_settings, *words))
    return labels


def _varying(runs: Sequence[Run]) -> set[str]:
    keys = {key for run in runs for key in run.settings} if len(runs) > 1 else set()
    return {key for key in keys if _distinct(runs, {key}) > 1}


def _distinct(runs: Sequence[Run], keys: set[str]) -> int:
    return len({tuple(repr(run.settings.get(key, ...)) for key in keys) for run in runs})


def _words(run: Run, keys: set[str]) -> tuple[str, ...]:
    words = []
    for name, alike in group_by(sorted(keys & set(run.settings)), _short_name).items():
        values = {key: show(run.settings[key])[: 8 if key.startswith("data.") else None] for key in alike}
        same = len(set(values.values())) == 1
        words += (
            [f"{name}={values[alike[0]]}"] if same else [f"{key}={value}" for key, value in values.items()]
        )
    return tuple(words)


def _short_name(key: str) -> str:
    parts = [part for part in key.split(".") if part not in ("scenario", "method", "system", "datamodule")]
    return key if key.startswith(DERIVED) else ".".join(parts[-2:]) or key
