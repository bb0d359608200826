"""An estimator of skada, named by one YAML file."""

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context, get_config
from sklearn.linear_model import LogisticRegression

import shiftlab as package
from tests.support import ROOT

MOONS = ("--config-dir", ROOT / "examples", "scenario=moons", "method=linear_coral")


def test_it_predicts_as_skada_does_by_itself(shiftlab):
    shiftlab(*MOONS, short=False)
    data = package.build("moons", "source_only", config_dir=ROOT / "examples").datamodule
    source, target = data.data.source, data.data.target
    assert not get_config()["enable_metadata_routing"]
    with config_context(enable_metadata_routing=True):
        import skada

        alone = skada.CORAL(LogisticRegression(max_iter=1000)).fit(
            np.concatenate([source.inputs, target.inputs]),
            np.r_[source.labels, np.full(len(target), -1)],
            sample_domain=np.repeat([1, -1], [len(source), len(target)]),
        )
        expected = alone.predict_proba(data.held_out.target.inputs)
    written = pd.read_csv(shiftlab.folder() / "predictions.csv").filter(like="probability_")
    np.testing.assert_allclose(written, expected, atol=1e-4)


@pytest.mark.parametrize("name", ["SubspaceAlignment", "KMMReweight", "OTMapping", "DASVMClassifier"])
def test_other_kinds_of_estimator_work(shiftlab, name):
    shiftlab(
        *MOONS, f"method.estimator._target_=skada.{name}", "~method.estimator.base_estimator", short=False
    )
    assert shiftlab.result()["metrics"]["target_test_accuracy"] > 0.55
