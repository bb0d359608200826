import copy
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch
from lightning import Callback

from shiftlab.callbacks.domain_gap import proxy_a_distance
from shiftlab.callbacks.pseudo_labeler import PseudoLabeler
from shiftlab.callbacks.record import AtomicCheckpointIO
from shiftlab.data.target import Target
from shiftlab.datamodules.readers.small_digits import HandwrittenDigits
from shiftlab.experiments.training import lightning_learner
from shiftlab.progress import ProgressBar
from shiftlab.saved_model import load_model
from tests.support import same_weights


@pytest.fixture
def watch(monkeypatch):
    """Calls a function after each step's other callbacks."""

    def install(function):
        watcher = Callback()
        watcher.on_train_epoch_end = function
        monkeypatch.setattr(lightning_learner, "Progress", lambda title: watcher)

    return install


@pytest.mark.parametrize(
    ("never_shrink", "counts"),
    [(False, [5000, 3000, 6000, 39000, 40000]), (True, [5000, 5000, 6000, 39000, 40000])],
)
def test_the_candidate_schedule(never_shrink, counts):
    labeler = PseudoLabeler(5000, 40000, 20, never_shrink)
    assert [labeler.candidate_count(step, 60000) for step in (0, 1, 2, 13, 14)] == counts
    assert [labeler.candidate_count(step, 2000) for step in (0, 30)] == [2000, 2000]


def test_candidates_are_drawn_afresh_and_labelled_by_the_rule(shiftlab, watch):
    drawn = []

    def check(trainer, system):
        pool = trainer.datamodule
        with torch.no_grad():
            expected = system.eval().pseudo_label(pool.target_inputs(pool.pseudo_rows))
        system.train()
        assert torch.equal(pool.pseudo_labels, expected)
        drawn.append(set(pool.pseudo_rows.tolist()))

    watch(check)
    shiftlab("recipe.most_candidates=200", "recipe.threshold=0")
    assert all(0 < len(rows) <= 200 for rows in drawn)
    assert len(drawn[1] & drawn[2]) < len(drawn[2]) / 2


def test_diagnostics_change_no_weight_statistic_or_random_state(shiftlab, watch):
    states = []
    watch(
        lambda _, system: states.append(
            copy.deepcopy(system.state_dict()) | {"random": torch.get_rng_state()}
        )
    )
    shiftlab.elsewhere("bare")("~diagnostics.evaluation")
    shiftlab("diagnostics=full", "diagnostics.domain_gap.picture_rows=20")
    assert len(states) == 6
    assert all(map(same_weights, states[:3], states[3:]))
    curves = pd.read_csv(shiftlab.folder() / "curves.csv")
    assert curves["a_distance"].notna().tolist() == [True, False, True]
    assert (
        curves[["pseudo_label_accuracy", "pseudo_label_count", "f1_accuracy", "f2_accuracy", "ft_accuracy"]]
        .notna()
        .all(axis=None)
    )
    assert {path.name for path in (shiftlab.folder() / "figures").iterdir()} == {
        "tsne_before.png",
        "tsne_after.png",
    }


def test_normalisation_statistics_are_the_targets(shiftlab):
    shiftlab()
    encoder = load_model(shiftlab.folder()).network[0]
    position = next(index for index, layer in enumerate(encoder) if isinstance(layer, torch.nn.BatchNorm1d))
    activations = encoder[:position](torch.from_numpy(HandwrittenDigits().train(None).inputs))
    torch.testing.assert_close(encoder[position].running_mean, activations.mean(0), atol=1e-4, rtol=0)
    torch.testing.assert_close(encoder[position].running_var, activations.var(0), atol=0, rtol=0.02)


@pytest.mark.parametrize(("depth", "expected"), [(1, [True, False]), ("null", [True, True])])
def test_only_the_first_layers_get_the_targets_statistics(shiftlab, depth, expected):
    shiftlab("method=atda_plus", "recipe.statistics_rows=2000", f"recipe.statistics_depth={depth}")
    activations = torch.from_numpy(HandwrittenDigits().train(None).inputs)
    follows_target = []
    for layer in load_model(shiftlab.folder()).network[0]:
        if isinstance(layer, (torch.nn.BatchNorm1d, torch.nn.BatchNorm2d)):
            mean = activations.transpose(0, 1).flatten(1).mean(1)
            follows_target.append(torch.allclose(layer.running_mean, mean, atol=0.01))
        activations = layer(activations)
    assert [follows_target[0], follows_target[-1]] == expected


def test_the_rate_drops_for_the_final_steps(shiftlab, watch):
    rates = []
    watch(lambda trainer, system: rates.extend(each.param_groups[0]["lr"] for each in trainer.optimizers))
    shiftlab("recipe.final_steps=1", "recipe.optimizer.lr=0.01")
    assert rates == pytest.approx([0.01] * 4 + [0.001] * 2)


@pytest.mark.parametrize("method", ["atda", "source_only"])
def test_a_non_finite_loss_fails_the_run_and_writes_no_result(shiftlab, method):
    outcome = shiftlab(f"method={method}", "recipe.optimizer.lr=1e30", status=1)
    assert "not finite at step 0" in outcome.err
    assert not (shiftlab.folder() / "result.json").exists()


def test_macro_accuracy_averages_the_classes_that_occur():
    scores = torch.eye(3)[[0, 0, 2, 1]]
    overall, macro, confusion = Target.of(list("abc")).scorecard(
        np.asarray(scores).argmax(1), np.array([0, 0, 0, 1])
    )
    assert (overall, macro) == pytest.approx((0.75, (2 / 3 + 1) / 2))
    assert confusion == [[2, 0, 1], [0, 1, 0], [0, 0, 0]]


def test_the_a_distance_runs_from_0_to_2():
    first, second = np.random.default_rng(0).normal(size=(2, 500, 3))
    assert proxy_a_distance(first, second) < 0.2
    assert proxy_a_distance(first, second + 20) == 2


def test_a_failed_checkpoint_write_keeps_the_last_one(tmp_path):
    path, writer = tmp_path / "checkpoint.ckpt", AtomicCheckpointIO()
    writer.save_checkpoint({"step": 1}, path)
    with pytest.raises(Exception, match="local object"):
        writer.save_checkpoint({"step": SimpleNamespace(cut=lambda: None)}, path)
    assert torch.load(path) == {"step": 1}


def test_progress_counts_a_long_first_step_by_its_batches(shiftlab, monkeypatch):
    shares = []
    monkeypatch.setattr(ProgressBar, "reach", lambda bar, done: shares.append(done / bar.total))
    shiftlab("method=source_only", "recipe.pretrain_iterations=6", "recipe.steps=2", "recipe.iterations=2")
    assert shares == pytest.approx(np.arange(1, 11) / 10)
