"""Tables beyond memory and beyond one machine, and the light path of predicting."""

import logging
import os
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Client, LocalCluster

import shiftlab as package
from shiftlab import progress
from shiftlab.data.formats import records
from shiftlab.data.formats.sampling import Sampling
from shiftlab.data.formats.tables import read_table
from shiftlab.data.reading import Reading
from shiftlab.models import inference
from shiftlab.saved_model import SavedModel

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def parts(seed, rows=6000):
    """One row in 300 is cracked."""
    random = np.random.default_rng(seed)
    kinds = np.where(np.arange(rows) % 300 == 7, 2, random.integers(2, size=rows))
    columns = {"size": random.normal(5.0 * kinds).round(3), "line": random.choice(["east", "west"], rows)}
    return pd.DataFrame(columns).assign(label=np.array(["small", "large", "cracked"])[kinds])


@pytest.fixture
def files(tmp_path, monkeypatch):
    """The target is a folder of Parquet parts, and both are read in many pieces."""
    monkeypatch.setattr(records, "CHUNK_CELLS", 1500)
    parts(0).to_csv(tmp_path / "source.csv", index=False)
    (tmp_path / "target").mkdir()
    for number in range(3):
        rows = parts(1).drop(columns="label")[2000 * number :][:2000]
        rows.to_parquet(tmp_path / "target" / f"part-{number}.parquet", index=False)
    return tmp_path / "source.csv", tmp_path / "target"


@pytest.fixture(scope="module")
def adapted(tmp_path_factory):
    return package.adapt(parts(0, 900), parts(1, 300), tmp_path_factory.mktemp("run"))


def test_a_sample_keeps_the_rare_class_and_its_weights_restore_the_shares(files, monkeypatch):
    sampling = Sampling(400, lambda table: table.text(2).to_numpy(), wanted=[5999])
    table = read_table(files[0], [], Reading(), sampling)
    labels = table.text(2)
    assert (table.sampled_from, (labels == "cracked").sum(), 5999 in table.row_numbers) == (6000, 20, True)
    assert 400 <= len(table) <= 421
    assert table.stands_for[labels == "cracked"].sum() / table.stands_for.sum() == pytest.approx(1 / 300)
    assert table.row_numbers.mean() == pytest.approx(3000, rel=0.1)
    assert table.text(0).astype(float).tolist() == parts(0)["size"][table.row_numbers - 1].tolist()
    monkeypatch.setattr(records, "CHUNK_CELLS", 10**6)
    assert read_table(files[0], [], Reading(), sampling).row_numbers.tolist() == table.row_numbers.tolist()


def test_a_run_learns_from_a_sample_and_predicts_every_row(run, files, tmp_path):
    said = run("adapt", *files, "--out", "run", "--sample", "400").out
    assert "of the 6,000 rows of source.csv (with more of rare classes) and 400 of the 6,000" in said
    run("predict", "run", files[1])
    assert (tmp_path / "predictions.csv").read_bytes() == (tmp_path / "run" / "predictions.csv").read_bytes()
    found, truth = pd.read_csv("predictions.csv"), parts(1)["label"]
    assert found["probability_cracked"][truth == "cracked"].mean() > 0.2
    assert found["probability_cracked"].mean() == pytest.approx(1 / 300, abs=0.003)


def test_a_sampled_target_keeps_its_labelled_rows_and_a_frames_index():
    target = parts(1).set_axis(np.arange(6000)[::-1])
    typed = pd.DataFrame({"row": [1, 2, 3], "label": target["label"].iloc[:3].to_numpy()})
    target["label"] = target["label"].where(np.arange(6000) % 200 == 50)
    outcome = package.adapt(parts(0, 300), target, sample=400, labels=typed)
    assert outcome.result["rows"]["target_labeled"] == 33
    assert outcome.predictions.index.equals(target.index)


def test_long_work_shows_its_progress(monkeypatch, caplog):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0)
    monkeypatch.setattr(progress, "SECONDS_TO_FIRST_LINE", 0)
    with caplog.at_level(logging.INFO):
        for total in (4, None):
            assert list(progress.counted(["ab", "cd"], "Reading", total)) == ["ab", "cd"]
    assert caplog.messages[0].startswith("Reading: 50%")
    assert caplog.messages[-1] == "Reading: 4 rows so far"


def test_an_interrupted_predict_leaves_the_earlier_file(run, adapted, files, tmp_path, monkeypatch):
    run("predict", adapted.folder, files[1])
    before, score, calls = sorted(tmp_path.iterdir()), SavedModel.row_scores, iter([False, False, True])
    content = (tmp_path / "predictions.csv").read_bytes()

    def interrupted(*arguments):
        if next(calls):
            raise KeyboardInterrupt
        return score(*arguments)

    monkeypatch.setattr(SavedModel, "row_scores", interrupted)
    run("predict", adapted.folder, files[0], status=130)
    assert (sorted(tmp_path.iterdir()), (tmp_path / "predictions.csv").read_bytes()) == (before, content)


def test_predicting_and_checking_a_table_import_no_torch(adapted, tmp_path):
    parts(2, 50).to_csv(tmp_path / "new.csv", index=False)
    script = """
import sys
from shiftlab.commands import check, predict
predict.main(sys.argv[1:])
check.main([*sys.argv[1:], "--out", "check"])
print(sys.modules.keys() & {"torch", "sklearn"})
"""
    command = [sys.executable, "-c", script, adapted.folder, "new.csv"]
    assert subprocess.check_output(command, cwd=tmp_path, text=True).endswith("set()\n")


def test_the_graph_answers_as_the_torch_layers_do_and_the_model_can_be_sent(adapted):
    model, rows = (
        adapted.model,
        np.random.default_rng(0).normal(size=(50, *adapted.model.input_shape)).astype("f"),
    )
    assert model.layers.is_graph
    np.testing.assert_allclose(
        model.row_scores(rows), inference.scores(model.network, rows, "cpu"), atol=1e-4
    )
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).row_scores(rows), model.row_scores(rows))


def test_a_cluster_gives_the_same_file_though_a_worker_dies(run, adapted, files, tmp_path, monkeypatch):
    run("predict", adapted.folder, files[1], "--out", "alone.csv")
    parts(2, 50).assign(size=np.nan).to_csv("empty.csv", index=False)
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        read, killed = SavedModel.parts, []

        def killing(*arguments, **keywords):
            for number, part in enumerate(read(*arguments, **keywords)):
                if number == 4:
                    killed.append(max(client.processing().items(), key=lambda each: len(each[1]))[0])
                    psutil.Process(client.run(os.getpid, workers=killed)[killed[0]]).kill()
                yield part

        monkeypatch.setattr(SavedModel, "parts", killing)
        on_cluster = ("--scheduler", cluster.scheduler_address)
        run("predict", adapted.folder, files[1], *on_cluster)
        assert killed[0] not in client.nthreads()
        assert "'size' is empty" in run("predict", adapted.folder, "empty.csv", *on_cluster, status=2).err
    assert (tmp_path / "predictions.csv").read_bytes() == (tmp_path / "alone.csv").read_bytes()


def test_labels_that_were_drawn_with_the_seed_0_get_a_fair_sample(tmp_path):
    pd.DataFrame({"label": np.random.default_rng(0).random(4000) < 0.5}).to_parquet(tmp_path / "t.parquet")
    sample = read_table(tmp_path / "t.parquet", [], Reading(), Sampling(400))
    assert np.mean(sample.text(0) == "True") == pytest.approx(0.5, abs=0.08)
