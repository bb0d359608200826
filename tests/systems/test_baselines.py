import copy
import math
from functools import partial

import pytest
import torch
from torch.distributions import Normal, Poisson, kl_divergence
from torch.nn.functional import cross_entropy, softplus

from shiftlab.callbacks.learning_rate import InverseDecay
from shiftlab.datamodules.contract import Part
from shiftlab.models import networks
from shiftlab.systems import vfae
from shiftlab.systems.dann import DANN
from shiftlab.systems.drcn import DRCN
from shiftlab.systems.dsn import DSN
from shiftlab.systems.knn_ad import KnnAd
from shiftlab.systems.mmd import MMD
from tests.support import fit

SHAPE = [7, 9, 3]
SGD = partial(torch.optim.SGD, lr=0.1)
NETWORK = (SHAPE, 3, partial(networks.encoder, units=[6]), networks.head, SGD)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def batch():
    source, target = torch.randint(256, (2, 9, *SHAPE), dtype=torch.uint8)
    return {"source": Part(source, torch.arange(9) % 3), "target": Part(target[:5], torch.full([5], -1))}


def trained(system, batches, steps):
    system = copy.deepcopy(system)
    fit(system, batches, [], steps)
    return system


def differ(first, second):
    """The names of the parts whose weights differ."""
    pairs = zip(first.named_parameters(), second.parameters(), strict=True)
    return {name.partition(".")[0] for (name, one), other in pairs if not torch.equal(one, other)}


def test_dann_equals_its_update_written_out():
    system, batches = DANN(*NETWORK, domain_units=[4], reversal=0.5), [batch(), batch()]
    plain = copy.deepcopy(system)
    fit(system, batches, [InverseDecay()], steps=1)
    for p, each in zip((0, 0.25, 0.5, 0.75), batches * 2, strict=True):
        source, target = (plain.encoder(each[name].inputs) for name in ("source", "target"))
        class_loss = cross_entropy(plain.head(source), each["source"].labels)
        domain_loss = softplus(
            torch.cat([plain.adversary.head(source), -plain.adversary.head(target)])
        ).mean()
        reversal = 0.5 * (2 / (1 + math.exp(-10 * p)) - 1)
        plain.zero_grad()
        classifier = [*plain.encoder.parameters(), *plain.head.parameters()]
        (class_loss - reversal * domain_loss).backward(inputs=classifier, retain_graph=True)
        domain_loss.backward(inputs=list(plain.adversary.parameters()))
        torch.optim.SGD(plain.parameters(), 0.1 / (1 + 10 * p) ** 0.75).step()
    torch.testing.assert_close(system.state_dict(), plain.state_dict())


@pytest.mark.parametrize(
    ("make", "adapted"),
    [
        (lambda: MMD(*NETWORK, weight=1), {"encoder"}),
        (lambda: DSN(*NETWORK, [2], 2, [4], 1, 0, 0), {"encoder", "private", "decoder"}),
        (lambda: DSN(*NETWORK, [2], 2, [4], 0, 1, 0), {"encoder", "private"}),
        (lambda: DSN(*NETWORK, [2], 2, [4], 0, 0, 1), {"encoder", "adversary"}),
        (lambda: KnnAd(*NETWORK, 20, 3, least_share=0, margin=1, weight=1), {"encoder", "metric"}),
        (lambda: KnnAd(*NETWORK, 20, 3, 0, 1, 1, False, True, 0.5), {"encoder", "metric"}),
        (lambda: MMD(*NETWORK, 1, on_encoder=True, scaled_kernels=True), {"encoder"}),
    ],
)
def test_after_the_warm_up_each_loss_carries_the_target_to_its_own_parts(make, adapted):
    system, first = make(), batch()
    second = first | {"target": batch()["target"]}
    assert not differ(*(trained(system, [each], steps=0) for each in (first, second)))
    assert differ(*(trained(system, [each], steps=1) for each in (first, second))) == adapted


@pytest.mark.parametrize("source_anchors", [False, True])
def test_knn_ad_learns_nothing_from_rejected_rows(source_anchors):
    # All nine source rows vote, so no class gets more than about a third.
    system = KnnAd(*NETWORK, 9, 9, least_share=0.6, margin=1, weight=1, source_anchors=source_anchors)
    assert differ(system, trained(system, [batch()], steps=1)) == {"encoder", "head"}


@pytest.mark.parametrize(("source_anchors", "expected"), [(False, (0.2 + 0.8) / 3), (True, (0.4 + 0.6) / 2)])
def test_knn_ads_triplets_worked_by_hand(source_anchors, expected):
    system = KnnAd(*NETWORK, 9, 3, least_share=0, margin=1, weight=1, source_anchors=source_anchors)
    similarities = torch.tensor([[0.9, 0.1], [0.3, 0.5], [1.0, 1.0]])
    same_class = torch.tensor([[True, False], [False, True], [True, False]])
    found = system._triplet_loss(similarities, same_class, accepted=torch.tensor([True, True, False]))
    assert found.item() == pytest.approx(expected)


@pytest.mark.parametrize(("on_encoder", "width"), [(False, 4), (True, 7 * 9 * 3)])
def test_mmd_acts_on_the_first_dense_layer_or_on_what_the_head_receives(on_encoder, width):
    system = MMD(SHAPE, 3, networks.encoder, partial(networks.head, units=[4]), SGD, 1, on_encoder=on_encoder)
    assert system.encode(batch()["source"].inputs).shape == (9, width)


def test_drcn_rebuilds_the_target_and_then_classifies_the_source():
    plain, each = DRCN(*NETWORK, decoder_filters=2, corruption=1), batch()
    system, images = trained(plain, [each], steps=0), each["target"].inputs
    clean = images.permute(0, 3, 1, 2) / 255 - 0.5
    for loss in (
        lambda: (plain.decoder(plain.encoder(images * 0)) - clean).square().mean(),
        lambda: cross_entropy(plain.head(plain.encoder(each["source"].inputs)), each["source"].labels),
    ):
        plain.zero_grad()
        loss().backward()
        SGD(plain.parameters()).step()
    torch.testing.assert_close(system.state_dict(), plain.state_dict())


def test_vfaes_bound_equals_the_one_written_row_by_row(monkeypatch):
    monkeypatch.setattr(vfae, "_sample", lambda mean, _: mean)
    system = vfae.VFAE([6], 2, partial(networks.encoder, units=[5]), SGD, 3, [4], classification=0, mmd=0)
    system.source_offset.data += 0.3
    counts, labels = torch.randint(3, (5, 6)).float(), [1, 0, 1, -1, -1]

    def normal(mean, log_variance):
        return Normal(mean, (log_variance / 2).exp())

    expected = 0
    for row, label in zip(counts, labels, strict=True):
        hidden = system.encoder(row[None])[0] + 0.3 * (label >= 0)
        first = normal(system.mean(hidden), system.log_variance(hidden))
        rates = (system.decoder(torch.cat([first.mean, torch.tensor([label >= 0])])) - 4).exp()
        expected -= (Poisson(rates).log_prob(row) + (row + 1).lgamma()).sum()
        chances = torch.eye(2)[label] if label >= 0 else system.head(first.mean).softmax(0)
        for chance, one_hot in zip(chances, torch.eye(2), strict=True):
            second = normal(*system.second_encoder(torch.cat([first.mean, one_hot])).chunk(2))
            prior = normal(*system.second_decoder(torch.cat([second.mean, one_hot])).chunk(2))
            divergence = kl_divergence(second, Normal(0, 1)).sum() + kl_divergence(first, prior).sum()
            expected += chance * divergence + chance.xlogy(chance)
    parts = {"source": Part(counts[:3], torch.tensor(labels[:3])), "target": Part(counts[3:], None)}
    torch.testing.assert_close(system.training_step(parts)["loss"], expected / 5)


@pytest.mark.parametrize("method", ["dann", "mmd", "dsn", "drcn", "knn_ad"])
def test_a_target_of_one_row_in_bfloat16(shiftlab, method):
    shiftlab(f"method={method}", "scenario.target_rows=1", "precision=bf16-mixed")
    assert shiftlab.result()["rows"]["target"] == 1
