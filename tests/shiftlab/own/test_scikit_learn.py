"""scikit-learn's classifiers as methods."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from shiftlab.commands import export, predict
from shiftlab.conf.instantiate import instantiate
from shiftlab.data.rows import Block, Rows
from shiftlab.experiments.training.scikit_learner import fit_estimator, input_layers
from shiftlab.models.predictor import NetworkPredictor
from tests.support import served


def probabilities(folder):
    return pd.read_csv(folder / "predictions.csv").filter(like="probability_").to_numpy()


@pytest.fixture
def gappy(tmp_path):
    """The class follows from the shop and from whether `size` is given. Only the target lacks ages."""
    frames = []
    for seed, name in enumerate(("source", "target")):
        random = np.random.default_rng(seed)
        shop, gap = random.integers(40 + seed, size=900), random.random(900) < 0.3
        frame = pd.DataFrame(
            {"age": random.normal(size=900).round(2), "size": random.normal(size=900).round(2)}
        )
        frame = frame.assign(
            shop=[f"s{each:02}" for each in shop], label=(shop % 3 + gap + (frame["age"] > 1)) % 3
        )
        frame.loc[gap, "size"] = np.nan
        frame.loc[: 50 * seed - 1, "age"] = np.nan
        frame.to_csv(tmp_path / f"{name}.csv", index=False)
        frames.append(frame)
    return frames, (tmp_path / "source.csv", tmp_path / "target.csv")


def test_trees_get_gaps_and_categories_as_such(custom, shiftlab, gappy, tmp_path):
    (source, target), paths = gappy
    custom(
        *paths, "method=boosted_trees", "method.estimator.max_leaf_nodes=None", "method.estimator.max_iter=20"
    )
    shops = pd.CategoricalDtype(sorted(set(source["shop"])))
    inputs = [
        each.drop(columns="label").assign(shop=each["shop"].where(each["shop"] != "s40").astype(shops))
        for each in (source, target)
    ]
    direct = HistGradientBoostingClassifier(max_leaf_nodes=None, max_iter=20).fit(inputs[0], source["label"])
    # A value that lies midway between two of the source's may round to either side once it is standardised.
    agree = np.isclose(probabilities(shiftlab.folder()), direct.predict_proba(inputs[1]), atol=1e-4).all(1)
    assert agree.mean() > 0.97

    export.main([str(shiftlab.folder()), str(tmp_path / "model.onnx")])
    _, found = served(tmp_path / "model.onnx", pd.read_csv(paths[1]))
    np.testing.assert_allclose(found, probabilities(shiftlab.folder()), atol=1e-5)


def test_logistic_is_scikit_learns(custom, shiftlab, frames, tables):
    custom(*tables, "method=logistic", "scenario.ignore=[weight,colour]")
    source, target = (
        (each[["size"]] - frames[0]["size"].mean()) / frames[0]["size"].std(ddof=0) for each in frames
    )
    expected = LogisticRegression().fit(source, frames[0]["label"]).predict_proba(target)
    np.testing.assert_allclose(probabilities(shiftlab.folder()), expected, atol=1e-3)


@pytest.mark.parametrize("method", ["logistic", "boosted_trees"])
def test_a_run_predicts_and_teaches(custom, shiftlab, tables, tmp_path, method):
    custom(*tables, f"method={method}", "scenario.test=target")
    predict.main([str(shiftlab.folder()), str(tables[1]), "--out", str(tmp_path / "out.csv")])
    assert (tmp_path / "out.csv").read_bytes() == (shiftlab.folder() / "predictions.csv").read_bytes()
    student = shiftlab.elsewhere("student")
    custom(
        None,
        tables[1],
        "method=gdsda_plus",
        "scenario.test=target",
        f"teachers={shiftlab.folder()}",
        command=student,
    )
    taught = student.result()["metrics"]["teacher_test_accuracy"]
    assert taught == shiftlab.result()["metrics"]["target_test_accuracy"] > 0.6


@pytest.mark.parametrize("seen", [[0, 1, 2], [0, 2]])
@pytest.mark.parametrize(
    ("name", "outputs"),
    [
        ("linear_model.LogisticRegression", "logits"),
        ("linear_model.RidgeClassifier", "scores"),
        ("svm.LinearSVC", "scores"),
        ("discriminant_analysis.LinearDiscriminantAnalysis", "logits"),
        ("tree.DecisionTreeClassifier", "logits"),
        ("ensemble.RandomForestClassifier", "logits"),
        ("ensemble.ExtraTreesClassifier", "logits"),
        ("ensemble.HistGradientBoostingClassifier", "logits"),
        ("neural_network.MLPClassifier", "logits"),
    ],
)
def test_the_stored_arrays_answer_as_the_estimator_does(name, outputs, seen):
    random = np.random.default_rng(0)
    labels, new = random.choice(seen, 90), random.normal(size=(50, 3)).astype(np.float32)
    rows = Rows((random.normal(size=(90, 3)) + np.eye(3)[labels]).astype(np.float32), labels)
    estimator = instantiate({"_target_": f"sklearn.{name}"})
    estimator.set_params(**{key: 0 for key in estimator.get_params() if key == "random_state"})
    stored = fit_estimator(estimator, input_layers((Block("numbers", 3),), False), rows, 3).predictor
    assert (type(stored), stored.outputs) == (NetworkPredictor, outputs)
    if outputs == "logits":
        np.testing.assert_allclose(
            softmax(stored.scores(new), 1)[:, seen], estimator.predict_proba(new), atol=1e-4
        )
    else:
        np.testing.assert_array_equal(stored.scores(new).argmax(1), estimator.predict(new))


def test_a_classifier_that_cannot_be_stored_says_so_and_gives_its_results(
    custom, shiftlab, tables, tmp_path, capsys
):
    (tmp_path / "method").mkdir()
    (tmp_path / "method" / "neighbours.yaml").write_text(
        "defaults: [shared/scikit_learn@_here_, _self_]\nname: neighbours\nrevision: 1\n"
        "estimator: {_target_: sklearn.neighbors.KNeighborsClassifier}"
    )
    outcome = custom(*tables, "method=neighbours", "scenario.test=target", "--config-dir", tmp_path)
    assert "KNeighborsClassifier cannot be stored as plain arrays" in outcome.out
    assert shiftlab.result()["metrics"]["target_test_accuracy"] > 0.6
    assert len(probabilities(shiftlab.folder())) == 30
    with pytest.raises(SystemExit):
        predict.main([str(shiftlab.folder()), str(tables[1])])
    assert "could not be stored" in capsys.readouterr().err
