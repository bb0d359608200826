"""The step `columns` as ONNX nodes. A test holds the two to the same rows."""

from functools import partial, reduce
from typing import Any

import numpy as np
from onnx import numpy_helper

from shiftlab.data.steps.columns import Columns, waves
from shiftlab.data.steps.outliers import CODE, HUGE, ROOM, SHORT_CODE, SQUEEZE, listed_codes
from shiftlab.models.stored.onnx_graph import DOUBLE, INTEGER, Graph
from shiftlab.saved_model.spellings import category_patterns, one_of, tick_pattern

LONGEST_PATTERN = 10_000
"""In bytes. With far longer ones, RE2 runs out of memory, and logs that for every row."""
DAY, THURSDAY = 86_400.0, 3.0
PART_VALUES = {
    "month": np.arange(1.0, 13),
    "weekday": np.arange(7.0),
    "hour": np.add.outer(np.arange(24), np.arange(60) / 60).ravel(),
}
CYCLE_DAYS, CYCLE_YEARS = 146_097.0, 400
"""The calendar repeats itself after these."""

ColumnStep = dict[str, Any]


def prepared(graph: Graph, step: Columns) -> list[str]:
    """The stretches of a row, from an input for each column."""
    return [
        *(_numbers(graph, step.numeric) if step.numeric else ()),
        *(each for column in step.dates or () for each in _date(graph, column)),
        *(each for column in step.ticks or () for each in _ticks(graph, column)),
        *(_one_hot(graph, column) for column in step.categorical),
    ]


def _numbers(graph: Graph, columns: list[ColumnStep]) -> list[str]:
    inputs = (graph.column_input(each, "number", "numbers, with NaN for a gap") for each in columns)
    values = graph("Concat", *map(graph.column, inputs), axis=1)
    mean, scale = (np.array([each[key] for each in columns], float) for key in ("mean", "scale"))
    valid = np.array([each.get("valid") or (-np.inf, np.inf) for each in columns], float).T
    usual = np.array(
        [(not each.get("valid") and each.get("usual")) or (-np.inf, np.inf) for each in columns], float
    ).T
    squeezed, width = np.array([bool(each.get("squeezed")) for each in columns]), usual[1] - usual[0]

    def outside(low: np.ndarray, high: np.ndarray) -> str:
        return graph("Or", graph("Less", values, low), graph("Greater", values, high))

    is_short = graph("And", _is_among(graph, values, listed_codes(SHORT_CODE)), ~squeezed)
    is_huge = graph("GreaterOrEqual", graph("Abs", values), HUGE)
    is_code = reduce(partial(graph, "Or"), [_is_among(graph, values, listed_codes(CODE)), is_short, is_huge])
    is_code = graph("And", is_code, outside(usual[0] - ROOM * width, usual[1] + ROOM * width))
    gaps = reduce(
        partial(graph, "Or"), [graph("IsNaN", values), graph("IsInf", values), outside(*valid), is_code]
    )

    low, high = np.where(squeezed, usual, [[-np.inf], [np.inf]])
    inside, width = graph("Min", graph("Max", values, low), high), np.where(squeezed, width, 1)
    beyond = graph("Sub", values, inside)
    shrunk = graph("Log", graph("Add", graph("Div", graph("Abs", beyond), width), 1.0))
    tamed = graph("Add", inside, graph("Mul", graph("Mul", graph("Sign", beyond), SQUEEZE * width), shrunk))
    standard = graph("Where", gaps, 0.0, graph("Div", graph("Sub", tamed, mean), scale))
    flagged = [at for at, each in enumerate(columns) if each["flag_missing"]]
    flags = [graph("Gather", graph.floats(gaps), flagged, axis=1)] if flagged else []
    return [graph.floats(standard), *flags]


def _is_among(graph: Graph, values: str, listed: list[float]) -> str:
    keys, ones, zero = map(
        numpy_helper.from_array, (np.array(listed), np.ones(len(listed), np.int64), np.zeros(1, np.int64))
    )
    found = graph(
        "LabelEncoder", values, domain="ai.onnx.ml", keys_tensor=keys, values_tensor=ones, default_tensor=zero
    )
    return graph("Equal", found, 1)


def _one_hot(graph: Graph, column: ColumnStep) -> str:
    cells, spellings = graph.distinct(graph.column_input(column, "text", "text, empty for a gap"))
    exact, code = (
        _position(graph, cells, each) if each else None for each in category_patterns(column["values"])
    )
    assert code is not None
    code = code if exact is None else graph("Where", graph("Equal", exact, 0), code, exact)
    return graph.floats(
        graph(
            "Equal", graph.column(graph("Gather", code, spellings)), np.arange(1, len(column["values"]) + 1)
        )
    )


def _position(graph: Graph, cells: str, patterns: dict[int, str]) -> str:
    """From 1, or 0 if none matches. Each bit of it is one match, so that 2,000 values need about 11."""
    bits = []
    for bit in (1 << each for each in range((max(patterns) + 1).bit_length())):
        own = np.array([pattern for at, pattern in patterns.items() if (at + 1) & bit], object)
        chunks = np.cumsum([len(each.encode()) for each in own]) // LONGEST_PATTERN
        matches = [
            graph("RegexFullMatch", cells, pattern=one_of(own[chunks == each])) for each in np.unique(chunks)
        ]
        if matches:
            bits.append(graph("Mul", graph("Cast", reduce(partial(graph, "Or"), matches), to=INTEGER), bit))
    return reduce(partial(graph, "Add"), bits)


def _ticks(graph: Graph, column: ColumnStep) -> list[str]:
    cells = graph.column_input(column, "text", f"choices, joined with {column['separators'][0]}")
    patterns = (tick_pattern(choice, column["separators"]) for choice in column["values"])
    return [graph.column(graph.floats(graph("RegexFullMatch", cells, pattern=each))) for each in patterns]


def _date(graph: Graph, column: ColumnStep) -> list[str]:
    clock = "in UTC" if column["clock"] == "utc" else "as the clock showed them"
    given = graph.column_input(column, "date", f"seconds since 1970 {clock}, with NaN for a gap")
    gaps = graph("IsNaN", given)
    seconds = graph("Where", gaps, 0.0, given)

    def divided(values: str, size: float) -> tuple[str, str]:
        whole = graph("Floor", graph("Div", values, size))
        return whole, graph("Sub", values, graph("Mul", whole, size))

    def start(month: str) -> str:
        return graph("Gather", starts, graph("Cast", month, to=INTEGER))

    starts = graph.constant(
        np.arange(12 * CYCLE_YEARS + 2).astype("datetime64[M]").astype("datetime64[D]").astype(float)
    )
    days, of_day = divided(seconds, DAY)
    cycles, of_cycle = divided(days, CYCLE_DAYS)
    # With months of the mean length, a day 15 later lies in the true month or the next.
    month = divided(graph("Add", of_cycle, 15.0), CYCLE_DAYS / (12 * CYCLE_YEARS))[0]
    month = graph("Sub", month, graph("Cast", graph("Less", of_cycle, start(month)), to=DOUBLE))
    years, of_year = divided(month, 12.0)
    counts = {
        "month": of_year,
        "weekday": divided(graph("Add", days, THURSDAY), 7.0)[1],
        "hour": divided(of_day, 60.0)[0],
    }
    # The waves are looked up. A tree may split right at 0, where another sine's rounding has the other sign.
    found = [
        graph("Gather", wave, graph("Cast", counts[part], to=INTEGER))
        for part in column["parts"]
        for wave in waves(PART_VALUES[part], part)
    ]
    if year := column.get("year"):
        day = graph("Sub", of_cycle, start(graph("Mul", years, 12.0)))
        years = graph(
            "Add",
            graph("Add", years, graph("Mul", cycles, float(CYCLE_YEARS))),
            1970 + 1 / 366 - year["mean"],
        )
        years = graph("Add", years, graph("Div", day, 366.0))
        years = graph("Min", years, float(year.get("last", np.inf) - year["mean"]))
        found.append(graph("Div", years, float(year["scale"])))
    return [graph.column(graph.floats(graph("Where", gaps, 0.0, each))) for each in found]
