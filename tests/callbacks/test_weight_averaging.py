from functools import partial

import pytest
import torch
from lightning import Callback

from shiftlab.callbacks.learning_rate import LinearDecay
from shiftlab.callbacks.weight_averaging import WeightAveraging
from shiftlab.datamodules.contract import Part
from shiftlab.models import networks
from shiftlab.systems.supervised import Supervised
from tests.support import fit


def train(*callbacks):
    """The system, and its weight and rate after each of 2 x 4 updates."""
    torch.manual_seed(0)
    system = Supervised(
        networks.encoder, networks.head, partial(torch.optim.SGD, lr=1.0), input_shape=[3], class_count=2
    )
    weights, rates, watcher = [system.head[0].weight.detach().clone()], [], Callback()

    def watch(trainer, *_):
        weights.append(system.head[0].weight.detach().clone())
        rates.append(trainer.optimizers[0].param_groups[0]["lr"])

    watcher.on_train_batch_end = watch
    batches = [{"labeled": Part(torch.randn(4, 3), torch.randint(2, (4,)))} for _ in range(4)]
    fit(system, batches, [watcher, *callbacks], steps=1)
    return system, weights, rates


@pytest.mark.parametrize("decay", [0, 0.3])
def test_the_final_model_is_the_average_of_an_undisturbed_run(decay):
    _, (average, *plain), _ = train()
    system, (_, *weights), _ = train(WeightAveraging(decay))
    torch.testing.assert_close(weights, plain)
    for count, weight in enumerate(plain, 1):
        average = torch.lerp(weight, average, min(decay, count / (count + 9)))
    torch.testing.assert_close(system.head[0].weight.detach(), average)


@pytest.mark.parametrize(("share", "last_rates"), [(0.5, [1, 0.75, 0.5, 0.25]), (0, [1] * 4)])
def test_the_rate_holds_and_then_falls(share, last_rates):
    assert train(LinearDecay(share))[2] == [1] * 4 + last_rates
