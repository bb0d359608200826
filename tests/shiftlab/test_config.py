import json
import re

import pytest
from omegaconf import OmegaConf

from shiftlab.conf.instantiate import instantiate
from shiftlab.conf.values import CONF, stable_name
from shiftlab.experiments.config.catalog import entries
from shiftlab.experiments.config.composer import Composer
from shiftlab.experiments.config.layers import compose_cell
from shiftlab.experiments.runs.cell import make_cell
from shiftlab.experiments.specs.run import RunSpec
from shiftlab.experiments.specs.scenarios import build_scenario
from tests.support import METHODS, ROOT, SCENARIOS


def cell(*overrides):
    composer = Composer()
    return make_cell(composer.resolve(composer.compose(overrides)), [])


@pytest.mark.parametrize("scenario", sorted(set(SCENARIOS) - {"custom"}))
def test_every_scenario_composes(scenario):
    """One scenario of each kind meets every method, and any other the methods that have exceptions for it."""
    composer, methods = Composer(), METHODS
    if scenario not in ("amazon_books_dvd", "office_multi_amazon", "mnist_mnistm_built"):
        methods = [each for each in METHODS if f"recipe/{each}/for/{scenario}_quick" in entries()]
    choices = [*([f"method={each}"] for each in methods), ["method=atda", "budget=paper"]]
    if f"scenario/{scenario}" not in entries() or methods:
        choices += [["method=atda", "budget=long"], ["method=atda_plus"]]
    for overrides in choices:
        config = composer.resolve(composer.compose([f"scenario={scenario}", *overrides]))
        assert build_scenario(RunSpec.parse(config)).name == scenario
        assert overrides[0] == f"method={config['method']['name']}"


def test_the_long_budget_takes_its_own_recipe_or_else_the_quick_one(tmp_path):
    def recipe(*overrides, config_dir=None):
        composer = Composer(config_dir)
        return composer.resolve(composer.compose(overrides))["recipe"]

    reviews = ("scenario=amazon_books_dvd", "method=dann")
    assert recipe(*reviews, "budget=long") == recipe(*reviews)
    assert recipe("scenario=mnist_mnistm", "budget=long")["steps"] == 200
    (tmp_path / "recipe").mkdir()
    (tmp_path / "recipe/counts_long.yaml").write_text("defaults: [counts_quick, _self_]\nsteps: 77")
    assert recipe(*reviews, "budget=long", config_dir=tmp_path)["steps"] == 77
    assert recipe(*reviews, "budget=long") == recipe(*reviews)


@pytest.mark.parametrize("entry", [name for name in entries() if "/for/" in name])
def test_a_tuned_recipe_reaches_its_own_method_alone(entry):
    _, method, _, stem = entry.split("/")
    scenario, _, budget = stem.rpartition("_")
    tuned = entries()[entry].node
    for name in (method, "source_only"):
        recipe = Composer().compose([f"scenario={scenario}", f"method={name}", f"budget={budget}"]).recipe
        OmegaConf.set_struct(recipe, False)
        assert (OmegaConf.merge(recipe, tuned) == recipe) == (name == method)


@pytest.mark.parametrize("path", sorted((ROOT / "conf" / "sweep").glob("*.yaml")), ids=lambda path: path.stem)
def test_every_preset_composes(path):
    composer, preset = Composer(), OmegaConf.load(path)
    assert preset.name == path.stem
    for grid in preset.grids:
        combinations = composer.expand(composer.parse(grid))
        for combination in (combinations[0], combinations[-1]):
            assert composer.resolve(composer.compose(combination))["method"]["name"] in METHODS


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("scenario=mnsit", "Unknown scenario 'mnsit'; choose from amazon_books_dvd, "),
        ("method=atd", "Unknown method 'atd'; choose from adabn, adda, atda, "),
        ("budget=huge", "Unknown budget 'huge'; choose from long, paper, quick"),
        ("ablation=none_at_all", "choose from no_bn, no_weight_constraint, none, "),
        ("sweep=table9", "Unknown sweep 'table9'; choose from "),
        ("scenario=custom scenario.target=a scenario.target_rows=9", "is for the built-in scenarios"),
        ("recipe.treshold=0.5", "Unknown setting 'recipe.treshold'; choose from "),
        (
            "method=source_only ablation=stop_target_gradient",
            "source_only has no recipe.stop_target_gradient",
        ),
        ("method=gdsda", "gdsda needs labelled target rows; set scenario.shots"),
        ("method.kinds=[counts]", "atda does not suit images; choose a scenario of the kind counts"),
        ("seed=0,1", "add -m"),
        ("-m scenario=glob(none_*)", "matches nothing"),
        ("seed=-1", "seed is -1; choose a whole number from 0 up"),
        ("precision=8", "choose from auto, 32-true, bf16-mixed"),
        ("device=tpu", "choose from auto, cpu, cuda"),
        ("threads=0", "threads is 0"),
        ("force=maybe", "choose from false, true, changed"),
        ("wandb.mode=on", "choose from offline, online, disabled"),
        ("recipe.steps=1.5", "steps is 1.5"),
        ("scenario.imbalance=0.5", "choose a number from 1 up"),
        ("scenario=mnist_mnistm_built scenario.test_images=mine", "choose from built, ganin"),
        ("scenario=office_dslr_amazon scenario.backbone=vgg", "choose from timm/<model>, alexnet, decaf"),
        ("scenario=office_dslr_amazon", "must be fetched by hand. Get it from https://"),
        ("recipe.threshold=(", "Cannot read recipe.threshold=("),
    ],
)
def test_a_mistake_in_the_command_is_one_line(shiftlab, arguments, message):
    (line,) = shiftlab(*arguments.split(), status=2).err.splitlines()
    assert message in line
    assert not shiftlab.folders()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("recipe.threshold=1.5", "threshold is 1.5; choose a number from 0 to 1"),
        ("recipe.threshold=high", "threshold is 'high'; choose a number"),
        ("recipe.weight_constraint=-1", "choose a number from 0 up"),
        ("recipe.labeler_rows=1", "choose a whole number from 2 up"),
        ("recipe.iterations=0", "choose a whole number from 1 up"),
        ("recipe.target_head.dropout=1", "choose a number from 0 to below 1"),
        ("recipe.encoder.activation=tanh", "choose from relu, sigmoid"),
        ("recipe.encoder.convolutions=[8,8]", "do not fit inputs of (8, 8, 1)"),
        ("recipe.optimizer.lr=-1", "lr is -1; choose a number above 0"),
        ("recipe.optimizer.lr=fast", "lr is 'fast'; choose a number above 0"),
        ("recipe.optimizer.momentum=-1", "Invalid momentum"),
        ("method=atda_plus recipe.augmentation.warp=3", "warp is 3; choose a number from 0 to 2"),
        ("method=atda_plus assume.invert=maybe", "Unknown invert 'maybe'; choose from false, true"),
        ("method=atda_plus recipe.selector.last_share=2", "last_share is 2; choose a number from 0 to 1"),
        ("method=atda_plus recipe.averaging=1", "averaging is 1; choose a number from 0 to 0.9999"),
        ("+scenario.absent_classes=10", "absent_classes is 10; choose 0 to 9"),
        ("recipe.batch_norm=no", "Unknown batch_norm 'no'; choose from false, true"),
        ("recipe.balanced=off", "Unknown balanced 'off'; choose from false, true"),
        ("method.system._target_=nowhere.System", "nowhere.System cannot be imported"),
        ("device=cuda:99", "Unknown device 'cuda:99'; choose from cpu"),
    ],
)
def test_a_value_out_of_range_stops_before_training_and_leaves_no_run(shiftlab, arguments, message):
    (line,) = shiftlab(*arguments.split(), status=1).err.splitlines()
    assert message in line
    assert not shiftlab.folders()


def test_the_hash_covers_what_decides_the_result_and_nothing_else(tmp_path):
    def config_hash(*overrides):
        return cell(*overrides).describe()["hash"]

    plain = config_hash()
    same = [
        "seed=3",
        f"output_dir={tmp_path}",
        f"data_dir={tmp_path}",
        "device=cpu",
        "threads=2",
        "diagnostics=full",
    ]
    assert config_hash(*same, "wandb.mode=disabled", "precision=32-true") == plain
    others = [
        "recipe.threshold=0.5",
        "method.revision=99",
        "precision=bf16-mixed",
        "scenario.shots=1",
        "ablation=no_bn",
    ]
    assert len({plain, *map(config_hash, others)}) == 1 + len(others)
    assert config_hash("method=source_only", "recipe.threshold=0.5") == config_hash("method=source_only")


@pytest.mark.parametrize(
    ("ablation", "setting", "value"),
    [
        ("no_weight_constraint", "weight_constraint", 0),
        ("stop_target_gradient", "stop_target_gradient", True),
        ("stop_labeler_gradient", "stop_labeler_gradient", True),
    ],
)
def test_an_ablation_changes_its_one_setting(ablation, setting, value):
    assert cell(f"ablation={ablation}").config["method"]["system"] == cell().config["method"]["system"] | {
        setting: value
    }


@pytest.mark.parametrize("method", ["atda", "source_only"])
def test_no_bn_removes_every_normalisation(method):
    for ablation, expected in (("none", True), ("no_bn", False)):
        node = cell(f"method={method}", f"ablation={ablation}").config["method"]["system"]
        assert ("BatchNorm" in repr(instantiate(node, input_shape=[8, 8, 1], class_count=10))) == expected


@pytest.mark.parametrize("scenario", ["mnist_mnistm", "mnist_mnistm_built"])
@pytest.mark.parametrize("budget", ["quick", "long"])
def test_the_baselines_get_their_tuning_and_the_schedule_of_atda(scenario, budget):
    composer = Composer(None)
    atda, *baselines = (
        composer.resolve(composer.compose([f"scenario={scenario}", f"budget={budget}", f"method={name}"]))
        for name in ("atda", "dann", "knn_ad")
    )
    for each in baselines:
        assert each["method"]["steps"] == atda["method"]["steps"]
        assert each["method"]["system"]["optimizer"] == atda["method"]["system"]["optimizer"]
        assert each["method"]["callbacks"]["learning_rate"]["power"] == 0
        assert each["method"]["callbacks"]["final_drop"] == atda["method"]["callbacks"]["learning_rate"]
    assert baselines[1]["method"]["system"]["source_anchors"]
    assert [each["method"]["system"]["mixed_batches"] for each in baselines] == [False, True]


@pytest.mark.parametrize("scenario", ["mnist_mnistm", "mnist_mnistm_built"])
@pytest.mark.parametrize("method", ["dann", "knn_ad"])
def test_the_baselines_tuning_leaves_the_plus_family_its_network_and_schedule(scenario, method):
    composer = Composer(None)
    plus, baseline = (
        composer.resolve(composer.compose([f"scenario={scenario}", "family=plus", f"method={name}"]))[
            "method"
        ]
        for name in ("atda_plus", method)
    )
    assert baseline["system"]["encoder"] == plus["system"]["encoder"]
    assert baseline["callbacks"]["final_drop"] is None


def test_the_hash_names_no_module_of_shiftlab_and_hides_no_key():
    assert "shiftlab." not in json.dumps(cell().settings)
    assert cell("+method.system.target_dropout=0.0").hash != cell().hash
    texts = "".join(path.read_text(encoding="utf-8") for path in CONF.rglob("*.yaml"))
    named = set(re.findall(r"_target_: *(shiftlab[\w.]+)", texts))
    assert len(set(map(stable_name, named))) == len(named) > 50


def test_a_pair_of_domains_gets_its_two_sets_unless_the_user_has_a_file_of_that_name(tmp_path):
    def scenario(config_dir=None):
        composer = Composer(config_dir)
        return composer.resolve(composer.compose(["scenario=office_amazon_dslr"]))["scenario"]

    found = scenario()
    assert (found["sources"][0]["camera"], found["target"]["camera"], found["unlabeled_share"]) == (
        "amazon",
        "dslr",
        0.5,
    )
    (tmp_path / "scenario").mkdir()
    (tmp_path / "scenario/office_amazon_dslr.yaml").write_text("name: mine")
    assert scenario(tmp_path)["name"] == "mine"
    assert scenario() == found


def test_a_method_must_declare_the_labels_that_its_batches_draw():
    with pytest.raises(ValueError, match="source_plus_labels draws on target_labels"):
        cell("method=source_plus_labels", "method.uses=[source,target]", "method.needs_labels=false")


def method_of(*overrides):
    return compose_cell(Composer(), overrides).config["method"]


@pytest.mark.parametrize(
    ("method", "where"),
    [(name, "scenario=svhn_mnist") for name in ("mmd", "knn_ad", "drcn")]
    + [("atda", "scenario=mnist_mnistm budget=long")],
)
def test_a_scenarios_tuning_leaves_the_familys_network_and_schedule_alone(method, where):
    def recipe(name, *more):
        found = method_of(f"method={name}", *where.split(), *more)
        return found["system"]["encoder"], found["steps"], found["datamodule"]["iterations"]

    assert recipe(method, "family=plus") == recipe("atda_plus")


@pytest.mark.parametrize(
    ("method", "units", "rate", "updates"),
    [("source_only", [], 0.001, 2500), ("mcc", [1024], 0.005, 10_001), ("fixmatch", [256], 0.001, 20_000)],
)
def test_fine_tuning_under_the_papers_budget_has_the_librarys_settings(method, units, rate, updates):
    found = method_of(f"method={method}", "scenario=office31_amazon_webcam", "budget=paper")
    system, feed = found["system"], found["datamodule"]
    assert (system["encoder"]["units"], system["optimizer"]["lr"]) == (units, rate)
    assert feed["pretrain_iterations"] + found["steps"] * feed["iterations"] == updates
    assert any(each and each["_target_"].endswith("InverseDecay") for each in found["callbacks"].values())
