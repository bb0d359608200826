"""Numbers, categories, dates, texts, images and vectors in one table."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

import shiftlab as package
from shiftlab.commands import export
from shiftlab.data.formats.opening import read_raw
from shiftlab.data.raw import read_frame
from shiftlab.data.reading import Reading
from shiftlab.data.steps import text
from tests.support import encode, served

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
FILLERS = ["the", "parcel", "came", "today", "and", "it", "was", "quite"]
CARRIERS = {
    "text": lambda bit, random: " ".join([*random.choice(FILLERS, 5), ["broken", "lovely"][bit]]),
    "date": lambda bit, random: (
        f"{random.integers(1, 29)} {['Jan', 'Jul'][bit]} {random.integers(2023, 2025)}"
    ),
    "short vector": lambda bit, random: random.normal(4 * bit, size=3).tolist(),
    "embedding": lambda bit, random: random.normal(bit - 0.5, size=260),
    "image": lambda bit, random: {
        "bytes": encode(random.integers(120 * bit, 120 * bit + 99, (6, 6), np.uint8))
    },
    "many categories": lambda bit, random: f"town {random.integers(220) + 1000 * bit}",
}


def halves(seed, carrier, rows=160):
    """The number holds one bit of the class, and the other column the other."""
    random, labels = np.random.default_rng(seed), np.arange(rows) % 4
    other = [CARRIERS[carrier](label // 2, random) for label in labels]
    return pd.DataFrame({"x": random.normal(6 * (labels % 2)), "other": other, "label": labels})


def adapted(carrier, method="committee", rows=160):
    settings = {"method": method} | ({"method.learner.trees": 10} if method == "committee" else {})
    return package.adapt(halves(0, carrier, rows), halves(1, carrier), text_model="tfidf", settings=settings)


@pytest.mark.parametrize("carrier", CARRIERS)
def test_both_halves_of_the_signal_are_used_in_prediction_too(carrier):
    outcome, new = adapted(carrier, rows=4000 if "many" in carrier else 160), halves(2, carrier)
    assert np.mean(outcome.predict(new) == new["label"]) > 0.95
    np.testing.assert_array_equal(outcome.predict(halves(1, carrier)), outcome.predictions["prediction"])


@pytest.mark.parametrize("method", ["logistic", "boosted_trees", "atda", "gdsda_plus"])
def test_other_methods_take_mixed_columns(method):
    assert adapted("text", method).result["metrics"]["target_test_accuracy"] > 0.8


def test_many_categories_stay_sparse_and_the_model_exports(tmp_path):
    outcome = adapted("many categories", rows=2000)
    halves(2, "many categories").to_csv(tmp_path / "new.csv")
    rows = outcome.model.step.apply(read_raw(tmp_path / "new.csv", ["x"], Reading()))
    assert sparse.issparse(rows)
    assert rows.shape[1] > 400
    export.main([str(outcome.folder), str(tmp_path / "model.onnx")])
    names, _ = served(tmp_path / "model.onnx", halves(2, "many categories"))
    assert names.tolist() == list(map(str, outcome.model.predict(tmp_path / "new.csv")))


def test_a_text_stays_outside_the_export_and_the_other_columns_go_inside(tmp_path, capsys):
    outcome, new = adapted("text", "logistic"), halves(2, "text")
    export.main([str(outcome.folder), str(tmp_path / "model.onnx")])
    assert "preparing the text of other" in capsys.readouterr().out
    words = outcome.model.step.apply(read_frame(new, Path("new"))).toarray()[:, 1:]
    _, found = served(tmp_path / "model.onnx", new, inputs=words)
    np.testing.assert_allclose(found, outcome.predict_proba(new), atol=1e-5)


def test_a_list_of_another_length_is_named():
    source = halves(0, "short vector")
    source.at[4, "other"] = [1.0]
    with pytest.raises(ValueError, match="row 5, column 'other': this list does not have 3 numbers"):
        package.adapt(source, halves(1, "short vector"))


def test_the_commonest_terms_are_scikit_learns(monkeypatch):
    monkeypatch.setattr(text, "VOCABULARY", 30)
    documents = halves(0, "text")["other"].tolist()
    counter = CountVectorizer(ngram_range=(1, 2), binary=True)
    counts = np.asarray(counter.fit_transform(documents).sum(0)).ravel()
    kept = np.sort(np.argsort(-counts, kind="stable")[:30])
    step = text.TfIdf.fit([read_frame(pd.DataFrame({"note": documents}), Path("notes"))], ["note"])
    idf = TfidfTransformer().fit(counter.transform(documents)).idf_[kept]
    assert step.vocabulary == counter.get_feature_names_out()[kept].tolist()
    np.testing.assert_allclose(step.idf, idf / idf.mean(), atol=1e-5)
