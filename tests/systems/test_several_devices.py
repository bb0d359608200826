"""Two processes on the CPU share one run."""

import subprocess
import sys

import pandas as pd
import pytest
import torch

from tests.support import FAULTS, ROOT, same_weights, weights

TWO = ("trainer.strategy=ddp", "trainer.devices=2", "device=cpu")
OWN_TRAINER = """
import lightning, shiftlab
from lightning_ways import Witness

short = ["recipe.steps=2", "recipe.pretrain_iterations=20", "recipe.iterations=4"]
run = shiftlab.build(method="atda_plus", overrides=short)
two = {"strategy": "ddp", "accelerator": "cpu", "devices": 2}
trainer = lightning.Trainer(max_epochs=run.epochs, callbacks=[Witness(".")], **two)
trainer.fit(run.system, run.datamodule)
assert trainer.test(run.system, run.datamodule)[0]["target_test_accuracy"] > 0
"""


def agreeing_ranks(folder):
    first, second = (torch.load(folder / f"rank{rank}.pt") for rank in range(2))
    assert same_weights(first["weights"], second["weights"])
    assert all(map(torch.equal, first["pseudo"], second["pseudo"]))
    assert first["norms"] == second["norms"]  # after every update, and not only between epochs
    assert not set(first["sums"]) & set(second["sums"])
    return first


@pytest.mark.parametrize("method", ["mcd", "plain"])
def test_in_the_runner(shiftlab, tmp_path, method):
    witness = ("+callbacks.witness._target_=lightning_ways.Witness", f"+callbacks.witness.folder={tmp_path}")
    shiftlab(*FAULTS, f"method={method}", *TWO, *witness)
    rank, folder = agreeing_ranks(tmp_path), shiftlab.folder()
    assert pd.read_csv(folder / "curves.csv")["step"].tolist() == [0, 1, 2]
    for saved in weights(folder).values():
        assert any(torch.equal(saved, each) for each in rank["weights"].values())
    assert "loss" in shiftlab.result()["metrics"]


def test_it_resumes_exactly(shiftlab):
    fault = ("diagnostics=fault", "diagnostics.fault.action=raise", "diagnostics.fault.step=2")
    assert "a planted fault" in shiftlab(*FAULTS, *TWO, *fault, status=1).err
    shiftlab(*TWO)
    (whole := shiftlab.elsewhere("whole"))(*TWO)
    assert same_weights(weights(shiftlab.folder()), weights(whole.folder()))


def test_in_a_users_own_trainer(tmp_path, monkeypatch):
    (tmp_path / "train.py").write_text(OWN_TRAINER)
    monkeypatch.setenv("PYTHONPATH", f"{ROOT}:{FAULTS[1]}")
    done = subprocess.run(
        [sys.executable, "train.py"], cwd=tmp_path, capture_output=True, text=True, timeout=280
    )
    assert done.returncode == 0, done.stderr
    assert len(agreeing_ranks(tmp_path)["pseudo"][0])
