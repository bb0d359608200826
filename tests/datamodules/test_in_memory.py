import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from shiftlab.data.rows import Rows
from shiftlab.datamodules.device_rows import DeviceRows
from shiftlab.datamodules.in_memory import InMemoryDataModule
from shiftlab.datamodules.splitting.split import TrainingData


def datamodule(pools, rows=8, seed=0, iterations=6, **options):
    """Source rows hold 100 to 116, with that number as their label; target rows hold 0 to 29."""
    source = Rows(np.arange(100, 117, dtype=np.float32)[:, None], np.arange(100, 117))
    target = Rows(np.arange(30, dtype=np.float32)[:, None], np.full(30, -1))
    data = TrainingData(source, target, np.arange(30.0).reshape(30, 1, 1))
    module = InMemoryDataModule(data, seed, {"part": {"pools": pools, "rows": rows, **options}}, iterations)
    module.setup("fit")
    return module


def drawn(module, step=1):
    return torch.cat([batch["part"].inputs[:, 0] for batch in module.loader(step)]).long()


@given(st.lists(st.lists(st.integers(0, 29), min_size=1, unique=True), min_size=2, max_size=3), st.booleans())
def test_pseudo_labels_stay_with_their_rows_through_resampling(draws, balanced):
    module = datamodule(["source", "pseudo"], balanced=balanced)
    for step, rows in enumerate(draws, 1):
        module.set_pseudo_labels(torch.tensor(rows), torch.tensor(rows))
        for batch in module.loader(step):
            assert torch.equal(batch["part"].inputs[:, 0].long(), batch["part"].labels)
            assert set(batch["part"].labels.tolist()) <= {*rows, *range(100, 117)}


def test_no_batch_is_left_with_one_row_and_each_pass_sees_every_row():
    module = datamodule(["source"])  # 17 rows are two batches of 8, and one row
    assert [len(batch["part"].labels) for batch in module.loader(1)] == [8] * 6
    assert sorted(drawn(module)[:17].tolist()) == list(range(100, 117))


def test_an_empty_pool_leaves_out_its_part_but_not_the_batch():
    assert list(datamodule(["pseudo"]).loader(1)) == [{}] * 6


def test_the_order_follows_from_the_seed_and_the_step():
    first, same, other = (datamodule(["target"], seed=seed) for seed in (0, 0, 1))
    drawn(same, step=1)
    assert torch.equal(drawn(first, 2), drawn(same, 2))
    assert not torch.equal(drawn(first, 2), drawn(first, 1))
    assert not torch.equal(drawn(first, 2), drawn(other, 2))


def test_teacher_scores_stay_with_their_rows():
    for batch in datamodule(["target"]).loader(0):
        assert batch["part"].teacher_scores.flatten().tolist() == batch["part"].inputs.flatten().tolist()


def test_balanced_batches_draw_classes_equally():
    module = datamodule(["pseudo"], iterations=200, balanced=True)
    module.set_pseudo_labels(torch.arange(30), (torch.arange(30) < 3).long())
    assert (drawn(module) < 3).float().mean() == pytest.approx(0.5, abs=0.05)


@given(st.lists(st.integers(0, 19), max_size=30))
def test_sparse_rows_stay_sparse_and_come_out_dense(rows):
    matrix = sparse.random_array((20, 9), density=0.1, format="csr", dtype=np.float32, rng=0)
    held = DeviceRows(matrix, torch.device("cpu"))
    assert held.values.numel() == matrix.nnz
    np.testing.assert_array_equal(held[torch.tensor(rows, dtype=torch.int64)], matrix.toarray()[rows])


def test_even_pools_fill_half_a_batch_each_and_an_empty_one_gives_way():
    module = datamodule(["source", "pseudo"], even_pools=True)
    assert (drawn(module) >= 100).sum() == 6 * 8
    module.set_pseudo_labels(torch.arange(5), torch.arange(5))
    for batch in module.loader(1):
        assert (batch["part"].labels >= 100).tolist() == [True] * 4 + [False] * 4
        assert torch.equal(batch["part"].inputs[:, 0].long(), batch["part"].labels)
