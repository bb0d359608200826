"""When a fall of the model's own confidence is an alarm."""

import pytest

from shiftlab.assessment.figures import Measured
from shiftlab.assessment.intervals import Figure
from shiftlab.monitoring.harm import Outlook, harm
from shiftlab.monitoring.moved import MovedColumn


@pytest.mark.parametrize(("move", "alarms"), [(0.0, 0), (0.05, 1)])
def test_a_less_sure_model_raises_an_alarm_only_if_an_input_has_moved(move, alarms):
    then, now = ({"accuracy": Figure(value, value - 0.01, value + 0.01)} for value in (0.9, 0.8))
    text = MovedColumn("text", 0.1 + move, 0.1, 1.0, move, None, move, "")
    reasons, _ = harm(Outlook(then, then, now, Measured({}), [text], []))
    assert len(reasons) == alarms
