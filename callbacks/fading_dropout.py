"""Less and less dropout towards the end."""

from lightning import Callback, LightningModule, Trainer
from torch.nn import Dropout

from shiftlab.data.errors import require_number
from shiftlab.datamodules.contract import progress


class FadingDropout(Callback):
    """Over the last `share` of the run, each rate falls to nothing. It has no state to resume.

    Strong noise keeps the early wrong pseudo-labels from being learnt, but it also drowns faint images.
    """

    def __init__(self, share: float) -> None:
        require_number("fading.share", share, 0, 1)
        self.share = share

    def on_fit_start(self, trainer: Trainer, system: LightningModule) -> None:
        self.rates = {layer: layer.p for layer in system.modules() if isinstance(layer, Dropout)}

    def on_train_epoch_start(self, trainer: Trainer, system: LightningModule) -> None:
        left = 1 - progress(trainer, 0)
        for layer, rate in self.rates.items():
            layer.p = rate * left / max(left, self.share)

    def on_fit_end(self, trainer: Trainer, system: LightningModule) -> None:
        for layer, rate in self.rates.items():
            layer.p = rate  # the saved model may be trained further
