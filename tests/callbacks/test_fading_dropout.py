from shiftlab.callbacks.fading_dropout import FadingDropout
from shiftlab.models.layers import FastDropout
from tests.support import fit
from tests.systems.test_atda import make_system, part


def test_the_rate_falls_over_the_last_share_and_is_put_back():
    system, rates = make_system(), []
    system.encoder.insert(0, FastDropout(0.5))
    system.encoder[0].register_forward_pre_hook(lambda layer, _: rates.append(layer.p))
    fit(system, [{"labelers": part(8)}], [FadingDropout(0.5)], steps=7)
    assert rates == [0.5] * 5 + [0.375, 0.25, 0.125]
    assert system.encoder[0].p == 0.5
