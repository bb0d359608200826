import runpy

import pytest

from shiftlab.testing import MethodChecks
from tests.support import FAULTS, ROOT

TestEntropy = runpy.run_path(str(ROOT / "examples" / "test_entropy.py"))["TestEntropy"]


@pytest.mark.parametrize(
    ("system", "check", "message"),
    [
        ("Peeking", MethodChecks.test_hidden_labels_change_no_prediction, "does not declare"),
        (
            "Forgetful",
            MethodChecks.test_an_interrupted_run_resumes_to_the_same_predictions,
            "resumed run differs",
        ),
    ],
)
def test_a_flawed_extension_fails_its_check(tmp_path, system, check, message):
    checks = MethodChecks()
    checks.config_dir, checks.settings = FAULTS[1], ("method=mcc", f"method.system._target_=flawed.{system}")
    with pytest.raises(AssertionError, match=message):
        check(checks, tmp_path)
