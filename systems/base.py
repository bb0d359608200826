"""What makes a method whole in any Trainer: its callbacks, evaluation and checkpoints."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import torch
from lightning import Callback, LightningModule
from torch import Tensor, nn
from torch.optim import Optimizer
from torchmetrics.classification import MulticlassConfusionMatrix

from shiftlab.callbacks.losses import Losses
from shiftlab.callbacks.ranks import SameOnEveryRank
from shiftlab.callbacks.requirements import Requirements
from shiftlab.callbacks.reseed import Reseed
from shiftlab.datamodules.contract import Layout, Part
from shiftlab.systems.hyperparameters import named_arguments, plain_arguments, revived_arguments

CALLBACKS = "method_callbacks"


class Method(LightningModule):
    """A subclass adds `training_step`, `configure_optimizers` and `predictor`. One epoch is one step.

    Attributes:
        method_callbacks: Those that belong to the method, in their order. A Trainer gets them by itself.
    """

    outputs = "logits"
    """Or `scores`, if their softmax is no probability."""
    pretrains = False
    """Whether epoch 0 leaves the target alone."""
    updates_itself = False
    """Whether `training_step` calls `update` in place of returning a loss to be minimised."""
    _arguments: tuple[tuple[Any, ...], dict[str, Any]]

    def __new__(cls, *arguments: Any, **keywords: Any) -> Self:
        """Notes the arguments as they were given, so that no subclass has to pass them on."""
        method = super().__new__(cls)
        method.__dict__["_arguments"] = (arguments, keywords)
        return method

    def __init__(self) -> None:
        super().__init__()
        arguments, keywords = self.__dict__.pop("_arguments")
        self.remember(named_arguments(type(self), arguments, keywords))

    def remember(self, arguments: Mapping[str, Any]) -> None:
        """The constructor's work, apart so that a plain LightningModule can have it done afterwards."""
        self._given = plain_arguments(arguments)
        if not self.hparams:
            self._set_hparams(dict(self._given))
            self._hparams_initial, self._log_hyperparams = dict(self._given), True
        self.method_callbacks: list[Callback] = self.usual_callbacks()
        self._confusions: dict[str, MulticlassConfusionMatrix] = {}

    def predictor(self) -> nn.Module:
        """One plain module from inputs to class scores, for evaluation, prediction and export."""
        raise NotImplementedError

    def forward(self, inputs: Tensor) -> Tensor:
        """Class scores (N, classes)."""
        return self.predictor()(inputs)

    def usual_callbacks(self) -> list[Callback]:
        """Where no config names the method's own."""
        return []

    def batch_layout(self, rows: int, is_first_step: bool) -> Layout:
        """The parts of its batches, where no config names them."""
        raise NotImplementedError(
            f"{type(self).__name__} has no `batch_layout`, so only a config can feed it"
        )

    def configure_callbacks(self) -> list[Callback]:
        return [Requirements(), Reseed(), Losses(), *self.method_callbacks, SameOnEveryRank()]

    def setup(self, stage: str) -> None:
        # Only now, since Lightning refuses `gradient_clip_val` for a module that it knows to update itself.
        if self.updates_itself:
            self.automatic_optimization = False

    def teardown(self, stage: str) -> None:
        if self.updates_itself:
            self.automatic_optimization = True

    def update(self, optimizers: Optimizer | Sequence[Optimizer], loss: Tensor) -> None:
        chosen = optimizers if isinstance(optimizers, Sequence) else [optimizers]
        for optimizer in chosen:
            optimizer.zero_grad()
        self.manual_backward(loss)
        for optimizer in chosen:
            optimizer.step()

    def on_before_optimizer_step(self, optimizer: Optimizer) -> None:
        if self.updates_itself and self.trainer.gradient_clip_val:
            self.clip_gradients(optimizer)

    def validation_step(self, batch: Any, index: int, dataloader_idx: int = 0) -> None:
        self._count(batch, "validation", dataloader_idx)

    def test_step(self, batch: Any, index: int, dataloader_idx: int = 0) -> None:
        self._count(batch, "test", dataloader_idx)

    def predict_step(self, batch: Any, index: int, dataloader_idx: int = 0) -> Tensor:
        """Class scores (N, classes)."""
        if isinstance(batch, Mapping):
            (batch,) = batch.values()
        return self._exact_scores(batch if isinstance(batch, Tensor) else batch[0])

    def on_validation_epoch_end(self) -> None:
        self._log_accuracies()

    def on_test_epoch_end(self) -> None:
        self._log_accuracies()
        if count := getattr(getattr(self.trainer, "datamodule", None), "target_validation_rows", 0):
            self.log("target_validation_labels", float(count), sync_dist=True)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        # Not `hparams`: if a subclass has called `save_hyperparameters`, they hold factories as they are.
        checkpoint[self.CHECKPOINT_HYPER_PARAMS_KEY] = self._given
        checkpoint |= plain_arguments({CALLBACKS: self.method_callbacks})

    @classmethod
    def load_from_checkpoint(  # type: ignore[override]
        cls,
        checkpoint_path: Any,
        map_location: Any = None,
        *,
        strict: bool | None = None,
        weights_only: bool | None = None,
        trust_code: bool = False,
        **given: Any,
    ) -> Self:
        """Rebuilds the method with its weights and its callbacks. Nothing is unpickled.

        Args:
            checkpoint_path: A Trainer's checkpoint, or a run's checkpoint.ckpt.
            map_location, strict, weights_only: As in Lightning.
            trust_code: Lets it import classes from outside torch and shiftlab, such as your own encoder.
            given: Arguments of the constructor, or `method_callbacks`, in place of the stored ones.
        """
        checkpoint = torch.load(
            checkpoint_path, map_location or "cpu", weights_only=weights_only is not False
        )
        if CALLBACKS not in checkpoint:
            raise ValueError(
                f"{checkpoint_path} does not say how to build its method; use the run's saved model"
            )
        stored = checkpoint[cls.CHECKPOINT_HYPER_PARAMS_KEY] | {CALLBACKS: checkpoint[CALLBACKS]}
        wanted = {name: value for name, value in stored.items() if name not in given}
        arguments = revived_arguments(wanted, trust_code) | given
        callbacks = list(arguments.pop(CALLBACKS))
        with torch.random.fork_rng(devices=[]):
            method = cls(**arguments)
        method.method_callbacks = callbacks
        method.on_load_checkpoint(checkpoint)
        method.load_state_dict(checkpoint["state_dict"], strict is not False)
        return method.to(next(iter(checkpoint["state_dict"].values()), torch.zeros(0)).device)

    def _exact_scores(self, inputs: Tensor) -> Tensor:
        """In the weights' own precision, as a saved model computes them."""
        with torch.autocast(self.device.type, enabled=False):
            return self.predictor()(inputs)

    def _count(self, batch: Any, stage: str, loader: int) -> None:
        """A batch is named parts, or else an ordinary (inputs, labels)."""
        plain_name = f"{stage}_{loader}" if loader else stage
        parts = batch if isinstance(batch, Mapping) else {plain_name: Part(*batch[:2])}
        for name, part in parts.items():
            scores = self._exact_scores(part.inputs)
            if name not in self._confusions:
                self._confusions[name] = MulticlassConfusionMatrix(scores.shape[1]).to(self.device)
            self._confusions[name].update(scores.argmax(1), part.labels)

    def _log_accuracies(self) -> None:
        while self._confusions:
            name, metric = self._confusions.popitem()
            confusion = metric.compute().cpu().double()
            right, rows = confusion.diagonal(), confusion.sum(1)
            found = {
                f"{name}_accuracy": float(right.sum() / rows.sum()),
                f"{name}_macro_accuracy": float((right / rows)[rows > 0].mean()),
            }
            self.log_dict(found, sync_dist=self.trainer.world_size > 1)
