import copy
from functools import partial

import pytest
import torch
from torch.nn.functional import cross_entropy

from shiftlab.conf.instantiate import instantiate
from shiftlab.datamodules.contract import Part
from shiftlab.experiments.config.composer import Composer
from shiftlab.experiments.config.layers import compose_cell
from shiftlab.models import networks
from shiftlab.models.selection import agreed_labels
from shiftlab.systems.atda import ATDA
from tests.support import fit


def make_system(**options):
    torch.manual_seed(0)
    encoder = partial(networks.encoder, units=[6], batch_norm=True)
    head = partial(networks.head, units=[5], batch_norm=True)
    settings = {"optimizer": partial(torch.optim.SGD, lr=0.1, momentum=0.9), "weight_constraint": 0.3}
    return ATDA(encoder, head, threshold=0.9, input_shape=[4], class_count=3, **settings | options)


def part(rows):
    return Part(torch.randn(rows, 4), torch.randint(3, (rows,)))


def plain_updates(system, batches, stop_target_gradient=False, stop_labeler_gradient=False):
    """Algorithm 1's inner loop, written out."""
    f, (f1, f2), ft = system.encoder, system.labelers, system.target_head
    first = torch.optim.SGD([*f.parameters(), *f1.parameters(), *f2.parameters()], lr=0.1, momentum=0.9)
    second = torch.optim.SGD([*f.parameters(), *ft.parameters()], lr=0.1, momentum=0.9)
    for batch in batches:
        extra = batch["unlabeled"].inputs if "unlabeled" in batch else torch.zeros(0, 4)
        x, y, _ = batch["labelers"]
        features = f(torch.cat([x, extra]))
        features = features.detach() if stop_labeler_gradient else features
        loss = cross_entropy(f1(features)[: len(y)], y) + cross_entropy(f2(features)[: len(y)], y)
        first.zero_grad()
        (loss + 0.3 * (f1[0].weight.T @ f2[0].weight).abs().sum() / 6).backward()
        first.step()
        x, y, _ = batch["target_head"]
        features = f(torch.cat([x, extra]))
        second.zero_grad()
        cross_entropy(ft(features.detach() if stop_target_gradient else features)[: len(y)], y).backward()
        second.step()


def test_with_one_head_the_target_head_labels_and_nothing_is_constrained():
    system, batch = make_system(one_head=True), {"labelers": part(8), "target_head": part(16)}
    reference = copy.deepcopy(system).predictor()
    optimizers = [torch.optim.SGD(reference.parameters(), lr=0.1) for _ in range(2)]
    for optimizer, weight, (x, y, _) in zip(optimizers, (2, 1), batch.values(), strict=True):
        optimizer.zero_grad()
        (weight * cross_entropy(reference(x), y)).backward()
        optimizer.step()
    fit(system, [batch])
    torch.testing.assert_close(
        dict(system.predictor().named_parameters()), dict(reference.named_parameters())
    )
    assert list(system.labelers) == [system.target_head] * 2


@pytest.mark.parametrize(("joins", "sizes"), [(True, [13, 21, 13, 21]), (False, [13, 21, 13, 16])])
def test_the_authors_keep_unlabelled_rows_out_of_the_pseudo_labelled_batch(joins, sizes):
    system, seen = make_system(unlabeled_with_pseudo_labels=joins), []
    system.encoder.register_forward_pre_hook(lambda _, inputs: seen.append(len(inputs[0])))
    batch = {"labelers": part(8), "target_head": part(16), "unlabeled": part(5)}
    fit(system, [batch], steps=1)
    assert seen == sizes


def test_from_mnist_to_svhn_the_papers_budget_has_the_authors_rates_and_scores():
    method = compose_cell(Composer(), ["scenario=mnist_svhn", "budget=paper"]).spec.method
    system, rates = make_system(), []
    system.make_optimizer = instantiate(method.node["system"]["optimizer"])
    system.on_train_batch_start = lambda *_: rates.append(system.trainer.optimizers[0].param_groups[0]["lr"])
    schedule = instantiate(method.node["callbacks"]["learning_rate"])
    fit(system, [{"labelers": part(8)}], [schedule], method.steps)
    assert rates == pytest.approx([0.01] * 10 + [0.001] * 20)
    heads = make_system(unit_second_scores=method.node["system"]["unit_second_scores"]).heads(part(8).inputs)
    torch.testing.assert_close(heads["f2"].norm(dim=1), torch.ones(8))


@pytest.mark.parametrize("options", [{}, {"stop_target_gradient": True}, {"stop_labeler_gradient": True}])
def test_the_two_phase_update_equals_plain_pytorch(options):
    system = make_system(**options)
    reference, unablated = copy.deepcopy(system), copy.deepcopy(system)
    batches = [{"labelers": part(8), "target_head": part(16)} for _ in range(3)]
    batches[0]["unlabeled"] = part(5)
    fit(system, batches)
    plain_updates(reference, batches, **options)
    plain_updates(unablated, batches)
    torch.testing.assert_close(system.state_dict(), reference.state_dict())
    assert torch.allclose(system.encoder[1].weight, unablated.encoder[1].weight) == (not options)


@pytest.mark.parametrize(
    ("options", "pseudo_rows", "trained"),
    [
        ({}, 0, {"encoder", "labelers"}),
        ({}, 1, {"encoder", "labelers"}),
        ({"stop_labeler_gradient": True}, 0, {"labelers"}),
        ({"stop_labeler_gradient": True}, 2, {"encoder", "labelers", "target_head"}),
        ({"stop_labeler_gradient": True, "stop_target_gradient": True}, 2, {"labelers", "target_head"}),
    ],
)
def test_which_parts_learn(options, pseudo_rows, trained):
    system = make_system(**options)
    before = copy.deepcopy(dict(system.named_parameters()))
    batch = {"labelers": part(8)} | ({"target_head": part(pseudo_rows)} if pseudo_rows else {})
    fit(system, [batch])
    changed = {name for name, value in system.named_parameters() if not torch.equal(value, before[name])}
    assert {name.partition(".")[0] for name in changed} == trained


@pytest.mark.parametrize(
    ("first", "second", "label"),
    [
        ([0.1, 0.9], [0.4, 0.6], 1),
        ([0.6, 0.4], [0.9, 0.1], 0),
        ([0.75, 0.25], [0.75, 0.25], -1),
        ([0.7501, 0.2499], [0.5001, 0.4999], 0),
        ([0.99, 0.01], [0.01, 0.99], -1),
        ([0.99, 0.01], [0.49, 0.51], -1),
    ],
)
def test_both_labellers_agree_and_one_exceeds_the_threshold(first, second, label):
    assert agreed_labels(torch.tensor([first]), torch.tensor([second]), 0.75).item() == label


def test_with_no_pseudo_label_at_all_every_step_still_runs(shiftlab):
    shiftlab("recipe.threshold=1")
    assert len((shiftlab.folder() / "curves.csv").read_text().splitlines()) == 1 + 3
    assert shiftlab.result()["metrics"]["pseudo_label_count"] == 0


def test_atda_adapts_the_default_scenario(shiftlab):
    shiftlab("-m", "method=source_only,atda", short=False)
    adapted, plain = (
        shiftlab.result(name)["metrics"]["target_test_accuracy"] for name in ("atda", "source_only")
    )
    assert adapted > plain + 0.1
