import pytest
import torch
from lightning import Trainer
from torch import nn
from torch.utils.data import Dataset, TensorDataset

from shiftlab import ATDA, GDSDA, DomainsDataModule, Supervised
from tests.support import same_weights

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")
LABELS = torch.arange(90) % 3
INPUTS = torch.randn(90, 4, generator=torch.Generator().manual_seed(0)) + 3 * torch.eye(4)[LABELS]
SOURCE = TensorDataset(INPUTS, LABELS)


class Noisy(Dataset):
    """As torchvision's: a random transform, and labels as plain integers."""

    def __init__(self, labels=LABELS):
        self.labels = labels

    def __len__(self):
        return len(INPUTS)

    def __getitem__(self, index):
        return INPUTS[index] + 0.1 * torch.randn(4), int(self.labels[index])


class Encoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(4, 8), nn.BatchNorm1d(8), nn.ReLU())

    def forward(self, inputs):
        return self.layers(inputs)


def fit(system, datamodule, epochs=3):
    trainer = Trainer(
        max_epochs=epochs,
        accelerator="cpu",
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
    )
    trainer.fit(system, datamodule)
    return trainer


def atda(target, **options):
    torch.manual_seed(0)
    system = ATDA(Encoder(), nn.Linear(8, 3), threshold=0.4)
    datamodule = DomainsDataModule(Noisy(), target, batch_size=16, iterations=4, seed=1, **options)
    return system, datamodule, fit(system, datamodule)


@pytest.mark.parametrize("workers", [0, 2])
def test_a_seed_repeats_the_run_and_the_targets_labels_change_nothing(workers):
    first, datamodule, _ = atda(Noisy(), num_workers=workers)
    second, *_ = atda(Noisy(LABELS.flip(0) + 7), num_workers=workers)
    assert len(datamodule.pseudo_rows)
    assert same_weights(first.state_dict(), second.state_dict())


def test_validation_rows_are_never_trained_on():
    datamodule = DomainsDataModule(SOURCE, SOURCE, batch_size=16)
    fit(Supervised(nn.Identity(), nn.Linear(4, 3)), datamodule, 1)
    learnt = {float(row[0]) for batch in datamodule.loader(0) for row in batch["labeled"].inputs}
    held = {
        float(row[0]) for batch in datamodule.val_dataloader() for row in batch["source_validation"].inputs
    }
    assert (len(learnt), len(held), learnt & held) == (81, 9, set())


def test_handed_over_labels_are_reported_and_reach_no_weight():
    plain, *_ = atda(Noisy(), test=SOURCE)
    system, datamodule, trainer = atda(
        Noisy(), test=SOURCE, target_validation=TensorDataset(INPUTS[:9], LABELS[:9])
    )
    assert same_weights(plain.state_dict(), system.state_dict())
    assert trainer.test(system, datamodule)[0]["target_validation_labels"] == 9


def test_a_users_own_class_is_imported_only_if_trusted(tmp_path):
    system, _, trainer = atda(Noisy())
    trainer.save_checkpoint(path := tmp_path / "model.ckpt")
    with pytest.raises(ValueError, match="Pass it again as `encoder`, or pass trust_code=True"):
        ATDA.load_from_checkpoint(path)
    assert same_weights(ATDA.load_from_checkpoint(path, encoder=Encoder()).state_dict(), system.state_dict())


def test_gdsda_learns_from_modules_and_reloads(tmp_path):
    teacher = nn.Linear(4, 3)
    teacher.weight.data = 20 * torch.eye(3, 4)
    system = GDSDA([4], 3, features=nn.Identity(), teachers=[teacher])
    datamodule = DomainsDataModule(
        None, TensorDataset(INPUTS[6:]), labeled=TensorDataset(*SOURCE[:6]), test=SOURCE
    )
    trainer = fit(system, datamodule, 1)
    assert trainer.test(system, datamodule)[0]["target_test_accuracy"] > 0.85
    trainer.save_checkpoint(path := tmp_path / "model.ckpt")
    assert torch.equal(GDSDA.load_from_checkpoint(path)(INPUTS), system(INPUTS))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (None, "learns from a source"),
        (TensorDataset(INPUTS), "must be \\(input, label\\)"),
        ([("text", 0)] * 20, "gives a str"),
    ],
)
def test_a_source_that_cannot_serve_is_named(source, message):
    with pytest.raises(ValueError, match=message):
        fit(ATDA(Encoder(), nn.Linear(8, 3)), DomainsDataModule(source, SOURCE))
