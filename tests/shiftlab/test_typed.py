"""What is typed counts, and a person can find out where a value came from."""

from types import SimpleNamespace

import pandas as pd
import pytest
import torch
from lightning import LightningModule

from shiftlab import ATDAClassifier
from shiftlab.callbacks.learning_rate import InverseDecay, LearningRateDrop, LinearDecay
from shiftlab.conf.instantiate import instantiate
from shiftlab.experiments.config.composer import Composer
from shiftlab.experiments.config.layers import compose_cell
from shiftlab.experiments.specs.run import MethodSpec
from tests.support import METHODS, fit


def dry(shiftlab, arguments, status=0):
    return shiftlab(*arguments.split(), "dry_run=true", short=False, status=status)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("+scenario.shot=3", "Nothing reads the setting 'scenario.shot'; did you mean scenario.shots?"),
        ("++scenario.shot=3", "Nothing reads the setting 'scenario.shot'"),
        ("+recipe.treshold=0.5", "did you mean recipe.threshold?"),
        ("+method.step=3", "Nothing reads the setting 'method.step'"),
        ("+assume.upside_down=true", "Nothing reads"),
        ("+wandb.projet=x", "Nothing reads"),
        ("+sed=3", "Nothing reads"),
        ("-m method=atda,dann recipe.selector.alignment=0", "(with method=atda, dann)"),
        ("-m method=dann,atda +method.system.threshold=0.5", "(with method=atda)"),
    ],
)
def test_a_setting_that_nothing_reads_is_refused(shiftlab, arguments, message):
    assert message in dry(shiftlab, arguments, status=2).err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("method=atda assume.invert=true", "assume.invert changes nothing for atda "),
        ("method=dann recipe.threshold=0.5", "recipe.threshold changes nothing for dann "),
        ("-m method=atda,dann,mmd recipe.threshold=0.5", "changes nothing for dann, mmd "),
        ("method=dann recipe.baseline.sgd.momentum=0.5", "changes nothing for dann "),
        ("method=atda teachers=[sources]", "teachers changes nothing for atda"),
        ("method=logistic encoder._target_=torch.nn.Flatten", "changes nothing for logistic"),
        ("method=atda scenario.shots=3", "atda takes no target labels"),
        ("tune.batch=3", "tune.batch changes nothing"),
    ],
)
def test_a_setting_that_changes_nothing_is_warned_of(shiftlab, arguments, message):
    assert message in dry(shiftlab, arguments).out


@pytest.mark.parametrize(
    "arguments",
    [
        "method=atda_plus assume.invert=true recipe.threshold=0.5 scenario.shots=1",
        "method=dann recipe.baseline.adam.fused=false recipe.baseline.lr=0.1",
        "+scenario.absent_classes=1 +recipe.encoder.dropout=0.1 +recipe.optimizer.nesterov=true",
        "+recipe.twice=0.4 recipe.threshold=${recipe.twice}",
        "-m method=atda,gdsda scenario.shots=1",
        "method=gdsda scenario.shots=1 teachers=[sources]",
    ],
)
def test_a_setting_that_counts_is_not_warned_of(shiftlab, arguments):
    assert "Warning" not in dry(shiftlab, arguments).out


def test_a_sweep_gives_a_setting_to_the_methods_that_have_it(shiftlab):
    outcome = dry(shiftlab, "-m method=atda,atda_plus recipe.selector.alignment=0,0.5")
    assert "recipe.selector.alignment changes nothing for atda " in outcome.out
    assert outcome.out.splitlines()[-1].startswith("3 to run")


def test_an_estimator_warns_and_refuses_too():
    with pytest.warns(UserWarning, match="assume.invert changes nothing"):
        ATDAClassifier({"assume.invert": True, "recipe.pretrain_iterations": 1}).fit([[0], [1]], [0, 1])
    with pytest.raises(ValueError, match="Unknown setting"):
        ATDAClassifier({"recipe.treshold": 0.5}).fit([[0], [1]], [0, 1])


@pytest.mark.parametrize("nothing", [None, "None"])
def test_a_parameter_may_take_more_than_its_default_shows(nothing):
    trees = {"_target_": "sklearn.ensemble.HistGradientBoostingClassifier", "max_leaf_nodes": nothing}
    assert instantiate(trees).max_leaf_nodes is None
    sizes = {"in_channels": 1, "out_channels": 1, "kernel_size": 3}
    assert instantiate({"_target_": "torch.nn.Conv2d", **sizes, "padding": "same"}).padding == "same"
    with pytest.raises(ValueError, match="momentum is 'high'; choose a number"):
        instantiate({"_target_": "torch.optim.SGD", "_partial_": True, "momentum": "high"})
    with pytest.raises(ValueError, match="has no setting 'momentun'; choose from params, lr, momentum"):
        instantiate({"_target_": "torch.optim.SGD", "_partial_": True, "momentun": 0.5})


class TwoRates(LightningModule):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(1, 1)

    def configure_optimizers(self):
        return torch.optim.SGD([{"params": self.layer.weight, "lr": 0.01}, {"params": self.layer.bias}], 0.1)

    def training_step(self, batch):
        return self.layer(batch).sum()

    def predictor(self):
        return self.layer


@pytest.mark.parametrize("schedule", [LearningRateDrop(1), InverseDecay(), LinearDecay(1)], ids=type)
def test_a_schedule_keeps_each_groups_own_rate(schedule):
    system = TwoRates()
    fit(system, [torch.ones(1, 1)] * 2, [schedule], 1)
    slow, fast = (group["lr"] for group in system.trainer.optimizers[0].param_groups)
    assert fast < 0.1
    assert slow == pytest.approx(fast / 10)


@pytest.mark.parametrize("validation_rows", [0, 5])
def test_the_curves_show_nothing_of_the_test_labels(shiftlab, tmp_path, validation_rows):
    table = pd.DataFrame({"size": [0, 1, 8, 9] * 8, "label": list("aabb") * 8})
    table.to_csv(tmp_path / "source.csv", index=False)
    table.to_csv(tmp_path / "target.csv", index=False)
    paths = [f"scenario.{name}={tmp_path / name}.csv" for name in ("source", "target")]
    labels = ("scenario.test=target", f"scenario.validation_rows={validation_rows}")
    shiftlab("scenario=custom", "method=atda", *paths, *labels)
    assert ("pseudo_label_accuracy" in pd.read_csv(shiftlab.folder() / "curves.csv")) == bool(validation_rows)


def test_explain_names_the_layer_behind_each_value(shiftlab):
    arguments = (
        "scenario=svhn_mnist",
        "method=atda_plus",
        "ablation=no_bn",
        "recipe.steps=7",
        "explain=true",
    )
    lines = shiftlab(*arguments, short=False).out.splitlines()
    shown = {line.split()[0]: " ".join(line.split()[1:]) for line in lines if line}
    assert shown["recipe.steps"] == "7 typed"
    assert shown["recipe.batch_norm"] == "false ablation/no_bn.yaml"
    assert shown["recipe.averaging"] == "0.97 recipe/plus/images.yaml"
    assert shown["recipe.channels"] == "1 recipe/svhn_quick.yaml"
    assert shown["assume.invert"] == "true scenario/svhn_mnist.yaml"
    assert shown["recipe.augmentation.invert"] == "true recipe/plus/images.yaml, from assume.invert"
    assert "recipe.dann.reversal" not in shown
    assert not shiftlab.output_dir.exists()


@pytest.fixture
def outside(tmp_path):
    def write(name, content):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)

    def method(*overrides):
        return compose_cell(Composer(str(tmp_path)), overrides).config["method"]

    return SimpleNamespace(write=write, method=method)


@pytest.mark.parametrize("parent", ["atda_plus", "dann"])
@pytest.mark.parametrize(
    "where", ["scenario=printed_handwritten", "scenario=amazon_books_dvd", "budget=paper"]
)
def test_a_method_from_outside_inherits_its_parents_recipe(outside, parent, where):
    outside.write("method/mine.yaml", f"defaults: [{parent}, _self_]\nname: mine\n")
    assert outside.method("method=mine", where) == outside.method(f"method={parent}", where) | {
        "name": "mine"
    }


def test_a_method_keeps_its_own_defaults_in_its_own_file(outside):
    lines = (
        "# @package _global_",
        "defaults: [atda_plus, _self_]",
        "method: {name: mine}",
        "recipe: {steps: 3}",
    )
    outside.write("method/mine.yaml", "\n".join(lines))
    method = outside.method("method=mine", "scenario=amazon_books_dvd")
    assert (method["name"], method["steps"], method["system"]["encoder"]["tf_idf"]) == ("mine", 3, True)


@pytest.mark.parametrize("name", METHODS)
def test_a_method_declares_all_that_it_uses(name):
    node = compose_cell(Composer(), [f"method={name}"]).config["method"]
    assert MethodSpec.parse(node).uses == set(node["uses"])


def test_a_method_that_declares_nothing_is_taken_to_use_the_labels_that_it_can_see(outside):
    outside.write(
        "method/mine.yaml", "name: mine\nrevision: 1\nkinds: [images]\nlearner: {_target_: builtins.dict}\n"
    )
    assert outside.method("method=mine")["uses"] == ["source", "target", "target_labels"]
