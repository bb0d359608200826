"""Each of the later methods against its update, written out in plain PyTorch."""

import copy
import math
from functools import partial

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn.functional import cross_entropy, softplus

from shiftlab.callbacks.regularizers import Regularizers
from shiftlab.conf.instantiate import instantiate
from shiftlab.data.rows import Rows
from shiftlab.datamodules.contract import Part
from shiftlab.datamodules.splitting.split import TrainingData
from shiftlab.models import networks
from shiftlab.models.adversarial import Multilinear
from shiftlab.models.losses import avoidance, joint_mmd
from shiftlab.models.selection import centroid_labels
from shiftlab.systems.adda import ADDA
from shiftlab.systems.cdan import CDAN
from shiftlab.systems.coral import CORAL
from shiftlab.systems.fixmatch import FixMatch
from shiftlab.systems.mcc import MCC
from shiftlab.systems.mcd import MCD
from shiftlab.systems.self_training import SelfTraining
from shiftlab.systems.shot import SHOT
from tests.support import fit, same_weights, spec, weights

NETWORK = ([4], 3, partial(networks.encoder, units=[6]), networks.head, partial(torch.optim.SGD, lr=0.5))
SOURCE, TARGET = 3 * torch.randn(2, 9, 4, generator=torch.Generator().manual_seed(0))
TARGET, LABELS, GUESSES = TARGET[:7], torch.arange(9) % 3, torch.arange(7) % 2
BATCH = {"source": Part(SOURCE, LABELS), "target": Part(TARGET, GUESSES)}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def assert_updates(system, gradients):
    """`gradients(system, step)` leaves those of one update, for step 0 and then for step 1."""
    plain = copy.deepcopy(system)
    fit(system, [BATCH], steps=1)
    for step in (0, 1):
        plain.zero_grad()
        gradients(plain, step)
        torch.optim.SGD(plain.parameters(), 0.5).step()
    torch.testing.assert_close(system.state_dict(), plain.state_dict())


def scores(system, rows):
    return system.head(system.encoder(rows))


def source_loss(system, **options):
    return cross_entropy(scores(system, SOURCE), LABELS, **options)


def entropy(probabilities):
    return -(probabilities * probabilities.log()).sum(-1)


@pytest.mark.parametrize(("on_scores", "width"), [(True, 3), (False, 6)])
def test_coral(on_scores, width):
    def covariance(features):
        sums = features.sum(0, keepdim=True)
        return (features.T @ features - sums.T @ sums / len(features)) / (len(features) - 1)

    def gradients(plain, step):
        layer = partial(scores, plain) if on_scores else plain.encoder
        distance = (covariance(layer(SOURCE)) - covariance(layer(TARGET))).square().sum()
        (source_loss(plain) + 5 * distance / (4 * width**2)).backward()

    assert_updates(CORAL(*NETWORK, weight=5, on_scores=on_scores), gradients)


@pytest.mark.parametrize("entropy_weights", [True, False])
def test_cdan(entropy_weights):
    def gradients(plain, step):
        features = plain.encoder(torch.cat([SOURCE, TARGET]))
        probabilities = plain.head(features).softmax(1).detach()
        joint = torch.stack([torch.kron(*pair) for pair in zip(probabilities, features, strict=True)])
        says = 1 + entropy_weights * (-entropy(probabilities)).exp()
        signs = torch.tensor([1] * 9 + [-1] * 7)
        domain_loss = 2 * (says * softplus(signs * plain.adversary.head(joint)[:, 0])).sum() / says.sum()
        reversal = 2 / (1 + math.exp(-10 * step / 2)) - 1
        classifier = [*plain.encoder.parameters(), *plain.head.parameters()]
        (source_loss(plain) - reversal * domain_loss).backward(inputs=classifier, retain_graph=True)
        domain_loss.backward(inputs=list(plain.adversary.parameters()))

    assert_updates(CDAN(*NETWORK, domain_units=[5], weight=2, entropy_weights=entropy_weights), gradients)


def test_the_random_map_keeps_the_outer_products_inner_product():
    features, probabilities = torch.rand(2, 128), torch.rand(2, 65).softmax(1)
    maps = [Multilinear(128, 65)(features, probabilities) for _ in range(20)]
    assert maps[0].shape == (2, 1024)
    exact = (features[0] @ features[1]) * (probabilities[0] @ probabilities[1])
    assert np.mean([first @ second for first, second in maps]) == pytest.approx(exact.item(), rel=0.1)


def test_mcc():
    def gradients(plain, step):
        probabilities = (scores(plain, TARGET) / 2.5).softmax(1)
        says = 1 + (-entropy(probabilities.detach())).exp()
        confusion = probabilities.T @ torch.diag(7 * says / says.sum()) @ probabilities
        confusion = confusion / confusion.sum(1, keepdim=True)
        (source_loss(plain) + step * 2 * (confusion.sum() - confusion.trace()) / 3).backward()

    assert_updates(MCC(*NETWORK, temperature=2.5, weight=2), gradients)


@pytest.mark.parametrize("weak", [None, torch.abs])
def test_fixmatch(weak):
    accepted = []

    def gradients(plain, step):
        confidence, labels = scores(plain, weak(TARGET) if weak else TARGET).softmax(1).max(1)
        accepted.append(sure := confidence >= 0.5)
        taught = cross_entropy(scores(plain, -TARGET)[sure], labels[sure], reduction="sum") / 7
        (source_loss(plain) + 2 * taught).backward()

    assert_updates(FixMatch(*NETWORK, strong=torch.neg, threshold=0.5, weight=2, weak=weak), gradients)
    assert 0 < torch.cat(accepted).sum() < 14


def test_self_training():
    def gradients(plain, step):
        cross_entropy(scores(plain, torch.cat([SOURCE, TARGET])), torch.cat([LABELS, GUESSES])).backward()

    assert_updates(system := SelfTraining(*NETWORK, threshold=0.6), gradients)
    confidence, labels = scores(system, SOURCE).softmax(1).max(1)
    assert 0 < (confidence >= 0.6).sum() < 9
    assert system.pseudo_label(SOURCE).equal(labels.masked_fill(confidence < 0.6, -1))


def test_shot():
    def gradients(plain, step):
        if not step:
            return source_loss(plain, label_smoothing=0.1).backward()
        probabilities = scores(plain, TARGET).softmax(1)
        loss = entropy(probabilities).mean() - entropy(probabilities.mean(0))
        loss += 0.3 * cross_entropy(scores(plain, TARGET), GUESSES)
        return loss.backward(inputs=list(plain.encoder.parameters()))

    system = SHOT(*NETWORK, weight=0.3)
    Regularizers(None, label_smoothing=0).on_fit_start(None, system)
    assert_updates(system, gradients)


def test_shots_source_model_is_trained_as_long_as_source_only():
    rows = Rows(SOURCE.numpy(), LABELS.numpy())
    lengths = {}
    for name in ("shot", "source_only"):
        feed = instantiate(spec(name).node["datamodule"], data=TrainingData(rows, rows), seed=0)
        feed.setup("fit")
        lengths[name] = [len(feed.loader(step)) for step in range(spec(name).steps + 1)]
    assert lengths["shot"][0] == sum(lengths["source_only"])


def test_a_class_that_is_never_predicted_gets_no_centroid():
    features = torch.tensor([[9.0, 0, 0], [9, 1, 0], [0, 9, 0], [1, 9, 0], [3, 0, 9]])
    probabilities = torch.tensor([[1.0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 1, 0], [0.6, 0, 0.4]])
    assert centroid_labels(features, probabilities).tolist() == [0, 0, 1, 1, 0]


def test_a_row_takes_its_clusters_class_and_never_one_that_nothing_has():
    features = torch.tensor([[9.0, 0], [8, 1], [9, 1], [0, 9], [1, 8]])
    probabilities = nn.functional.one_hot(torch.tensor([2, 2, 1, 1, 1]), 3).float()
    assert centroid_labels(features, probabilities).tolist() == [2, 2, 2, 1, 1]


def test_shot_goes_on_from_a_saved_model_of_a_table_without_its_source(shiftlab, tmp_path):
    random, paths = np.random.default_rng(0), [tmp_path / "source.csv", tmp_path / "target.csv"]
    for path, shift in zip(paths, (0, 2), strict=True):
        rows = random.normal(size=(200, 2)) / 2 + np.tile([[0], [3]], (100, 1)) + shift
        path.write_text("x,y2,label\n" + "".join(f"{a},{b},{'ab'[n % 2]}\n" for n, (a, b) in enumerate(rows)))
    own = ("scenario=custom", f"scenario.target={paths[1]}", "scenario.test=target", "evidence=false")
    shiftlab(*own, f"scenario.source={paths[0]}", "method=source_only")
    paths[0].unlink()
    shiftlab(*own, "method=shot", f"teachers={shiftlab.folder()}")
    result = shiftlab.result("shot")
    assert result["rows"]["source"] == 0
    assert result["metrics"]["teacher_test_accuracy"] < 0.8 < 0.95 < result["metrics"]["target_test_accuracy"]
    before, after = weights(shiftlab.folder("source_only")), weights(shiftlab.folder("shot"))
    head = [next(found[name] for name in found if name.endswith("1.0.weight")) for found in (before, after)]
    assert head[0].equal(head[1])


@pytest.mark.parametrize("method", ["source_only", "dann", "shot"])
def test_one_setting_gives_a_method_the_plus_network_and_augmentation(shiftlab, method):
    plain = shiftlab.elsewhere("plain")
    shiftlab(f"method={method}", "family=plus")
    plain(f"method={method}", "family=plus", "recipe.augmentation.warp=0")
    node = shiftlab.result()["settings"]["method"]
    assert node["system"]["optimizer"]["_target_"].endswith("Muon")
    assert node["system"]["encoder"]["standard_images"]
    assert {"averaging", "decay"} < set(node["callbacks"])
    assert [*shiftlab.predictions().values()] != [*plain.predictions().values()]


def test_jans_distance_is_the_one_written_pair_by_pair():
    features, probabilities = torch.randn(7, 3), torch.randn(7, 4).softmax(1)
    scale = torch.pdist(features).square().mean()

    def mean_kernel(first, second):
        pairs = [(one, other) for one in first for other in second if one != other]
        of_features = torch.stack([(features[one] - features[other]).square().sum() for one, other in pairs])
        of_classes = torch.stack(
            [(probabilities[one] - probabilities[other]).square().sum() for one, other in pairs]
        )
        five = sum((-of_features / (scale * 2.0**power)).exp() for power in range(-2, 3))
        return (five * (-of_classes / 1.68).exp()).mean()

    source, target = range(4), range(4, 7)
    expected = mean_kernel(source, source) + mean_kernel(target, target) - 2 * mean_kernel(source, target)
    torch.testing.assert_close(joint_mmd(features, probabilities, 4), expected)


def test_mdds_target_term_is_the_papers_and_stays_finite():
    logits, classes = torch.randn(5, 3), torch.randint(3, (5,))
    expected = -(1 - logits.softmax(1)[range(5), classes]).log().mean()
    torch.testing.assert_close(avoidance(logits, classes), expected)
    assert avoidance(torch.tensor([[200.0, 0.0]]), torch.tensor([0])) == 200


def small(kind, **options):
    torch.manual_seed(0)
    encoder, optimizer = partial(networks.encoder, units=[6]), partial(torch.optim.SGD, lr=0.1)
    return kind([4], 3, encoder, networks.head, optimizer, **options)


def two_parts():
    return {name: Part(torch.randn(8, 4), torch.randint(3, (8,))) for name in ("source", "target")}


def test_mcd_takes_the_papers_three_steps():
    system, batch = small(MCD, encoder_updates=2, weight=1.0), two_parts()
    encoder, heads = copy.deepcopy(system.encoder), copy.deepcopy(system.head)
    (source, labels, _), target = batch["source"], batch["target"].inputs

    def descend(loss, *modules):
        weights = [each for module in modules for each in module.parameters()]
        for weight, gradient in zip(weights, torch.autograd.grad(loss, weights), strict=True):
            weight.data -= 0.1 * gradient

    def errors():
        return sum(torch.nn.functional.cross_entropy(head(encoder(source)), labels) for head in heads)

    def discrepancy():
        return (heads[0](encoder(target)).softmax(1) - heads[1](encoder(target)).softmax(1)).abs().mean()

    for _ in range(2):
        descend(errors(), encoder, heads)
    descend(errors() - discrepancy(), heads)
    for _ in range(2):
        descend(discrepancy(), encoder)
    fit(system, [batch], steps=1)
    torch.testing.assert_close(system.encoder.state_dict(), encoder.state_dict())
    torch.testing.assert_close(system.head.state_dict(), heads.state_dict())


def test_adda_moves_only_the_targets_encoder():
    options = {"adversarial_optimizer": partial(torch.optim.SGD, lr=0.1), "domain_units": [5]}
    pretrained, adapted, batch = small(ADDA, **options), small(ADDA, **options), two_parts()
    fit(pretrained, [batch])
    fit(adapted, [batch], steps=2)
    assert same_weights(adapted.head.state_dict(), pretrained.head.state_dict())
    assert same_weights(adapted.source_encoder.state_dict(), pretrained.encoder.state_dict())
    assert not same_weights(adapted.encoder.state_dict(), pretrained.encoder.state_dict())
