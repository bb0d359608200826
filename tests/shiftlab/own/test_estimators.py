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

from shiftlab import ATDAClassifier, GDSDAClassifier

ATDA = {
    "recipe.pretrain_iterations": 25,
    "recipe.steps": 3,
    "recipe.iterations": 10,
    "recipe.optimizer.lr": 0.005,
}
GDSDA = {"method.teacher.datamodule.iterations": 40}
ESTIMATORS = [ATDAClassifier(ATDA), GDSDAClassifier(settings=GDSDA)]
X, LABELS = make_blobs(300, 6, centers=3, random_state=0)
DOMAINS = np.repeat([1, 2, -1], 100)
X[DOMAINS < 0] += 1
NAMES = np.array(["ant", "bee", "cat"], dtype=object)[LABELS]
FEW = np.where(np.arange(300) < 215, NAMES, None)


@parametrize_with_checks(ESTIMATORS)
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
