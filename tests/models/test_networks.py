import json
from functools import partial

import pytest
import torch
from sklearn.feature_extraction.text import TfidfTransformer
from torch import nn

from shiftlab.conf.instantiate import instantiate
from shiftlab.experiments.config.composer import Composer
from shiftlab.experiments.config.layers import compose_cell
from shiftlab.models import layers, networks
from shiftlab.models.description import describe, rebuild


class OwnEncoder(nn.Module):
    def __init__(self, input_shape, size):
        super().__init__()
        self.inner = nn.Linear(input_shape[0], size)

    def forward(self, rows):
        return self.inner(rows)


def test_the_mnist_network_is_the_papers():
    factory = partial(networks.encoder, convolutions=[32, 48], batch_norm=True)
    encoder, width = networks.build_encoder(factory, (28, 28, 3))
    names = "Pixels Conv2d MaxPool2d ReLU Conv2d BatchNorm2d MaxPool2d ReLU Flatten"
    assert [type(layer).__name__ for layer in encoder] == names.split()
    assert width == 48 * 4 * 4
    assert encoder[:2](torch.zeros(2, 28, 28, 3, dtype=torch.uint8)).is_contiguous(
        memory_format=torch.channels_last
    )


@pytest.mark.parametrize(
    ("scenario", "sides", "width", "hidden", "normalized"),
    [
        ("svhn_mnist", [32, 16, 8], 3072, 2048, ["F: 128", "F1: 2048"]),
        ("syndigits_svhn", [32, 16, 8], 3072, 2048, ["F: 128", "F1: 2048"]),
        ("mnist_svhn", [32, 16, 8], 3072, 2048, ["F: 3072"]),
        ("synsigns_gtsrb", [36, 16, 4], 1024, 512, ["F: 256"]),
    ],
)
def test_the_papers_other_networks(scenario, sides, width, hidden, normalized):
    composer = Composer()
    config = composer.resolve(composer.compose([f"scenario={scenario}", "budget=paper"]))
    shape, found = config["scenario"]["image_shape"], []
    with torch.device("meta"):
        system = instantiate(config["method"]["system"], input_shape=shape, class_count=10)
        for layer in system.encoder:
            if isinstance(layer, nn.Conv2d):
                layer.register_forward_hook(lambda _, __, output: found.append(output.shape[2]))
        system.encoder(torch.zeros(2, *shape, dtype=torch.uint8))
    parts = {"F": system.encoder, "F1": system.labelers[0], "Ft": system.target_head}
    assert found == sides
    assert system.labelers[0][0].weight.shape == (hidden, width)
    assert normalized == [
        f"{name}: {layer.num_features}"
        for name, part in parts.items()
        for layer in part
        if hasattr(layer, "num_features")
    ]


def papers_system(scenario):
    node = compose_cell(Composer(), [f"scenario={scenario}", "budget=paper"]).config["method"]["system"]
    with torch.device("meta"):
        return instantiate(node, input_shape=[32, 32, 3], class_count=10)


@pytest.mark.parametrize(
    ("scenario", "encoder_end", "labeler", "target_head"),
    [
        (
            "svhn_mnist",
            "Conv2d ReLU BatchNorm2d FlatImages FastDropout Linear ReLU FastDropout",
            "Linear BatchNorm1d ReLU Dropout Linear",
            "Linear ReLU Dropout Linear",
        ),
        (
            "mnist_svhn",
            "Conv2d ReLU FlatImages Linear ReLU BatchNorm1d",
            "Linear ReLU Linear",
            "Linear ReLU Linear",
        ),
    ],
)
def test_the_layers_stand_as_in_the_authors_code(scenario, encoder_end, labeler, target_head):
    system = papers_system(scenario)
    parts = (system.encoder[7:], system.labelers[0], system.target_head)
    found = [" ".join(type(layer).__name__ for layer in part) for part in parts]
    assert found == [encoder_end, labeler, target_head]


def test_the_weights_start_as_in_the_authors_code():
    node = compose_cell(Composer(), ["scenario=svhn_mnist", "budget=paper"]).config["method"]["system"]
    torch.manual_seed(0)
    linear, normalization, *_ = instantiate(node["labeler_head"])(width=50, class_count=10)
    # Cut at two deviations, a normal distribution keeps 0.88 of its own.
    for weight, deviation in ((linear.weight, 0.01), (normalization.weight, 0.1)):
        assert weight.std().item() == pytest.approx(0.88 * deviation, rel=0.05)
        assert weight.abs().max() <= 2 * deviation
    assert (linear.bias == 0.01).all()
    assert rebuild(describe(normalization)).eps == 0.001


@pytest.mark.parametrize("standard_images", [False, True])
def test_grey_images_stay_channels_last(standard_images):
    factory = partial(
        networks.encoder,
        convolutions=[8],
        standard_images=standard_images,
        input_dropout=0.2,
        fast_layers=True,
    )
    encoder, _ = networks.build_encoder(factory, (16, 16, 1))
    maps = encoder[:-1](torch.zeros(2, 16, 16, 1, dtype=torch.uint8))
    assert maps.is_contiguous(memory_format=torch.channels_last)
    assert encoder[-1](maps).data_ptr() == maps.data_ptr()


@pytest.mark.parametrize("rate", [0.001, 0.2, 0.8])
@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_dropout_drops_its_share_and_keeps_the_mean(rate, layout):
    torch.manual_seed(0)
    dropout, rows = layers.FastDropout(rate), torch.ones(501, 3, 21, 21).to(memory_format=layout)
    found = dropout(rows)
    assert (found == 0).float().mean().item() == pytest.approx(rate, abs=0.002)
    assert found.unique().tolist() == pytest.approx([0, 1 / (1 - rate)], rel=1e-4)
    assert found.stride() == rows.stride()
    assert not found.equal(dropout(rows))
    assert dropout.eval()(rows) is rows


@pytest.mark.parametrize(
    ("encoder_units", "head_units", "width"), [([6], [5], 6), ([], [5, 4], 5), ([], [], 7)]
)
def test_cutting_at_the_first_dense_layer_keeps_the_network(encoder_units, head_units, width):
    factories = partial(networks.encoder, units=encoder_units), partial(networks.head, units=head_units)
    rows = torch.randn(2, 7)
    torch.manual_seed(0)
    before, after, found = networks.build_around_code(*factories, [7], 3)
    torch.manual_seed(0)
    encoder, encoded = networks.build_encoder(factories[0], [7])
    assert found == width == before(rows).shape[1]
    assert torch.equal(after(before(rows)), networks.build_head(factories[1], encoded, 3)(encoder(rows)))


@pytest.mark.parametrize("form", [torch.Tensor.to_sparse, torch.Tensor.to_dense])
def test_the_sparse_layer_equals_the_dense_computation(form):
    rows = torch.tensor([[0.0, 0, 0], [2, 0, 1], [0, 0, 0], [0, 5, 0], [0, 0, 0]])
    layer = layers.SparseLinear(3, 4, log_counts=True, dropout=0.5).eval()
    found, expected = layer(form(rows)), rows.log1p() @ layer.weight + layer.bias
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(
        *(torch.autograd.grad(each.square().sum(), layer.weight) for each in (found, expected))
    )


def test_the_sparse_layers_dropout_keeps_the_mean():
    torch.manual_seed(0)
    layer = layers.SparseLinear(2, 2, log_counts=False, dropout=0.75)
    layer.load_state_dict({"weight": torch.eye(2), "bias": torch.zeros(2)})
    dropped = layer(torch.eye(2).repeat(2000, 1) * 3)
    assert set(dropped.unique().tolist()) == {0, 12}
    assert dropped.mean().item() == pytest.approx(1.5, rel=0.1)


def test_an_ensemble_averages_probabilities():
    scores = torch.tensor([[0.9, 0.1]]).log()
    ensemble = layers.Ensemble([nn.Identity(), nn.Identity(), layers.SelectClasses([1, 0])])
    torch.testing.assert_close(ensemble(scores).exp(), torch.tensor([[1.9, 1.1]]) / 3)


def test_a_description_rebuilds_the_same_network():
    encoder = networks.encoder(
        (12, 12, 1), [4], [6], "sigmoid", batch_norm=True, input_dropout=0.1, pixel_mean=0.4
    )
    network = nn.Sequential(
        encoder, layers.Center(6), nn.Linear(6, 3, bias=False), layers.SelectClasses([2, 0, 1])
    )
    copy = rebuild(json.loads(json.dumps(describe(network))))
    copy.load_state_dict(network.state_dict())
    images = torch.randint(256, (5, 12, 12, 1), dtype=torch.uint8)
    assert torch.equal(copy.eval()(images), network.eval()(images))


def test_a_users_own_module_is_described_by_its_call_and_needs_trust():
    description = describe(networks.build_encoder(partial(OwnEncoder, size=7), [3])[0])
    with pytest.raises(ValueError, match="trust_code"):
        rebuild(description)
    assert rebuild(description, trust_code=True).inner.weight.shape == (7, 3)


@pytest.mark.parametrize("name", ["os.getcwd", "torch.nn.functional", "shiftlab.models.layers.Tensor"])
def test_only_layers_are_built_without_trust(name):
    with pytest.raises(ValueError, match="trust_code"):
        rebuild({"class": name})


def test_standard_images_ignore_brightness_and_contrast_and_survive_a_blank():
    images, layer = torch.rand(3, 2, 5, 5), layers.StandardImages()
    torch.testing.assert_close(layer(3 * images + torch.rand(3, 2, 1, 1)), layer(images), atol=1e-3, rtol=0)
    assert not layer(torch.ones(1, 2, 5, 5)).any()


def test_tf_idf_equals_scikit_learns_and_learns_only_in_training():
    counts = torch.tensor([[1.0, 0, 3], [2, 0, 0], [1, 5, 0], [0, 0, 0]])
    layer = layers.TfIdf(3, length=1)
    layer(counts)
    layer.eval()(counts[:1])
    expected = TfidfTransformer().fit_transform(counts.log1p().numpy()).toarray()
    torch.testing.assert_close(layer(counts).to_dense(), torch.tensor(expected).float())


@pytest.mark.parametrize(("side", "last_side"), [(2, 2), (8, 4), (16, 4), (28, 3), (40, 5)])
def test_small_images_skip_the_first_reductions(side, last_side):
    settings = {"convolutions": [2] * 3, "strides": [2], "pools": [1], "padded": True, "smallest_side": 3}
    assert (
        networks.build_encoder(partial(networks.encoder, **settings), [side, side, 1])[1] == 2 * last_side**2
    )


def test_global_pooling_keeps_each_filters_strongest_response():
    settings = {"convolutions": [3], "pools": [1], "padded": True, "global_pool": True}
    encoder, width = networks.build_encoder(partial(networks.encoder, **settings), [6, 9, 1])
    images = torch.randint(256, (2, 6, 9, 1), dtype=torch.uint8)
    assert width == 3
    torch.testing.assert_close(encoder(images), encoder[:-2](images).amax((2, 3)))


def test_emphasis_scales_each_word_by_its_weights_size():
    layer = layers.EmphasizedLinear(2, 2, log_counts=False, dropout=0, emphasis=2)
    layer.load_state_dict({"weight": torch.tensor([[0.0, 1], [3, 0]]), "bias": torch.zeros(2)})
    torch.testing.assert_close(layer(torch.ones(1, 2)), torch.tensor([[3 * 1.5**2, 0.5**2]]))
