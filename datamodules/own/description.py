"""What was read of a user's data, in sentences, before any training."""

from collections.abc import Iterator

from shiftlab.data.errors import setting
from shiftlab.data.labels import MANY_CLASSES, QUANTITY_AS_CLASSES, may_be_quantity
from shiftlab.data.schema import GROUP, PLAIN_KINDS, WEIGHT
from shiftlab.data.steps.images import Pixels
from shiftlab.data.steps.mixed import Mixed
from shiftlab.data.table import listed
from shiftlab.datamodules.own.scenario import OwnScenario


def what_was_read(scenario: OwnScenario) -> dict[str, str]:
    """By their headings."""
    names, count, checks = scenario.class_names, len(scenario.source_labels), scenario.checks
    source = f"{count:,} source rows" if count else "no source"
    label = f"{len(names)} classes ({listed(names)})" if names else "and the label is a quantity"
    found = {
        "Data": f"{source}, {len(scenario.target_raw):,} target rows, {label}",
        "Inputs": scenario.outline.describe(),
    }
    if samples := list(_samples(scenario)):
        found["Sample"] = (
            f"the model learns from {' and '.join(samples)}, drawn at random, and every row is predicted. "
            f"{setting('sample')} sets the number."
        )
    if ignored := [f"{name} ({reason})" for name, reason in scenario.left_out.items() if name]:
        found["Columns left out"] = listed(ignored)
    if scenario.schema:
        found["Schema"] = (
            f"schema.csv says how each column was read. To change that, edit a copy for {setting('schema')}."
        )
    if (domains := scenario.source_domains) is not None:
        found["Domains"] = f"{len(set(domains) - {''}):,} in the column {scenario.data.reading.domain}"
    if name := scenario.schema.with_role(GROUP):
        found["Groups"] = (
            f"rows with the same '{name}' belong together, so no model is tested on a group that it has "
            f"learnt. That column is no input; {setting('keep')} would make it one."
        )
    if name := scenario.schema.with_role(WEIGHT):
        found["Weights"] = f"the column '{name}' says how much each row counts, and is no input."
    if len(checks):
        found["Your labels"] = f"{(~checks).sum()} teach the model, and {checks.sum()} only check it."
    if new := scenario.new_classes:
        counts = [
            f"{names[each]} (labelled in {(scenario.typed_labels.labels == each).sum()} rows)" for each in new
        ]
        found["New classes"] = listed(counts)
    return found


def _samples(scenario: OwnScenario) -> Iterator[str]:
    for path in dict.fromkeys(scenario.data.paths):
        if (table := scenario.data.open(path).table) is not None and table.sampled_from:
            spared = "" if table.stands_for is None else " (with more of rare classes)"
            yield f"{len(table):,} of the {table.sampled_from:,} rows of {table.path.name}{spared}"


def cautions(scenario: OwnScenario) -> list[str]:
    """They name columns and classes, and quote no cell."""
    found, step = [], scenario.outline
    if (
        may_be_quantity(scenario.class_names)
        and scenario.data.reading.task == "auto"
        and not scenario.data.reading.exact_labels
    ):
        found.append(f"{QUANTITY_AS_CLASSES} To predict a number, set {setting('task')} to regression.")
    is_guessed = scenario.data.is_quantity and scenario.data.reading.task == "auto"
    if is_guessed and (count := len(set(scenario.source_labels))) <= MANY_CLASSES:
        found.append(
            f"The labels are taken for a quantity, though they have only {count} values. "
            f"If each is a class, set {setting('task')} to classification."
        )
    if rare := [name for name, count in scenario.source_counts.items() if count == 1]:
        found.append(f"These classes have one source row, so they will hardly be learnt: {listed(rare)}")
    if isinstance(step, Mixed) and isinstance(step.parts[-1], Pixels):
        others = listed(scenario.schema.of_kind(*PLAIN_KINDS, "text", "vector"), 4)
        found.append(
            "Beside other columns, small images are read by a linear model of their pixels. If the images "
            f"matter most, name the rest ({others}) in {setting('ignore')}, and a network learns them."
        )
    return found
