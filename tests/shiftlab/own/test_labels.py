"""Labels as people type them."""

import json

import numpy as np
import pandas as pd
import pytest

from shiftlab.data.errors import InputError
from shiftlab.data.labels import is_plainly_quantity, require_classes
from shiftlab.data.opened import OwnData
from shiftlab.data.reading import Reading
from tests.support import read, write_class_folders

RANDOM = np.random.default_rng(0)


@pytest.fixture
def labels(tmp_path):
    def find(source, target="cat", gap="1.5", **reading):
        paths = [tmp_path / "source.csv", tmp_path / "target.csv"]
        for path, names in zip(paths, (source, target), strict=True):
            rows = (f"{n},{gap if n == 0 else n},{name}\n" for n, name in enumerate(names.split("|")))
            path.write_text("x,w,label\n" + "".join(rows), encoding="utf-8")
        data = OwnData((paths[0],), (paths[1],), Reading(**reading))
        return ["|".join(data.labels(path, complete=False)) for path in paths], " ".join(data.notes())

    return find


def test_spellings_are_one_class_in_a_file_and_between_two(labels):
    found, said = labels("Cat|cat|cat|CAT.|big dog|Big_Dog|big dog", "CAT|big-dog")
    assert found == ["cat|cat|cat|cat|big dog|big dog|big dog", "cat|big dog"]
    assert "'Cat' as 'cat'" in said
    assert "'big-dog' as 'big dog'" in said
    assert labels("AA|Aa|aa|NA", "aa", exact_labels=True) == (["AA|Aa|aa|NA", "aa"], "")


@pytest.mark.parametrize("mark", ["NA", "N/A", ".", "?", "NaN", "#N/A", "NULL", "\\N"])
def test_a_mark_for_no_label_goes_by_the_other_gaps_or_else_is_asked_about(labels, mark):
    source = f"cat|{mark}|dog|cat"
    found, said = labels(source, f"{mark}|dog", gap=mark)
    assert found == ["cat|dog|cat", "|dog"]
    assert f"'{mark}' is read as no label (1 rows)" in said
    with pytest.raises(InputError, match=r"line 3: is '.+' a class.*exact_labels.*no_label"):
        labels(source, gap="")
    assert labels(source, no_label=(mark.lower(),))[0][0] == "cat|dog|cat"
    assert labels(source, mark, exact_labels=True)[0] == [source, mark]


@pytest.mark.parametrize("source", ["None|Minor|Major", "+|-|+", "unknown|known"])
def test_plain_words_and_signs_are_classes(labels, source):
    assert labels(source, source) == ([source, source], "")


def test_source_rows_with_no_label_are_left_out_and_said(labels):
    found, said = labels("cat||dog")
    assert (found[0], said.partition(": ")[2]) == ("cat|dog", "a row with no label is left out (line 3).")


@pytest.mark.parametrize(
    "values",
    [
        RANDOM.normal(500, 200, 3000).round().astype(int),
        RANDOM.integers(100, 1000, 3000) * 500,
        RANDOM.integers(18, 90, 3000),
        RANDOM.exponential(40, 3000).astype(int),
        [f"${each:,}" for each in RANDOM.integers(900, 1700, 3000)],
        [f"{each} kg" for each in RANDOM.integers(40, 140, 3000)],
    ],
    ids=range(6),
)
def test_whole_numbers_may_plainly_be_a_quantity(values):
    assert is_plainly_quantity(pd.Series(list(map(str, values))))


def test_a_name_is_no_label():
    values = [f"customer {each}" for each in range(300)]
    with pytest.raises(InputError, match=r"not classes\..*roup them"):
        require_classes(np.array(list(map(str, values)), object), "t.csv")


def test_the_options_answer_the_question(run, frames, tables, tmp_path):
    frames[0].replace({"EU": "NA"}).to_csv(tables[0], index=False)
    command = ("adapt", *tables, "--out", "out", "--target-labels=ignore", "method=logistic", "--force")
    assert "set --exact-labels; if it is none, name it in --no-label" in run(*command, status=2).err
    assert "40 source rows" in run(*command, "--no-label", "NA").out
    run(*command, "--exact-labels")
    assert "NA" in set(pd.read_csv(tmp_path / "out" / "predictions.csv", na_filter=False)["prediction"])
    config = tmp_path / "out" / "config.yaml"  # as release 0.3 wrote it
    config.write_text(
        config.read_text(encoding="utf-8").replace("  exact_labels: true\n", ""), encoding="utf-8"
    )
    for name in ("cell.json", "result.json"):
        record = read(tmp_path / "out" / name)
        (tmp_path / "out" / name).write_text(json.dumps(record | {"format": 1}), encoding="utf-8")
    run("repeat=out")
    assert read(next(tmp_path.glob("outputs/*/*/*/*/result.json")))["class_names"] == ["007", "NA", "café"]


@pytest.mark.parametrize(
    ("folders", "question"),
    [
        (["images", "masks"], "photos and their annotations"),
        (["JPEGImages", "SegmentationClass"], "photos and their annotations"),
        (["cat/img", "cat/gt", "dog/img"], "photos and their annotations"),
        (["day/cat", "day/dog", "night/cat", "night/dog"], "outer folders (day, night) or the inner"),
        (["batch1", "batch2"], "Are the classes in"),
    ],
)
def test_folders_that_may_be_no_classes_are_asked_about(run, tmp_path, folders, question):
    write_class_folders(tmp_path / "source", folders, 2)
    rows = (f"{folder}/{n}.png,{'red' if n else 'green'}\n" for folder in folders for n in range(2))
    (tmp_path / "source" / "labels.csv").write_text("image,label\n" + "".join(rows))
    assert question in run("adapt", "source", "source", "--out", "out", status=2).err


def test_masks_can_be_a_class_and_a_list_may_agree_with_the_folders(run, tmp_path):
    for name in ("source", "later target"):
        write_class_folders(tmp_path / name, ["mask", "no_mask"], 3)
    (tmp_path / "source" / "labels.csv").write_text("image,label\nmask/0.png,yes\nno_mask/0.png,no\n")
    assert "2 classes" in run("adapt", "source", "later target", "--out", "out", "method=logistic").out
    (tmp_path / "source" / "mask" / "phone.HEIC").write_bytes(b"no decoder reads this")
    assert "--skip-unreadable" in run("adapt", "source", "later target", "--out", "other", status=2).err
