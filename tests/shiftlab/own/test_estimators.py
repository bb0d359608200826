import numpy as np
import pandas as pd
import pytest
import torch
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from shiftlab import ATDAClassifier, CommitteeClassifier, CommitteeRegressor, GDSDAClassifier

ATDA = {
    "recipe.pretrain_iterations": 25,
    "recipe.steps": 3,
    "recipe.iterations": 10,
    "recipe.optimizer.lr": 0.005,
}
GDSDA = {"method.teacher.datamodule.iterations": 40}
ESTIMATORS = [ATDAClassifier(ATDA), GDSDAClassifier(settings=GDSDA), CommitteeClassifier(trees=3)]

X, LABELS = make_blobs(300, 6, centers=3, random_state=0)
DOMAINS = np.repeat([1, 2, -1], 100)
X[DOMAINS < 0] += 1
NAMES = np.array(["ant", "bee", "cat"], dtype=object)[LABELS]
FEW = np.where(np.arange(300) < 215, NAMES, None)


def impossible(estimator):
    """As for scikit-learn's own forests: repeated rows draw other random numbers than weighted ones."""
    names = (f"check_sample_weight_equivalence_on_{form}_data" for form in ("dense", "sparse"))
    return (
        dict.fromkeys(names, "the members are random")
        if isinstance(estimator, CommitteeClassifier | CommitteeRegressor)
        else {}
    )


@parametrize_with_checks([*ESTIMATORS, CommitteeRegressor(trees=3)], expected_failed_checks=impossible)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "estimator",
    [*ESTIMATORS, ATDAClassifier(ATDA, plus=True), GDSDAClassifier(plus=False, settings=GDSDA)],
    ids=str,
)
@pytest.mark.parametrize("form", [sparse.csr_matrix, lambda rows: pd.DataFrame(rows, columns=list("abcdef"))])
def test_a_pipeline_adapts_writes_no_file_and_leaves_the_random_state(estimator, form, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    state = torch.get_rng_state()
    pipeline = make_pipeline(StandardScaler(with_mean=False), estimator)
    pipeline.fit(form(X), FEW, **{f"{pipeline.steps[-1][0]}__sample_domain": DOMAINS})
    assert pipeline.score(form(X[215:]), NAMES[215:]) > 0.9
    assert 0.6 < pipeline.predict_proba(form(X[215:])).max(1).mean() < 1
    assert not list(tmp_path.iterdir())
    assert torch.equal(state, torch.get_rng_state())


def test_atda_ignores_the_targets_labels():
    masked = np.where(DOMAINS < 0, -1, LABELS)
    first, second = (
        ATDAClassifier(ATDA).fit(X, labels, DOMAINS).predict_proba(X) for labels in (LABELS, masked)
    )
    np.testing.assert_array_equal(first, second)


def test_a_fitted_classifier_teaches_without_source_rows_or_labels():
    teacher = LogisticRegression().fit(X[:200], NAMES[:200])
    student = GDSDAClassifier(teacher=teacher).fit(X[200:], np.full(100, -1), DOMAINS[200:])
    assert student.score(X[200:], NAMES[200:]) > 0.9


MASKED = np.where(DOMAINS < 0, -1, LABELS)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("y", "domains"),
    [
        (MASKED, None),
        (MASKED, (DOMAINS < 0).astype(int)),
        (MASKED, DOMAINS > 0),
        (LABELS, np.where(DOMAINS < 0, "Target", "source").tolist()),
        (MASKED, np.where(DOMAINS < 0, "Oslo", "Rome")),
        ([str(each) if each >= 0 else np.nan for each in MASKED], None),
        ([str(each) if each >= 0 else "" for each in MASKED], DOMAINS),
    ],
)
def test_every_way_of_marking_the_target_gives_one_model(y, domains):
    expected = ATDAClassifier(ATDA).fit(X, LABELS, DOMAINS).predict_proba(X)
    model = ATDAClassifier(ATDA).fit(X, y, domains)
    np.testing.assert_array_equal(model.predict_proba(X, sample_domain=domains), expected)
    assert model.score(X, y, sample_domain=domains) > 0.9


def test_minus_one_stays_a_class_in_a_source_and_unclear_domains_are_refused():
    assert ATDAClassifier(ATDA).fit(X, LABELS - 1, DOMAINS).classes_.tolist() == [-1, 0, 1]
    with pytest.raises(ValueError, match="none is known to be the target"):
        ATDAClassifier(ATDA).fit(X, LABELS, np.where(DOMAINS < 0, "Oslo", "Rome"))


def test_the_estimators_give_the_commands_warnings():
    frame = pd.DataFrame(X, columns=list("abcdef")).assign(a=np.random.default_rng(0).normal(50, 5, 300))
    scaled = frame.assign(a=frame["a"] * np.where(DOMAINS < 0, 1000, 1))
    with pytest.warns(UserWarning, match="'a' is about 1,000 times larger in the target"):
        ATDAClassifier(ATDA).fit(scaled, LABELS, DOMAINS)
    with pytest.warns(UserWarning, match=r"'f' \(a copy of the label\)"):
        model = ATDAClassifier(ATDA).fit(frame.assign(f=LABELS), LABELS, DOMAINS)
    np.testing.assert_array_equal(*(model.predict_proba(frame.assign(f=each)) for each in (LABELS, 0)))
    with pytest.raises(ValueError, match="'a' is about 1,000 times larger in these inputs"):
        model.predict(scaled.assign(f=LABELS)[200:])
    with pytest.warns(UserWarning, match="'a' is about 1,000 times larger in these inputs"):
        model.set_params(predict_anyway=True).predict(scaled.assign(f=LABELS)[200:])
    assert model.set_params(keep=["f"]).fit(frame.assign(f=LABELS), LABELS, DOMAINS).step_.left_out is None
