"""Nothing of the user's is lost, leaked or run, and nothing stale or damaged is used."""

import os
import shutil
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest
import yaml
from PIL import Image

import shiftlab as package
from shiftlab.adapting import run as adapt_run
from shiftlab.data.row_cache import cached_rows
from shiftlab.datamodules.store import Store
from shiftlab.saved_model import load_model
from tests.shiftlab.own.test_checks import adapted
from tests.support import FAULTS, forget_models, read

MINE = (
    "figures/plot.png",
    "wandb/run-20260101_000000-abc/files/notes.txt",
    "model/card.md",
    "error.txt",
    "todo.txt",
)


@pytest.fixture
def adapt(run, tables):
    return lambda *more, **options: run("adapt", *tables, "--out", "out", "method=logistic", *more, **options)


def plant(folder):
    for name in MINE:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("mine")
    with (folder / "predictions.csv").open("a") as file:
        file.write("checked by me\n")


def assert_kept(folder):
    assert [(folder / name).read_text() for name in MINE] == ["mine"] * len(MINE)
    assert (folder / "predictions_kept_1.csv").read_text(encoding="utf-8").endswith("checked by me\n")
    assert "checked by me" not in (folder / "predictions.csv").read_text(encoding="utf-8")
    assert load_model(folder).class_names


@pytest.mark.parametrize("option", [["--force"], ["--labels", "filled.csv"], ["--private"]])
def test_replacing_a_run_keeps_the_users_files(adapt, tmp_path, option):
    adapt()
    pd.read_csv(tmp_path / "out" / "to_label.csv")[:9].assign(label="EU").to_csv("filled.csv", index=False)
    plant(tmp_path / "out")
    adapt(*option)
    assert_kept(tmp_path / "out")


def test_a_forced_sweep_keeps_the_users_files_and_replaces_its_own(shiftlab):
    command = ("method=logistic", "wandb.mode=offline")
    shiftlab(*command, short=False)
    plant(shiftlab.folder())
    shiftlab(*command, "force=true", short=False)
    assert_kept(shiftlab.folder())
    (mirror,) = shiftlab.folder().glob("wandb/offline-run-*")
    assert mirror.name.endswith(read(shiftlab.folder() / "provenance.json")["id"])
    assert len(list(shiftlab.folder().rglob("*_kept_*"))) == 1


def test_a_run_starts_beside_the_users_folders_and_a_failed_one_leaves_them(adapt, tmp_path):
    (tmp_path / "out" / "figures").mkdir(parents=True)
    (tmp_path / "out" / "figures" / "plot.png").write_text("mine")
    adapt("method.estimator.C=-1", status=2)
    assert [path.name for path in (tmp_path / "out").rglob("*")] == ["figures", "plot.png"]


def test_an_input_is_never_replaced(adapt):
    adapt()
    assert (
        "An input is one of the results" in adapt("--current", "out/predictions.csv", "--force", status=2).err
    )


def test_the_commands_write_over_nothing_but_their_own_files(adapt, run, tables, tmp_path):
    adapt()
    for name in ("again.csv", "again.xlsx", "again.parquet") * 2:
        run("predict", "out", tables[1], "--out", name)
    for name in ("table.md", "table.tex", "table.csv", "table.html") * 2:
        run("report", "out", "--out", name)
    book = openpyxl.load_workbook("again.xlsx")
    book.create_sheet("budget")
    book.save("again.xlsx")
    pd.read_csv("again.csv").assign(checked="yes").to_csv("again.csv", index=False)
    pd.read_csv(tables[0]).to_parquet("again.parquet")
    for name in ("notes.md", "paper.tex", "theirs.onnx"):
        (tmp_path / name).write_text("mine")
    taken = [
        "source.csv",
        "out/to_label.csv",
        "out/predictions.csv",
        "again.csv",
        "again.xlsx",
        "again.parquet",
    ]
    commands = [("predict", "out", tables[1], "--out", name) for name in taken]
    commands += [
        ("report", "out", "--out", name)
        for name in ("notes.md", "paper.tex", "source.csv", "out/report.html")
    ]
    for command in (*commands, ("export", "out", "theirs.onnx")):
        before = (tmp_path / command[-1]).read_bytes()
        assert "choose another" in run(*command, status=2).err
        assert (tmp_path / command[-1]).read_bytes() == before


def test_a_formula_is_text_in_a_csv_and_is_read_back_exactly(adapt, run, frames, tables, tmp_path):
    names = ['=HYPERLINK("x")', "+1-2", "@a", "'=b", "-3", "007", "123456789012345678", *map(str, range(23))]
    for frame, path in zip((frames[0], frames[1].assign(**{"=ref": names})), tables, strict=True):
        frame.replace({"café": "=1+1"}).to_csv(path, index=False)
    adapt("--id", "=ref")
    for name in ("again.csv", "again.xlsx", "again.parquet"):
        run("predict", "out", tables[1], "--out", name)
    for name in ("out/predictions.csv", "out/test_predictions.csv", "again.csv"):
        written = pd.read_csv(name, dtype=str)
        assert written["'=ref"][:5].tolist() == ['\'=HYPERLINK("x")', "'+1-2", "'@a", "''=b", "-3"]
        assert set(written["prediction"]) == {"'=1+1", "007", "EU"}
    exact = (
        package.Outcome(tmp_path / "out").predictions,
        pd.read_excel("again.xlsx", dtype=str),
        pd.read_parquet("again.parquet"),
    )
    assert [(each["=ref"].tolist(), "=1+1" in set(each["prediction"])) for each in exact] == [
        (names, True)
    ] * 3
    assert {cell.data_type for cell in openpyxl.load_workbook("again.xlsx").active["B"]} == {"s"}
    assert "they differ on 0%" in adapt("--id", "=ref", "--current", "again.csv").out


def secret_inputs(root, kind):
    """Every value, name and path holds `secret`, or starts with 7319."""
    for seed, side in enumerate(("source", "target")):
        random, labels, path = np.random.default_rng(seed), np.arange(40) % 2, root / f"secret_{side}"
        pictures = [Image.new("RGB", (8, 8), (200 * label, n, 90 * seed)) for n, label in enumerate(labels)]
        numbers = 7_319_000 + random.integers(400, size=(40, 2)) + 500 * labels[:, None]
        if kind == "features":
            np.savez(path, X=numbers, y=labels)
            continue
        names = [f"{path.name}/{label}/secret{n}.png" for n, label in enumerate(labels)]
        for name, picture in zip(names, pictures, strict=True):
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            picture.save(root / name)
        columns = {
            "ref": [f"secret-{seed}-{n}" for n in range(40)],
            "salary": np.append(numbers[1:, 0], 731_912_345_678),
            "patient": f"secret patient {seed}",
            "ward": random.choice([f"secret{seed}a", "secretb"], 40),
            "born": [f"{1931 + n}-07-19" for n in range(40)],
            "drugs": [";".join(f"secret{bit}" for bit in range(3) if n >> bit & 1) for n in range(40)],
            "note": [f"the secret{seed} of row {n} is secret{label}" for n, label in enumerate(labels)],
            "vector": list(map(str, numbers.tolist())),
            "scan": names,
        }
        pd.DataFrame(columns | {"label": labels}).to_csv(path.with_suffix(".csv"), index=False)
    suffix = {"table": ".csv", "features": ".npz", "images": ""}[kind]
    return [root / f"secret_{side}{suffix}" for side in ("source", "target")]


@pytest.mark.parametrize("kind", ["table", "images", "features"])
def test_private_shows_nothing_of_any_row(run, tmp_path, kind):
    options = ["--id", "ref", "--text-model", "tfidf"] * (kind == "table")
    command = (
        "adapt",
        *secret_inputs(tmp_path, kind),
        "--out",
        "out",
        "method=logistic",
        "--target-labels=ignore",
        *options,
    )
    planted = ("secret", "7319", "7,319", "7.319", "-07-19", "data:image")

    def shown(*more):
        files = [tmp_path / "out" / name for name in ("report.html", "to_label.csv")]
        said = run(*command, *more).out
        texts = [
            said,
            package.Outcome(tmp_path / "out")._repr_html_(),
            *(file.read_text("utf-8") for file in files),
        ]
        return [[each for each in planted if each in text.lower()] for text in texts]

    assert all(shown()[2:])
    assert shown("--private") == [[]] * 4
    assert "After adapting" not in (tmp_path / "out" / "report.html").read_text("utf-8")
    sheet = pd.read_csv(tmp_path / "out" / "to_label.csv")
    predicted = pd.read_csv(tmp_path / "out" / "predictions.csv")["prediction"].to_numpy()
    sheet.assign(label=predicted[sheet["row"] - 1]).to_csv("filled.csv", index=False)
    assert (
        shown(
            "--private",
            "--labels",
            "filled.csv",
        )
        == [[]] * 4
    )
    assert read(tmp_path / "out" / "result.json")["estimate"]["accuracy"] > 0.9


def flip(path, place):
    content, status = bytearray(path.read_bytes()), path.stat()
    content[place] ^= 1
    path.write_bytes(content)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize("name", ["weights.safetensors", "model.json"])
def test_a_model_with_one_changed_bit_is_refused_and_made_again(adapt, run, tables, tmp_path, name):
    adapt()
    path = tmp_path / "out" / "model" / name
    flip(path, path.read_bytes().index(b'"mean": ') + 11 if name == "model.json" else -2)
    assert f"{name} is damaged or was changed" in run("predict", "out", tables[1], status=2).err
    assert "was damaged, so the run is made again" in adapt().err
    run("predict", "out", tables[1])


def test_no_changed_bit_of_the_cache_reaches_a_run(tmp_path):
    keys, rows = [f"{n:064x}" for n in range(2)], np.arange(4.0).reshape(2, 2)
    store = Store(tmp_path, tmp_path / "cache")

    def both():
        cached = store.cached("rows", 1, lambda: {"first": rows, "second": rows})
        return [
            cached_rows(store.cache_dir / "rows", keys, lambda at: iter([rows[at]])),
            cached["first"],
            cached["second"],
        ]

    both()
    whole = {path: path.read_bytes() for path in store.cache_dir.rglob("*") if path.is_file()}
    for path, content in whole.items():
        for place in range(0, len(content), 1 + len(content) // 200):
            for each, original in whole.items():
                each.write_bytes(original)
            flip(path, place)
            np.testing.assert_array_equal(both(), [rows] * 3)


def test_a_source_that_is_edited_between_two_calls_is_read_again(frames, tables):
    before, status = adapted(*tables, settings={"method": "logistic"}), tables[0].stat()
    frames[0].replace({"EU": "007", "007": "EU"}).to_csv(tables[0], index=False)
    os.utime(tables[0], ns=(status.st_atime_ns, status.st_mtime_ns))
    assert tables[0].stat().st_size == status.st_size
    after = adapted(*tables, settings={"method": "logistic"})
    assert (
        after.predictions["prediction"].tolist()
        == before.predictions["prediction"].replace({"EU": "007", "007": "EU"}).tolist()
    )


def test_a_run_is_not_finished_once_its_code_has_changed(adapt, tmp_path, monkeypatch):
    adapt()
    code = read(tmp_path / "out" / "provenance.json")["code"]
    assert {"shiftlab.adapting.label_sheet", "shiftlab.data.cells.numbers", "report.html"} <= set(code)
    monkeypatch.setattr(adapt_run, "fingerprint", lambda names: {"shiftlab.adapting.label_sheet": "edited"})
    assert "The code has changed" in adapt().out
    assert "finished already" in adapt().out


def test_a_finished_run_needs_no_pretrained_model(run, tmp_path, hub):
    for seed, name in enumerate(("source.csv", "target.csv")):
        rows = [(f"it was a very {'good' * (n % 2)} day {seed} {n}", n % 7, n % 2) for n in range(30)]
        pd.DataFrame(rows, columns=["text", "size", "label"]).to_csv(tmp_path / name, index=False)
    command = ("adapt", "source.csv", "target.csv", "--out", "out", "method=logistic")
    assert "e5-small-v2" in run(*command).out
    shutil.rmtree(hub)
    forget_models()
    assert "finished already" in run(*command).out


@pytest.mark.parametrize(
    "target", ["stranger.Model", "os.system", "shiftlab.files.write_atomically", "torch.hub.load"]
)
def test_repeating_a_strangers_folder_runs_none_of_its_code(adapt, run, tmp_path, target):
    adapt()
    (tmp_path / "out" / "stranger.py").write_text("raise SystemExit('imported')")
    config = yaml.safe_load((tmp_path / "out" / "config.yaml").read_bytes())
    config["method"]["estimator"]["_target_"] = target
    config |= {"config_dir": str(tmp_path / "out"), "trust_code": True}
    (tmp_path / "out" / "config.yaml").write_text(yaml.safe_dump(config))
    assert (
        f"runs code from {target}. If you trust that code, add trust_code=true"
        in run("repeat=out", status=2).err
    )
    assert config["config_dir"] not in sys.path


def test_trusted_code_is_repeated(custom, shiftlab, tables):
    custom(*tables, *FAULTS, "encoder._target_=own_network.Wide", "+encoder.size=9")
    again = shiftlab.elsewhere("again")
    again(f"repeat={shiftlab.folder()}", short=False, status=2)
    again(f"repeat={shiftlab.folder()}", "trust_code=true", short=False)
    assert again.predictions() == shiftlab.predictions()
