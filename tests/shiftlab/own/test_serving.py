"""An ONNX file takes a table's raw columns."""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

import shiftlab as package
from shiftlab.data.guessing import guess_schema
from shiftlab.data.raw import read_frame
from shiftlab.data.reading import Reading
from shiftlab.data.rows import dense
from shiftlab.data.schema import Column, Schema
from shiftlab.data.steps.columns import Columns
from shiftlab.models.stored.onnx_graph import FLOAT, Graph
from shiftlab.saved_model.onnx_columns import prepared
from tests.support import served


def both(step, frame, **fed):
    """The step's rows, by shiftlab and by onnxruntime."""
    graph, helper = Graph("/"), onnx.helper
    graph("Concat", *prepared(graph, step), axis=1, output="/rows")
    output = helper.make_tensor_value_info("/rows", FLOAT, None)
    whole = helper.make_graph(graph.nodes, "columns", list(graph.inputs.values()), [output], graph.constants)
    opsets = [helper.make_opsetid("", 20), helper.make_opsetid("ai.onnx.ml", 4)]
    model = helper.make_model(whole, opset_imports=opsets, ir_version=10).SerializeToString()
    return dense(step.apply(read_frame(frame, Path("rows")))), served(model, frame, **fed)[0]


def fitted(frame, **kinds):
    raw = read_frame(frame, Path("rows"))
    given = Schema({name: Column(kind=kind) for kind, names in kinds.items() for name in names})
    return Columns.fit([raw], guess_schema(raw.table, None, Reading().following(given)))


def test_gaps_codes_and_extreme_values_are_treated_alike():
    usual = np.random.default_rng(0).normal(5, 1, 100)
    known = pd.DataFrame(
        {"plain": usual, "gaps": [np.nan, *usual[1:]], "far": [4000, *usual[1:]], "same": 3.0}
    )
    step = fitted(known, number=list(known))
    columns = {each["name"]: each for each in step.numeric}
    assert columns["far"]["squeezed"]
    columns["same"]["valid"] = [0, 100]
    odd = [
        np.nan,
        5.5,
        9,
        99,
        99.9,
        998,
        999,
        9999,
        999997.99,
        -9,
        -99,
        -999,
        -97,
        8888,
        -88888,
        2147483647,
        1e20,
        -3e37,
        1234,
        -50,
    ]
    expected, found = both(step, pd.DataFrame(dict.fromkeys(known, odd)))
    np.testing.assert_allclose(found, expected, rtol=1e-6)
    assert expected[:, -1].sum() == 15


KNOWN = [
    ["McDonald", "New York", "a", "b.", "b", "b.", "", "C++", "(x|y)"],
    ["Straße", "m²", "½", "Ａｂ", "café", "µg", "ΟΔΟΣ", "東京", "ﬁne", "İz", "a…"],
    ["1", "2.0", "-3", "007", "1.5"],
    ["Yes", "no", "unknown"],
    ["NA", "None", "n/a.", "a  b", "a b", "."],
]
CELLS = [
    *(cell for values in KNOWN for cell in values),
    "+1",
    "1,0",
    "2",
    "7",
    "TRUE",
    "nein",
    "?",
    "null",
    "STRASSE",
    "cafe\u0301",
    "new\u00a0 york",
]


@pytest.mark.parametrize("values", KNOWN)
def test_categories_are_found_in_any_spelling(values):
    cells = [
        form(cell)
        for cell in CELLS
        for form in (str, str.upper, str.title, " {} ".format, "{}.".format, "{}x".format)
    ]
    step = fitted(pd.DataFrame({"kind": values}), category=["kind"])
    expected, found = both(step, pd.DataFrame({"kind": cells}))
    assert [
        cell for cell, first, second in zip(cells, expected, found, strict=True) if (first != second).any()
    ] == []
    assert expected.sum(0).all()
    assert not expected.sum(1).all()


@given(st.lists(st.text("abAß s.-1²0|\\é", max_size=4), min_size=2, max_size=12))
def test_any_categories_are_found_alike(cells):
    step = fitted(pd.DataFrame({"kind": cells[::2]}), category=["kind"])
    np.testing.assert_array_equal(*both(step, pd.DataFrame({"kind": cells})))


def test_two_thousand_long_categories():
    frame = pd.DataFrame({"town": [f"The Town of {number} on the River" for number in range(2100)]})
    np.testing.assert_array_equal(*both(fitted(frame, category=["town"]), frame))


def test_dates_come_as_seconds_and_ticks_as_text():
    random = np.random.default_rng(0)
    days = pd.date_range("1899-12-25", "2101-03-05", freq="D").to_series(index=None)
    days = days[days.dt.is_month_start | days.dt.is_month_end].reset_index(drop=True)
    born = (days + pd.to_timedelta(random.integers(86_400, size=len(days)), "s")).mask(days.index == 3)
    ways = random.choice(["Bus;Tram", "bus", " tram ; Foot", "", "Bus;Tram;Foot", "Foot|Bus"], len(days))
    frame = pd.DataFrame({"born": born, "ways": ways})
    step = fitted(frame, date=["born"], choices=["ways"])
    frame.loc[0, "ways"] = "Minibus;['Tram']"
    expected, found = both(step, frame, born=(born - pd.Timestamp(0)).dt.total_seconds().to_numpy())
    assert expected.shape[1] == 10
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_onnxruntime_alone_gives_predicts_results(run, frames):
    names = {"size": "inputs", "weight": "/val_0", "colour": "prediction"}
    source, target = (each.rename(columns=names) for each in frames)
    outcome = package.adapt(
        source, target, positive="EU", threshold=0.05, settings={"method.learner.trees": 3}
    )
    said = run("export", outcome.folder, "model.onnx").out
    assert "takes /val_0, inputs, prediction_" in said
    target.loc[:5, "prediction"] = ["GRÜN", "blue", None, " red", "Red", "blue"]
    target.loc[:2, "inputs"] = [np.nan, 999999, 40]
    predicted, found = served("model.onnx", target.rename(columns={"prediction": "prediction_"}))
    with pytest.warns(UserWarning, match="999999|new values"):
        expected = SimpleNamespace(classes=outcome.predict(target), chances=outcome.predict_proba(target))
    assert predicted.tolist() == expected.classes.tolist()
    np.testing.assert_allclose(found, expected.chances, atol=1e-4)
    metadata = onnxruntime.InferenceSession("model.onnx").get_modelmeta().custom_metadata_map
    assert json.loads(metadata["preprocessing"]) == {"step": "none"}


def test_a_teacher_that_stays_outside_is_an_input(run, frames):
    source, target = frames
    teacher = LogisticRegression().fit(source[["size"]], source["label"])
    outcome = package.adapt(
        teacher, target.assign(label=target["label"].mask(target.index > 11)), keep="colour"
    )
    assert "running LogisticRegression" in run("export", outcome.folder, "model.onnx").out
    predicted, found = served("model.onnx", target, current=teacher.predict_proba(target[["size"]]))
    assert predicted.tolist() == outcome.predict(target).tolist()
    np.testing.assert_allclose(found, outcome.predict_proba(target), atol=1e-5)
