"""Folders and lists of images: their layouts, odd files, and sets that stay on disk."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from shiftlab.commands import predict
from shiftlab.data.formats.folders import read_folder
from shiftlab.data.images.decoding import open_image
from shiftlab.data.row_cache import cached_rows
from shiftlab.data.steps import images
from tests.support import same_weights, weights

PATTERN = (np.arange(64).reshape(8, 8) * 4 + 3).astype(np.uint8)
LOGISTIC = ("method=logistic", "scenario.test=target")


@pytest.mark.parametrize(
    ("paths", "labels", "doubted"),
    [
        ("test/a/1 test/b/2 train/a/3 train/b/4", "a b a b", False),
        ("set/Training/images/a/1 set/Training/images/b/2 set/val/a/3", "a b a", False),
        ("test/1 train/a/2 train/b/3", " a b", False),
        ("a/test/1 a/train/2 b/test/3 b/train/4", "a a b b", False),
        ("face_mask_images/a/1 face_mask_images/b/2", "a b", False),
        ("bus/1 train/2", "bus train", False),
        ("test/1 train/2", " ", False),
        ("p/a/1 p/b/2 q/a/3 q/b/4", "p p q q", True),
    ],
)
def test_which_folder_is_the_class(tmp_path, paths, labels, doubted):
    for name in paths.split():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / f"{name}.png").touch()
    raw = read_folder(tmp_path)
    assert (" ".join(raw.labels), bool(raw.doubt)) == (labels, doubted)


@pytest.mark.parametrize(
    ("pages", "remark"),
    [
        ([PATTERN.astype(np.uint16)], "shallow"),
        ([PATTERN.astype(np.uint16) * 16], "shallow"),
        ([PATTERN.astype(np.uint16) * 257], None),
        ([np.dstack([np.full((8, 8, 3), 255, np.uint8), PATTERN])], "on black"),
        ([PATTERN * 0, PATTERN], "later page"),
        ([PATTERN, PATTERN.T], "pages"),
    ],
)
def test_an_image_that_would_look_blank_is_read_right(tmp_path, pages, remark):
    first, *others = map(Image.fromarray, pages)
    first.save(tmp_path / "a.tif", save_all=True, append_images=others)
    image = open_image(tmp_path / "a.tif")
    np.testing.assert_allclose(np.asarray(image)[..., 0], PATTERN, atol=1)
    assert image.info["remark"] == remark


@pytest.mark.parametrize("form", ["lines", "no endings", "two columns"])
def test_a_list_of_images(custom, shiftlab, folders, form):
    root, paths = folders[0].parent, sorted(folders[0].glob("*/*"))
    table = pd.DataFrame(
        {"image": [each.relative_to(root) for each in paths], "label": [each.parent.name for each in paths]}
    )
    if form == "lines":
        table.to_csv(root / "list.txt", sep=" ", header=False, index=False)
    elif form == "no endings":
        table.assign(image=table["image"].map(lambda path: path.with_suffix(""))).to_csv(root / "list.txt")
    else:
        table.assign(mask=table["image"][::-1].to_numpy()).to_csv(root / "list.txt")
    custom(root / "list.txt", folders[1], *LOGISTIC, *["scenario.ignore=mask"] * (form == "two columns"))
    assert shiftlab.result()["metrics"]["target_test_accuracy"] == 1


def test_names_that_match_no_file_are_said(custom, tmp_path):
    pd.DataFrame({"image": [f"a{n}x" for n in range(30)], "label": np.arange(30) % 2}).to_csv(
        tmp_path / "t.csv"
    )
    assert "such as 'a0x', match no file" in custom(*[tmp_path / "t.csv"] * 2, status=2).err


def test_unreadable_images_are_all_listed_and_can_be_skipped(custom, shiftlab, folders, tmp_path, capsys):
    Image.fromarray(PATTERN).resize((300, 300)).save(cut := folders[1] / "top" / "cut.jpg")
    cut.write_bytes(cut.read_bytes()[:1200])
    (folders[0] / "top" / "empty.png").touch()
    said = custom(*folders, *LOGISTIC, status=2).err
    assert all(words in said for words in ("2 of the images", "cut.jpg", "empty.png"))
    assert "cut.jpg" in custom(*folders, *LOGISTIC, "+scenario.skip_unreadable=true").out
    arguments = [str(shiftlab.folder()), str(folders[1]), "--out", str(tmp_path / "out.csv")]
    with pytest.raises(SystemExit):
        predict.main(arguments)
    assert "set --skip-unreadable" in capsys.readouterr().err
    predict.main([*arguments, "--skip-unreadable"])
    assert (tmp_path / "out.csv").read_bytes() == (shiftlab.folder() / "predictions.csv").read_bytes()


def test_changing_one_file_decodes_one_file(custom, folders, tmp_path, monkeypatch):
    arguments = (*folders, *LOGISTIC, f"cache_dir={tmp_path / 'cache'}")
    custom(*arguments)
    Image.fromarray(PATTERN).save(changed := folders[1] / "top" / "0.png")
    opened, real = [], images.open_user_image
    monkeypatch.setattr(images, "open_user_image", lambda path, side: opened.append(path) or real(path, side))
    custom(*arguments)
    assert opened == [changed]


@pytest.mark.parametrize("method", ["atda_plus", "logistic", "gdsda_plus"])
def test_images_left_on_disk_train_the_same_model(custom, shiftlab, folders, monkeypatch, method):
    custom(*folders, f"method={method}", "evidence=true")
    monkeypatch.setattr("shiftlab.data.rows.MOST_HELD_BYTES", 0)
    custom(*folders, f"method={method}", "evidence=true", command=(mapped := shiftlab.elsewhere("mapped")))
    assert same_weights(weights(shiftlab.folder()), weights(mapped.folder()))


@pytest.mark.parametrize("name", ["values", "index", "layout.json"])
def test_a_damaged_cache_is_made_again(tmp_path, name):
    keys, rows = [f"{n:064x}" for n in range(5)], np.arange(15.0).reshape(5, 3)
    cached_rows(tmp_path, keys, lambda positions: iter([rows[positions]]))
    os.truncate(tmp_path / name, (tmp_path / name).stat().st_size // 2)
    np.testing.assert_array_equal(
        cached_rows(tmp_path, keys[::-1], lambda at: iter([rows[::-1][at]])), rows[::-1]
    )


def test_a_run_does_not_wait_for_another_that_is_filling_the_cache(tmp_path):
    keys = [f"{number:064x}" for number in range(6)]
    rows = np.arange(12, dtype=np.float32).reshape(6, 2)

    def slow(positions):
        yield rows[positions[:2]]
        other = pool.submit(cached_rows, tmp_path, keys[4:], lambda at: iter([rows[4:][at]]))
        np.testing.assert_array_equal(other.result(timeout=30), rows[4:])
        yield rows[positions[2:]]

    with ThreadPoolExecutor(1) as pool:
        np.testing.assert_array_equal(cached_rows(tmp_path, keys[:4], slow), rows[:4])
    np.testing.assert_array_equal(cached_rows(tmp_path, keys, lambda _: pytest.fail("all are there")), rows)
