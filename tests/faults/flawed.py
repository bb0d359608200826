"""Methods that break a promise, to show that the checks of extensions can fail."""

from shiftlab.systems.mcc import MCC


class Peeking(MCC):
    """It learns from the granted labels without declaring them."""

    def training_step(self, batch):
        granted = (self.trainer.datamodule.granted_labels >= 0).sum()
        return super().training_step(batch)["loss"] * (1 + granted / 20)


class Forgetful(MCC):
    """Its count is in no checkpoint."""

    count = 0

    def training_step(self, batch):
        self.count += 1
        return super().training_step(batch)["loss"] * (1 + self.count / 20)
