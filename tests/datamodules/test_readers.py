import io

import numpy as np
import pytest
from PIL import Image

from shiftlab.data.errors import InputError
from shiftlab.data.images.decoding import open_image
from shiftlab.datamodules.readers import office
from shiftlab.datamodules.readers.mnist import Mnist
from shiftlab.datamodules.readers.mnist_m import BuiltMnistM, MnistM, blend
from shiftlab.datamodules.readers.reviews import Reviews
from shiftlab.datamodules.readers.small_digits import HandwrittenDigits, PrintedDigits
from shiftlab.datamodules.readers.usps import Usps
from shiftlab.datamodules.store import Store
from shiftlab.models.pretrained.backbones import Backbone
from tests.support import bars, encode, write_decaf, write_digits, write_reviews, write_tar


@pytest.fixture
def store(tmp_path):
    write_digits(tmp_path / "data")
    write_reviews(tmp_path / "data")
    return Store(tmp_path / "data", tmp_path / "cache")


@pytest.mark.parametrize(("domain", "side"), [(Mnist(), 28), (Usps(), 16), (MnistM(), 28)])
def test_digits_come_back_as_they_were_written(store, domain, side):
    for rows, count in ((domain.train(store), 80), (domain.test(store), 30)):
        images, labels = bars(count, side)
        assert rows.inputs.dtype == np.uint8
        np.testing.assert_array_equal(rows.inputs[..., 0], images)
        np.testing.assert_array_equal(rows.labels, labels)


def test_reviews_are_sparse_and_zero_based_and_keep_an_empty_row(store):
    rows = Reviews("books").train(store)
    assert rows.inputs.shape == (61, 5000)
    assert rows.inputs.nnz == 180
    np.testing.assert_array_equal(rows.inputs[:, [0, 1]].toarray()[:60].argmax(1), rows.labels[:60])


def test_blending_is_the_absolute_difference():
    digit = np.zeros((1, 28, 28, 1), np.uint8)
    digit[0, 0, 0] = 255
    blended = blend(digit, [np.full((30, 30, 3), [10, 100, 250], np.uint8)], np.random.default_rng(0))
    assert blended[0, 0, :2].tolist() == [[245, 155, 5], [10, 100, 250]]


def test_the_built_set_is_seeded_and_can_be_scored_on_ganins_images(store, tmp_path):
    built = BuiltMnistM(0, "built").train(store).inputs
    np.testing.assert_array_equal(
        built, BuiltMnistM(0, "built").train(Store(store.data_dir, tmp_path / "new")).inputs
    )
    assert not np.array_equal(built, BuiltMnistM(1, "built").train(store).inputs)
    np.testing.assert_array_equal(BuiltMnistM(0, "ganin").test(store).inputs, MnistM().test(store).inputs)


@pytest.mark.parametrize("domain", [Mnist(), Usps(), MnistM(), Reviews("books")])
@pytest.mark.parametrize("content", [b"<html>Sign in</html>", b""])
def test_a_damaged_file_is_named(store, domain, content):
    path = store.data_dir / domain.files[0].path
    path.write_bytes(content)
    with pytest.raises(InputError, match=f"{path.name} is damaged"):
        domain.train(store)


def test_embedded_digits_share_a_shape_and_hold_out_test_rows(store):
    printed, train, test = (
        PrintedDigits(50, 0).train(store),
        *(read(store) for read in (HandwrittenDigits().train, HandwrittenDigits().test)),
    )
    assert printed.inputs.shape[1:] == train.inputs.shape[1:] == (8, 8, 1)
    assert (len(train), len(test)) == (1197, 600)
    assert not {image.tobytes() for image in train.inputs} & {image.tobytes() for image in test.inputs}


def test_office_features_are_extracted_once_and_repeats_are_marked(store):
    class MeanColour:
        name, calls = "mean", 0

        def __call__(self, images, count):
            self.calls += 1
            return np.stack([np.asarray(image).mean((0, 1)) for image in images])

    light, dark = (encode(np.full((9, 9, 3), value, np.uint8), "jpeg") for value in (200, 20))
    members = {"mug/b.jpg": light, "bike/a.jpg": dark, "mug/a.jpg": light, "mug/._a.jpg": b"resource fork"}
    members = {f"amazon/images/{name}": content for name, content in members.items()}
    write_tar(store.data_dir / office.IMAGES.path, members | {"dslr/images/mug/a.jpg": dark})
    backbone = MeanColour()
    rows, _ = (office.Office31("amazon", backbone).train(store) for _ in range(2))
    assert backbone.calls == 1
    assert rows.names.tolist() == ["bike/a.jpg", "mug/a.jpg", "mug/b.jpg"]
    assert [office.Office31.class_names[label] for label in rows.labels] == ["bike", "mug", "mug"]
    assert rows.inputs[:, 0].tolist() == [20, 200, 200]
    assert rows.digests[0] != rows.digests[1] == rows.digests[2]
    backbone.size = 112
    smaller = office.Office31("amazon", backbone)
    smaller.train(store)
    assert backbone.calls == 2
    assert smaller.preprocessing() == [{"step": "backbone", "name": "mean", "size": 112}]


def test_decaf_stand_ins_give_fc7(store):
    write_decaf(store.data_dir, per_class=2)
    rows = office.Office31("webcam", Backbone("decaf")).train(store)
    assert rows.inputs.shape == (62, 40)
    np.testing.assert_array_equal(rows.labels, np.arange(31).repeat(2))


@pytest.mark.parametrize(
    ("image", "expected"),
    [
        (Image.new("I;16", (2, 2), 128 * 257), 128),
        (Image.new("RGBA", (2, 2)), 255),
        (Image.new("L", (2, 2), 7), 7),
    ],
)
def test_images_open_as_a_viewer_shows_them(image, expected):
    file = io.BytesIO()
    image.save(file, "png")
    assert open_image(file).getpixel((0, 0)) == (expected,) * 3
