"""House numbers, traffic signs, and the generators that stand in for their synthetic sources."""

import zipfile

import numpy as np
import pytest
from scipy.io import savemat

from shiftlab.data.errors import InputError
from shiftlab.datamodules.readers import signs
from shiftlab.datamodules.readers.drawn_signs import DrawnSigns, read_template
from shiftlab.datamodules.readers.font_digits import FontDigits
from shiftlab.datamodules.readers.svhn import Svhn, SynDigits
from shiftlab.datamodules.scenario import Scenario
from shiftlab.datamodules.store import Store
from tests.support import bars, write_digits, write_house_numbers, write_signs, write_zip


@pytest.fixture
def store(tmp_path):
    for write in (write_digits, write_house_numbers, write_signs):
        write(tmp_path / "data")
    return Store(tmp_path / "data", tmp_path / "cache")


@pytest.mark.parametrize(("read", "count"), [(Svhn().train, 80), (Svhn().test, 30), (SynDigits().train, 60)])
def test_house_numbers_come_upright_with_ten_as_zero(store, read, count):
    rows, (images, labels) = read(store), bars(count, 32)
    assert np.array_equal(rows.inputs, images[..., None].repeat(3, 3))
    assert np.array_equal(rows.labels, labels)


@pytest.mark.parametrize(
    "content", [b"", b"version https://git-lfs.github.com/spec/v1\n" * 9, {"X": np.zeros(3)}]
)
def test_a_wrong_mat_file_is_named(store, content):
    path = store.data_dir / "svhn" / "train_32x32.mat"
    savemat(path, content) if isinstance(content, dict) else path.write_bytes(content)
    with pytest.raises(InputError, match=r"train_32x32\.mat is damaged"):
        Svhn().train(store)


@pytest.mark.parametrize(
    ("read", "count"), [(signs.Gtsrb().train, 258), (signs.Gtsrb().test, 43), (signs.SynSigns().train, 43)]
)
def test_each_sign_keeps_its_own_label(store, read, count):
    rows = read(store)
    assert rows.inputs.shape == (count, 40, 40, 3)
    assert np.array_equal((rows.inputs[:, 20, 20, 0] / 5).round(), rows.labels)
    assert len(set(rows.names)) == count


def test_a_listed_image_that_is_missing_is_named(store):
    path = store.data_dir / signs.TEST.path
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist() if "00007" not in name}
    write_zip(path, members)
    with pytest.raises(InputError, match=r"Test_Images\.zip is damaged.*00007\.jpg"):
        signs.Gtsrb().test(store)


@pytest.mark.parametrize(("asked", "shots", "held"), [(0, 0, 0), (31, 0, 30), (31, 1, 30), (3000, 0, 129)])
def test_gtsrb_is_validated_on_whole_tracks_that_are_never_trained_on(store, asked, shots, held):
    scenario = Scenario("signs", "images", [], signs.Gtsrb(), validation_rows=asked, shots=shots)
    split = scenario.split(store, 0, with_source=False)
    validation, trained = split.truth.held_out, split.training.target
    assert (len(validation), len(trained), len(split.truth.test)) == (held, 258 - held, 43)
    tracks = [{name.rpartition("_")[0] for name in rows.names} for rows in (validation, trained)]
    assert not tracks[0] & tracks[1]
    assert len(split.oracle_rows("target_labels")) == len(trained)


@pytest.mark.parametrize(("generator", "side"), [(FontDigits, 32), (DrawnSigns, 40)])
def test_a_generator_is_seeded_and_even(store, tmp_path, generator, side):
    rows = generator(430, 0).train(store)
    again, other = (generator(430, seed).train(Store(store.data_dir, tmp_path / "fresh")) for seed in (0, 1))
    assert rows.inputs.shape == (430, side, side, 3)
    assert len(set(np.bincount(rows.labels))) == 1
    assert np.array_equal(rows.inputs, again.inputs)
    assert not np.array_equal(rows.inputs, other.inputs)


def test_font_digits_show_their_label_in_the_middle(store):
    from sklearn.neighbors import KNeighborsClassifier

    rows = FontDigits(1500, 0).train(store)
    # Edges, since the ink may be darker or lighter than its ground.
    edges = np.abs(np.gradient(rows.inputs.mean(3), axis=(1, 2)))[..., 8:24].swapaxes(0, 1).reshape(1500, -1)
    nearest = KNeighborsClassifier(metric="cosine").fit(edges[:1300], rows.labels[:1300])
    assert nearest.score(edges[1300:], rows.labels[1300:]) > 0.4


def test_a_yellow_template_turns_white(store):
    assert read_template(store, 22).getpixel((32, 32)) == (255, 255, 255, 255)
    assert read_template(store, 1).getpixel((32, 32)) == (5, 37, 101, 255)
