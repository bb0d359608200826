import copy

import pytest
import torch
import yaml

from shiftlab.conf.instantiate import instantiate
from shiftlab.datamodules.contract import Part
from shiftlab.experiments.config.composer import Composer
from shiftlab.experiments.config.layers import compose_cell
from tests.models.test_selection import EVEN, logits
from tests.support import ROOT, fit
from tests.systems.test_atda import make_system, part, plain_updates

IMAGE_SCENARIOS = ("svhn_mnist", "mnist_svhn", "mnist_mnistm", "drawnsigns_gtsrb", "usps_mnist")


def method(*overrides):
    return compose_cell(Composer(), overrides).config["method"]


def test_granted_labels_and_augmentation_enter_both_phases_but_not_the_labelling():
    system = make_system(augmentation=torch.exp)
    reference, labeled = copy.deepcopy(system), part(3)
    batches = [{"labelers": part(8), "target_head": part(16)} for _ in range(2)]
    fit(system, [batch | {"labeled": labeled} for batch in batches])

    def written_out(each):
        return Part(torch.cat([each.inputs, labeled.inputs]).exp(), torch.cat([each.labels, labeled.labels]))

    plain_updates(reference, [{name: written_out(each) for name, each in batch.items()} for batch in batches])
    torch.testing.assert_close(system.state_dict(), reference.state_dict())
    reference.augmentation = None
    torch.testing.assert_close(system.eval().heads(labeled.inputs), reference.eval().heads(labeled.inputs))


def test_a_granted_row_keeps_its_label_when_no_pseudo_label_is_accepted(shiftlab):
    shiftlab("method=atda_plus", "scenario.shots=3", "recipe.threshold=1")
    metrics = shiftlab.result()["metrics"]
    assert (metrics["pseudo_label_count"], metrics["pseudo_label_accuracy"]) == (30, 1)


def test_one_recipe_serves_every_image_scenario():
    methods = [method("method=atda_plus", f"scenario={name}") for name in IMAGE_SCENARIOS]
    for each in methods:
        for flag in yaml.safe_load((ROOT / "conf" / "config.yaml").read_bytes())["assume"]:
            each["system"]["augmentation"].pop(flag, None)
        each["system"]["encoder"].pop("pixel_mean")  # which standardisation cancels
    assert methods == [methods[0]] * len(methods)


@pytest.mark.parametrize(
    "scenario", ["printed_handwritten", "mnist_svhn", "amazon_books_dvd", "office_dslr_amazon"]
)
def test_the_baseline_has_the_same_network_augmentation_and_schedule(scenario):
    adapted, plain = (
        method(f"method={name}", f"scenario={scenario}") for name in ("atda_plus", "source_only_plus")
    )
    for key in ("encoder", "optimizer", "augmentation"):
        assert plain["system"][key] == adapted["system"][key]
    assert plain["system"]["head"] == adapted["system"]["target_head"]
    assert (plain["steps"], plain["datamodule"]["iterations"]) == (
        adapted["steps"],
        adapted["datamodule"]["iterations"],
    )
    assert plain["callbacks"] == {name: adapted["callbacks"][name] for name in ("learning_rate", "averaging")}
    assert plain["datamodule"]["batches"].keys() == {"labeled"}
    assert plain["datamodule"]["batches"]["labeled"]["pools"] == ["source"]


@pytest.mark.parametrize(("found", "aligned"), [(60, 50), (66, 66)])
def test_the_recipe_for_text_tells_drift_from_an_uneven_target(found, aligned):
    """Halfway through a run, an even review target looks like 60:40, and one of 10:1 like 66:34 or more."""
    labeler = method("method=atda_plus", "scenario=amazon_books_dvd")["callbacks"]["labeler"]
    select, scores = instantiate(labeler["selector"]), logits((torch.arange(100) + found - 99.5) / 5)
    assert (select(scores, scores, EVEN, 1) == 1).sum() == round(aligned * select.last_share)


@pytest.mark.parametrize(
    ("overrides", "pulls"),
    [
        (["scenario=amazon_books_dvd"], True),
        (["scenario=amazon_books_dvd", "scenario.imbalance=2"], False),
        (["scenario=amazon_books_dvd", "+scenario.absent_classes=1"], False),
        (["scenario=amazon_books_dvd", "assume.even_classes=false"], False),
        (["scenario=svhn_mnist"], False),
        (["scenario=pacs_photo_cartoon"], False),
    ],
)
def test_only_a_target_that_is_known_to_be_even_is_pulled_towards_the_sources_shares(overrides, pulls):
    callbacks = method("method=atda_plus", *overrides)["callbacks"]
    assert bool(callbacks["labeler"]["selector"]["alignment"]) == pulls
    assert pulls or not any((each or {}).get("power") for each in callbacks.values())


def test_an_assumption_is_named_above_the_table(shiftlab):
    assert (
        "Augmentation assumes: invert, on printed_handwritten."
        in shiftlab("method=atda_plus", "assume.invert=true").out
    )


def test_atda_plus_adapts_the_default_scenario(shiftlab):
    outcome = shiftlab("-m", "method=source_only_plus,atda_plus", short=False)
    adapted, plain = (
        shiftlab.result(name)["metrics"]["target_test_accuracy"] for name in ("atda_plus", "source_only_plus")
    )
    assert adapted > max(plain + 0.03, 0.8)
    assert "Augmentation assumes" not in outcome.out
    assert "Even classes are assumed by atda_plus" in outcome.out
