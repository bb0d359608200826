"""Files as people really have them give the clean file's rows, or a message that names the cause."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import sparse
from scipy.io import savemat
from sklearn.datasets import dump_svmlight_file

from shiftlab.data.errors import InputError
from shiftlab.data.formats import records as table_reader
from shiftlab.data.rows import dense
from shiftlab.experiments.config.composer import Composer
from shiftlab.experiments.specs.run import RunSpec
from shiftlab.experiments.specs.scenarios import build_scenario


@pytest.fixture(scope="module")
def load():
    composer = Composer()
    config = composer.resolve(composer.compose(["scenario=custom", "scenario.test=target"]))

    def read(source, target, **settings):
        paths = {"source": str(source), "target": str(target)}
        spec = RunSpec.parse(config | {"scenario": config["scenario"] | paths | settings})
        scenario = build_scenario(spec)
        split = scenario.split(spec.store, 0, True)
        return [
            (dense(rows.inputs).round(5).tolist(), [scenario.class_names[label] for label in rows.labels])
            for rows in (split.training.source, split.truth.test)
        ]

    return read


def text(change):
    return lambda frame, path: path.write_bytes(change(frame.to_csv(index=False)).encode())


def csv(change=lambda frame: frame, **options):
    return lambda frame, path: change(frame).to_csv(path, **{"index": False} | options)


VARIANTS = {
    "semicolons and decimal commas.csv": csv(sep=";", decimal=","),
    "tabs.tsv": csv(sep="\t"),
    "byte-order mark and CRLF.CSV": text(lambda content: "\ufeff" + content.replace("\n", "\r\n")),
    "blank rows.csv": text(lambda content: content.replace("\n", "\n\n,,,\n", 3)),
    "title.csv": text(lambda content: "Export, March 2026\n\n" + content),
    "header case and padding.csv": csv(lambda frame: frame.rename(columns=lambda name: f" {name.upper()} ")),
    "another order.csv": csv(lambda frame: frame.iloc[:, ::-1]),
    "ID column.csv": csv(lambda frame: frame.assign(CustomerID=np.arange(len(frame)) * 7 % 61)),
    "pandas index.csv": csv(index=True),
    "missing as text.csv": csv(na_rep="N/A"),
    "workbook.xlsx": lambda frame, path: frame.to_excel(path, index=False, startrow=2),
    "columns.parquet": lambda frame, path: frame.to_parquet(path),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_table_variant_gives_the_clean_rows(load, frames, tables, tmp_path, name):
    clean = load(*tables)
    assert clean[0][1][:3] == ["EU", "007", "café"]
    for index, frame in enumerate(frames):
        VARIANTS[name](frame, tmp_path / name)
        assert (
            load(*(tmp_path / name if position == index else path for position, path in enumerate(tables)))
            == clean
        )


def test_a_table_read_in_pieces_is_the_same(load, tables, monkeypatch):
    whole = load(*tables)
    monkeypatch.setattr(table_reader, "CHUNK_CELLS", 28)
    assert load(*tables) == whole


def test_1_and_1_0_are_one_class_and_007_is_not_7(load, tmp_path):
    (tmp_path / "a.csv").write_text("x,label\n1,1\n2,1.0\n3,007\n4,7\n")
    assert load(tmp_path / "a.csv", tmp_path / "a.csv")[0][1] == ["1", "1", "007", "7"]


@pytest.mark.parametrize(
    ("source", "target", "message"),
    [
        ("x,label\n1,a\n2,a\n", None, "s.csv has only the class a"),
        ("x,label\n1,\n2,\n", None, "s.csv, line 2 has no label"),
        ("x,kind\n1,a\n2,b\n", None, "set scenario.label to one of x, kind"),
        ("x,label\n1,a\n2,b\n3 kg,b\n", None, "line 4, column 'x': '3 kg'"),
        ('x,label\n"1,234",a\n2,b\n', None, "may mark decimals or thousands"),
        ('x,label\n1,a\n2,"b\n3,a\n', None, "line 3: a quotation mark is never closed"),
        ("x,label\n", None, "only a header"),
        ("\n", None, "is empty"),
        (None, "x,label\n1,a\n2,c\n", "t.csv, line 3: the class 'c' is not among"),
        (None, "z,label\n1,a\n", "t.csv has no column 'x'"),
        (",".join(f"c{index}" for index in range(20_001)) + "\n1", None, "the limit is 20,000"),
        ("x,label\n" + "".join(f"{row % 7},c{row}\n" for row in range(5001)), None, "the limit is 5,000"),
    ],
    ids=range(12),
)
def test_a_bad_table_is_named(load, tmp_path, source, target, message):
    (tmp_path / "s.csv").write_text(source or "x,label\n1,a\n2,b\n")
    (tmp_path / "t.csv").write_text(target or "x,label\n1,a\n")
    with pytest.raises(InputError, match=message):
        load(tmp_path / "s.csv", tmp_path / "t.csv")


def test_an_unambiguous_number_settles_the_others(load, tmp_path):
    (tmp_path / "plain.csv").write_text("x,w,label\n1234,0.5,a\n2,1,b\n700,2,b\n")
    (tmp_path / "grouped.csv").write_text('x,w,label\n"1,234",0.5,a\n2,1,b\n700,2,b\n')
    (tmp_path / "german.csv").write_text("x;w;label\n1.234;0,5;a\n2;1;b\n700;2;b\n")
    plain, *others = (load(*[tmp_path / f"{name}.csv"] * 2) for name in ("plain", "grouped", "german"))
    assert others == [plain, plain]


def test_image_variants_give_the_clean_rows(load, folders):
    source, target = folders
    clean = load(source, target)
    first, second, third, fourth = sorted((source / "top").iterdir())
    Image.open(first).convert("RGBA").save(first)
    Image.fromarray(np.asarray(Image.open(second)).astype(np.uint16) * 257).save(second)
    turned = Image.Exif()
    turned[0x0112] = 6
    Image.open(third).rotate(90).save(third, exif=turned)
    Image.open(fourth).resize((40, 40), Image.Resampling.NEAREST).convert("CMYK").save(
        fourth.with_suffix(".TIF")
    )
    fourth.unlink()
    for litter in ("top/.DS_Store", "__MACOSX/top/._0.png", "empty/notes.txt"):
        (source / litter).parent.mkdir(parents=True, exist_ok=True)
        (source / litter).write_text("litter")
    (inputs, labels), _ = load(source, target)
    assert (inputs[:-1], labels) == (clean[0][0][:-1], clean[0][1])
    np.testing.assert_allclose(inputs[-1], clean[0][0][-1], atol=90)  # resized, so blurred


def test_a_table_of_paths_equals_its_folder(load, folders):
    source, target = folders
    paths = sorted(source.glob("*/*"))
    listing = pd.DataFrame(
        {"file": [path.relative_to(source) for path in paths], "class": [path.parent.name for path in paths]}
    )
    listing.to_csv(source / ".list.csv", index=False)
    assert load(source / ".list.csv", target) == load(source, target)


def test_a_truncated_or_huge_image_is_named(load, folders, monkeypatch):
    path = folders[0] / "top" / "0.png"
    with monkeypatch.context() as patch:
        patch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
        with pytest.raises(InputError, match="more pixels than the limit"):
            load(*folders)
    path.write_bytes(path.read_bytes()[:50])
    with pytest.raises(InputError, match=r"top/0\.png is not a readable image"):
        load(*folders)


def test_feature_files_agree(load, tmp_path):
    rows, labels = sparse.random_array((9, 120), density=0.1, rng=0).ceil().toarray(), np.arange(9) % 3 + 1
    rows[0, -1] = 2
    np.savez(tmp_path / "a.npz", X=rows, y=labels.astype(float))
    savemat(tmp_path / "a.mat", {"feas": rows, "labels": labels[None]})
    dump_svmlight_file(rows, labels, str(tmp_path / "a.svmlight"))
    dump_svmlight_file(2 * rows[1:3], labels[1:3], str(tmp_path / "narrow.svmlight"))
    for name in ("a.npz", "a.mat", "a.svmlight"):
        found = load(tmp_path / name, tmp_path / "narrow.svmlight")
        assert found == [(rows.tolist(), list("123123123")), ((2 * rows[1:3]).tolist(), ["2", "3"])]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"X": np.ones((2, 4)), "y": [0, 1]}, "t.npz has 4 features, but 3 are needed"),
        (
            {"X": [[1, 1, 1], [1, np.inf, 1]], "y": [0, 1]},
            "t.npz, row 2, column 2: the value is NaN or infinite",
        ),
        ({"X": np.ones((2, 3)), "y": [0]}, "2 rows but 1 labels"),
        ({"a": np.ones((2, 3)), "b": [0, 1]}, "name the features X"),
        ({"X": np.array([[{}]])}, "cannot be read"),
    ],
)
def test_a_bad_feature_file_is_named(load, tmp_path, arrays, message):
    np.savez(tmp_path / "s.npz", X=np.eye(3), y=[0, 1, 1])
    np.savez(tmp_path / "t.npz", **arrays)
    with pytest.raises(InputError, match=message):
        load(tmp_path / "s.npz", tmp_path / "t.npz")
