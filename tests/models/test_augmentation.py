import pytest
import torch

from shiftlab.models.augmentation import Augmentation

CHANGES = [{name: 1.0} for name in ("warp", "blur", "tone", "erase")]
CHANGES += [{name: True} for name in ("invert", "recolor", "neighbors", "mirror")]
EVERYTHING = {name: value for change in CHANGES for name, value in change.items()}


def copies(shape=(12, 16, 3), count=32):
    torch.manual_seed(0)
    return torch.randint(256, shape, dtype=torch.uint8).repeat(count, 1, 1, 1)


def test_with_everything_off_the_images_stay_as_they_are():
    assert torch.equal(Augmentation()(copies()), copies())


@pytest.mark.parametrize("change", CHANGES, ids=str)
def test_each_image_gets_its_own_draw_and_the_stored_rows_are_untouched(change):
    images = copies()
    assert len(Augmentation(**change)(images).unique(dim=0)) > 1
    assert torch.equal(images, copies())


@pytest.mark.parametrize("shape", [(1, 1, 1), (5, 9, 1), (8, 8, 3)])
def test_any_shape_is_kept_and_mixed_precision_changes_nothing(shape):
    plain = Augmentation(**EVERYTHING)(copies(shape, 2))
    with torch.autocast("cpu"):
        assert torch.equal(Augmentation(**EVERYTHING)(copies(shape, 2)), plain)
    assert (plain.shape, plain.dtype) == ((2, *shape), torch.uint8)


@pytest.mark.parametrize(("name", "other"), [("invert", lambda x: 255 - x), ("mirror", lambda x: x.flip(1))])
def test_a_flag_gives_the_image_or_its_counterpart(name, other):
    image = copies()[0]
    assert torch.equal(
        Augmentation(**{name: True})(copies()).unique(dim=0), torch.stack([image, other(image)]).unique(dim=0)
    )


def test_without_a_flag_bright_stays_bright_and_left_stays_left():
    images = torch.zeros(200, 16, 16, 1, dtype=torch.uint8)
    images[:, :, :8] = 200
    found = Augmentation(1, 1, 1, 1)(images).float()
    assert (found[:, :, :8].mean((1, 2, 3)) > found[:, :, 8:].mean((1, 2, 3))).all()


def test_neighbors_leave_the_middle_alone():
    images = torch.randint(256, (20, 8, 32, 1), dtype=torch.uint8)
    assert torch.equal(Augmentation(neighbors=True)(images)[:, :, 10:22], images[:, :, 10:22])
