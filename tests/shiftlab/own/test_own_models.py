"""Without labels, the user's own model decides as it did, whichever library made it."""

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler
from xgboost import XGBClassifier

import shiftlab
from shiftlab.saved_model import load_model
from tests.machines import INPUTS, QUICK, machines

SOURCE, TARGET = machines(300, 0, 0.3), machines(120, 1, 0.3)
MODEL = LogisticRegression().fit(SOURCE[INPUTS], SOURCE["label"])
SCORES = pd.DataFrame(MODEL.predict_proba(TARGET[INPUTS]), columns=MODEL.classes_)
EXPECTED = MODEL.predict(TARGET[INPUTS]).tolist()
IDS = np.random.default_rng(0).permutation(1000)[:120] + 100


def catboost(**options):
    return CatBoostClassifier(20, verbose=False, allow_writing_files=False, thread_count=1, **options)


def lightgbm():
    return LGBMClassifier(n_estimators=10, verbose=-1, n_jobs=1, min_data_per_group=5)


def encoding(encoder):
    columns = make_column_transformer((encoder, ["region"]), remainder=StandardScaler())
    return make_pipeline(columns, LogisticRegression())


def predicted(*arguments, **options):
    return shiftlab.adapt(*arguments, **options).predictions["prediction"].tolist()


def with_regions(frame, codes):
    """The region tells much, and the names of the other columns are awkward."""
    told = np.where(np.arange(len(frame)) % 5, frame["label"] == "fault", 2)
    named = frame[INPUTS].rename(columns={"heat": "oil heat", "shake": "shake_of the_axle"})
    return named.assign(region=np.array(codes, object)[told])


LIBRARIES = {
    "catboost": lambda: catboost(cat_features=["region"]),
    "catboost in a search": lambda: make_pipeline(GridSearchCV(catboost(cat_features=("region",)), {}, cv=2)),
    "lightgbm": lightgbm,
    "calibrated lightgbm": lambda: CalibratedClassifierCV(lightgbm(), cv=2),
    "xgboost": lambda: XGBClassifier(n_estimators=10, enable_categorical=True, n_jobs=1),
    "boosted trees": lambda: HistGradientBoostingClassifier(max_iter=10),
    "one-hot": lambda: encoding(make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder())),
    "ordinal": lambda: encoding(OrdinalEncoder()),
}


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("codes", [("01", "02", "NA"), ("7", "11", "12"), (1, 2, 3)])
def test_columns_and_categories_are_matched_as_its_library_does(tmp_path, library, codes):
    source, target = with_regions(SOURCE, codes), with_regions(TARGET, codes)
    kind = (
        pd.CategoricalDtype(codes[::-1]) if library[-2:] in ("bm", "es") or library == "xgboost" else object
    )
    model = LIBRARIES[library]().fit(source.astype({"region": kind}), SOURCE["label"] == "fault")
    expected = model.predict_proba(target.astype({"region": kind}))
    written = target.assign(
        region=target["region"].map(lambda code: f"{code:02}" if code in (1, 2, 3) else code)
    )
    written.iloc[:, ::-1].to_csv(tmp_path / "target.csv", index=False)
    outcome = shiftlab.adapt(model, tmp_path / "target.csv")
    np.testing.assert_allclose(outcome.predictions.filter(like="probability"), expected, atol=1e-5)
    np.testing.assert_allclose(outcome.predict_proba(target.iloc[:, [2, 0, 3, 1]]), expected, atol=1e-5)


@pytest.mark.parametrize(
    "model", [LogisticRegression(), catboost(), lightgbm()], ids=lambda each: type(each).__name__
)
def test_a_model_of_an_array_keeps_the_targets_order_of_columns(tmp_path, model):
    model.fit(SOURCE[INPUTS].to_numpy(), SOURCE["label"])
    expected, backwards = model.predict(TARGET[INPUTS].to_numpy()).ravel().tolist(), TARGET[INPUTS[::-1]]
    with pytest.warns(UserWarning, match="taken in their order: heat, shake, noise"):
        outcome = shiftlab.adapt(model, TARGET[INPUTS], tmp_path)
    assert outcome.predict(backwards).tolist() == expected
    assert load_model(tmp_path).predict(backwards, current=model) == expected
    assert shiftlab.adapt(outcome, backwards).predict(backwards).tolist() == expected


def catboost_with_threshold():
    model = catboost().fit(SOURCE[INPUTS], SOURCE["label"])
    model.set_probability_threshold(0.9)
    return model


THRESHOLDS = {
    "fixed": FixedThresholdClassifier(LogisticRegression(), threshold=0.15, pos_label="fault"),
    "high": FixedThresholdClassifier(RandomForestClassifier(10, random_state=0), threshold=0.9),
    "tuned": TunedThresholdClassifierCV(make_pipeline(StandardScaler(), LogisticRegression(C=0.01)), cv=2),
    "last step": make_pipeline(
        StandardScaler(), FixedThresholdClassifier(LogisticRegression(), threshold=0.9)
    ),
}


@pytest.mark.parametrize("name", [*THRESHOLDS, "catboost"])
def test_its_own_threshold_stands(name):
    model = (
        catboost_with_threshold()
        if name == "catboost"
        else THRESHOLDS[name].fit(SOURCE[INPUTS], SOURCE["label"])
    )
    outcome, later = shiftlab.adapt(model, TARGET[INPUTS]), machines(3000, 2)[INPUTS]
    assert outcome.predictions["prediction"].tolist() == model.predict(TARGET[INPUTS]).tolist()
    assert outcome.predict(later).tolist() == model.predict(later).tolist()
    assert (model.predict(later) != model.classes_[model.predict_proba(later).argmax(1)]).any()


def test_the_predictions_of_a_score_file_show_its_threshold_and_the_user_may_set_another():
    flags = np.where(SCORES["fault"] > 0.1, "fault", "fine").tolist()
    scores = SCORES.assign(prediction=flags)
    assert predicted(TARGET[INPUTS], current=scores) == flags != EXPECTED
    assert predicted(TARGET[INPUTS], current=scores, positive="fine") == flags
    assert predicted(TARGET[INPUTS], current=scores, threshold=0.5) == EXPECTED
    with pytest.warns(UserWarning, match="neither its likeliest class nor a threshold"):
        assert predicted(TARGET[INPUTS], current=scores.assign(prediction=flags[::-1])) == EXPECTED


@pytest.mark.parametrize(
    ("name", "ids"), [("id", IDS), ("part_no", IDS), ("serial", [f"s{each}" for each in IDS])]
)
@pytest.mark.parametrize("is_named", [True, False])
def test_rows_of_scores_are_matched_by_their_ids(run, name, ids, is_named):
    TARGET[INPUTS].assign(**{name: ids}).to_csv("target.csv", index=False)
    scores = SCORES.assign(**{name: ids})[["fault", name, "fine"]]
    scores.sort_values("fault").to_csv("scores.csv", index=False)
    named = ("--id", name) if is_named else ()
    run("adapt", "target.csv", "--current", "scores.csv", "--out", "run", *named)
    run("predict", "run", "target.csv", "--current", "scores.csv")
    for path in ("run/predictions.csv", "predictions.csv"):
        assert pd.read_csv(path)["prediction"].tolist() == EXPECTED


def test_the_model_in_use_is_compared_on_the_same_rows():
    scores = SCORES.assign(id=IDS).sort_values("fault").reset_index(drop=True)
    outcome = shiftlab.adapt(SOURCE, TARGET.assign(id=IDS), current=scores, id="id", settings=QUICK)
    assert outcome.result["assessment"]["current"]["differing"] < 0.05


def test_frames_are_matched_by_their_index():
    target, scores = TARGET[INPUTS], SCORES.sort_values("fault")
    assert predicted(target, current=scores) == EXPECTED
    assert predicted(target.set_axis(IDS), current=SCORES.set_axis(IDS).sort_index()) == EXPECTED
    assert predicted(target.set_axis(IDS), current=SCORES) == EXPECTED


def test_an_order_that_is_in_doubt_is_refused(tmp_path):
    TARGET[INPUTS].to_csv(path := tmp_path / "target.csv", index=False)
    SCORES.sort_values("fault").to_csv(tmp_path / "scores.csv")
    for target, scores in (
        (TARGET[INPUTS].sample(frac=1, random_state=0), SCORES),
        (path, SCORES.sort_values("fault")),
        (path, tmp_path / "scores.csv"),
        (TARGET[INPUTS].assign(id=IDS // 50), SCORES.assign(id=IDS // 50)[::-1]),
        (TARGET[INPUTS].assign(id=IDS), SCORES.assign(id=IDS + 1)),
    ):
        with pytest.raises(ValueError, match="order of the rows"):
            shiftlab.adapt(target, current=scores)


@pytest.mark.parametrize(
    ("heading", "classes", "options"),
    [
        ("probability_fault", ("fault", "fine"), {}),
        ("risk", ("fault", "fine"), {"positive": "fault"}),
        ("score", (1, 0), {}),
    ],
)
def test_one_column_of_scores_serves_for_two_classes(heading, classes, options):
    names = dict(zip(("fault", "fine"), classes, strict=True))
    target = TARGET.assign(label=TARGET["label"].map(names).astype(object)[:30])
    both = shiftlab.adapt(target, current=SCORES.rename(columns=names), **options)
    one = shiftlab.adapt(target, current=SCORES["fault"].rename(heading), **options)
    pd.testing.assert_frame_equal(one.predictions, both.predictions, atol=1e-4)
    later = one.predict(target, current=SCORES[["fault"]].set_axis([heading], axis=1))
    assert later.tolist() == both.predictions["prediction"].tolist()


def test_one_column_that_leaves_the_classes_open_gets_a_question():
    with pytest.raises(ValueError, match="name both in `classes`"):
        shiftlab.adapt(TARGET[INPUTS], current=SCORES["fault"].rename("probability_fault"))
    with pytest.raises(ValueError, match="Which class is the column 'risk'"):
        shiftlab.adapt(TARGET, current=SCORES["fault"].rename("risk"))
    with pytest.raises(ValueError, match="no probability"):
        shiftlab.adapt(TARGET, current=100 * SCORES["fault"].rename("probability_fault"))
    assert predicted(TARGET[INPUTS], current=SCORES["fault"], classes=["fine", "fault"]) == EXPECTED
