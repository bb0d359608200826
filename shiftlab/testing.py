"""The checks that every method of shiftlab passes, for a method of your own.

Example, in a file for pytest::

    from shiftlab.testing import MethodChecks

    class TestEntropy(MethodChecks):
        config_dir = "examples"
        settings = ("method=entropy",)
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from lightning import Callback, Trainer

from shiftlab.data.rows import UNLABELED
from shiftlab.datamodules.splitting.split import Split
from shiftlab.experiments.config.composer import Composer
from shiftlab.experiments.config.layers import compose_cell
from shiftlab.experiments.runs.cell import Cell, make_cell
from shiftlab.experiments.runs.folder import RunFolder
from shiftlab.experiments.runs.lifecycle import carry_out
from shiftlab.experiments.specs.scenarios import build_scenario
from shiftlab.experiments.training.experiment import run_cell

__all__ = ["MethodChecks"]

SHORT = ("recipe.steps=2", "recipe.pretrain_iterations=20", "recipe.iterations=4", "scenario.shots=2")
QUIET = ("wandb.mode=disabled", "threads=1", "device=cpu")


class MethodChecks:
    """Derive a class whose name starts with `Test`, and pytest runs the checks.

    Attributes:
        config_dir: The folder that you give to `--config-dir`.
        settings: Overrides that name your method. The default scenario needs no download.
    """

    config_dir: str | Path | None = None
    settings: Sequence[str] = ()

    def test_hidden_labels_change_no_prediction(self, tmp_path: Path) -> None:
        """A method that does not declare the granted labels loses them too."""
        cell = self._cell()
        scenario = type(build_scenario(cell.spec))
        split, may_learn = scenario.split, "target_labels" in cell.spec.method.uses
        expected = _predictions(cell, tmp_path / "plain")
        assert _predictions(cell, tmp_path / "again") == expected, "Two runs with one seed differ"
        with mock.patch.object(scenario, "split", lambda *given: scrambled(split(*given), may_learn)):
            found = _predictions(cell, tmp_path / "scrambled")
        assert found == expected, "The predictions depend on target labels that the method does not declare"

    def test_an_interrupted_run_resumes_to_the_same_predictions(self, tmp_path: Path) -> None:
        cell = self._cell()
        interrupted = {"diagnostics": {"stop": {"_target_": f"{__name__}.Interruption"}}}
        try:
            _predictions(replace(cell, config=cell.config | interrupted), tmp_path / "resumed")
        except InterruptedError:
            pass
        else:
            assert "learner" in cell.config["method"], "The run was not interrupted"
        resumed, plain = (_predictions(cell, tmp_path / name) for name in ("resumed", "plain"))
        assert resumed == plain, "A resumed run differs; keep all state in buffers, or in a state_dict"

    def _cell(self) -> Cell:
        composer = Composer(None if self.config_dir is None else str(self.config_dir))
        return make_cell(compose_cell(composer, [*SHORT, *QUIET, *self.settings]).config, [])


class Interruption(Callback):
    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        if trainer.current_epoch + 1 == trainer.max_epochs:
            raise InterruptedError


def scrambled(split: Split, keep_granted: bool) -> Split:
    shuffle, target, truth = np.random.default_rng(0).permutation, split.training.target, split.truth
    if not keep_granted:
        target = replace(target, labels=np.full(len(target), UNLABELED))
    test = replace(truth.test, labels=shuffle(truth.test.labels))
    return replace(
        split,
        training=replace(split.training, target=target),
        truth=replace(truth, target_labels=shuffle(truth.target_labels), test=test),
    )


def _predictions(cell: Cell, folder: Path) -> bytes:
    carry_out(RunFolder(folder), cell, partial(run_cell, cell), replaces=False)
    return (folder / "predictions.csv").read_bytes()
