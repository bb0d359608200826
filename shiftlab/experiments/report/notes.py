"""What a reader must know before trusting a table."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from shiftlab.conf.values import flatten
from shiftlab.experiments.report.labels import group_by
from shiftlab.experiments.report.published import published
from shiftlab.experiments.report.runs import Run

GROUPS = ("scenario=", "method=", "budget=", "ablation=")


def table_notes(cells: Sequence[tuple[str, list[Run]]], sources: Mapping[str, set[str]]) -> list[str]:
    """`cells` pairs a row's name with the runs of one of its cells; `sources` has each paper's scenarios."""
    records = [(name, runs[0].record) for name, runs in cells if runs[0].record["settings"]]
    rules = group_by((record for _, record in records), lambda record: record.get("selection", "unknown"))
    notes = [
        f"Selection: {rule}"
        + (f", for {_list(record['method'] for record in chosen)}." if len(rules) > 1 else ".")
        for rule, chosen in sorted(rules.items())
    ]
    if budgets := _list(record["settings"].get("budget", "?") for _, record in records):
        notes.append(f"Budget: {budgets}.")
    notes += [
        f"Subset: {subset}."
        for subset in sorted({s for _, record in records for s in record.get("subsets", [])})
    ]
    if scenarios := _list(record["scenario"] for _, record in records if record.get("transductive")):
        notes.append(f"Transductive (the test rows were the unlabelled training rows): {scenarios}.")
    notes += _assumptions(records) + _assumed_shares(records) + _typed_settings(records) + _tuning(records)
    if len({(name, record["scenario"]) for name, record in records if "code=" in name}) > 1:
        notes.append("Runs of different code have rows of their own. Repeat their sweep to update them.")
    notes += [f"Published: {source}." for source in sources]
    atda = published("atda")
    if beside_published := sources.get(atda["source"]):
        if any(record["method"] == "adabn" for _, record in records):
            notes.append("Beside adabn stands the paper's source only with BN, which we infer to be AdaBN.")
        notes += [
            f"The published figure under {scenario} is for {original}."
            for scenario, original in atda["stand_ins"].items()
            if scenario in beside_published
        ]
    return notes


def _assumptions(records: Sequence[tuple[str, dict]]) -> list[str]:
    scenarios = defaultdict(list)
    for _, record in records:
        augmentation = record["settings"].get("method", {}).get("system", {}).get("augmentation")
        if isinstance(augmentation, dict) and (
            flags := _list(k for k, on in augmentation.items() if on is True)
        ):
            scenarios[flags].append(record["scenario"])
    return [
        f"Augmentation assumes: {flags}, on {_list(names)}." for flags, names in sorted(scenarios.items())
    ]


def _assumed_shares(records: Sequence[tuple[str, dict]]) -> list[str]:
    pulled = []
    for _, record in records:
        method = dict(flatten(record["settings"].get("method", {})))
        has_even_prior = method.get("system.prior_strength") and method.get("system.prior") is None
        if method.get("callbacks.labeler.selector.alignment") or has_even_prior:
            pulled.append(record)
    methods, scenarios = (_list(record[key] for record in pulled) for key in ("method", "scenario"))
    return [f"Even classes are assumed by {methods}, on {scenarios}."] if pulled else []


def _typed_settings(records: Sequence[tuple[str, dict]]) -> list[str]:
    """Settings that no row's name shows, because no other run of the scenario differs in them."""
    typed = [
        (override, record)
        for name, record in records
        for override in record.get("overrides", [])
        if not override.startswith(GROUPS)
        and f"{override.partition('=')[0].rpartition('.')[2]}=" not in name
        and override not in record["settings"].get("tuning", {}).get("chosen", [])
    ]
    scopes = defaultdict(list)
    for override, uses in group_by(typed, lambda use: use[0]).items():
        methods, scenarios = (_list(record[key] for _, record in uses) for key in ("method", "scenario"))
        scopes["." if len(uses) == len(records) else f", for {methods} on {scenarios}."].append(override)
    return [f"Set: {' '.join(overrides)}{scope}" for scope, overrides in scopes.items()]


def _tuning(records: Sequence[tuple[str, dict]]) -> list[str]:
    return [
        f"Tuned: {name} on {record['scenario']}, by {tuning['objective'].replace('_', ' ')} "
        f"over {tuning['trials']} trials with {tuning['target_labels']} target labels, "
        f"then rerun on fresh seeds: {' '.join(tuning['chosen'])}."
        for name, record in records
        if (tuning := record["settings"].get("tuning"))
    ]


def _list(names: Iterable[str]) -> str:
    return ", ".join(sorted(set(names)))
