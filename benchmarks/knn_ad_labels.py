"""Why knn_ad stalls on MNIST-M: the same run, with and without an oracle that rejects its wrong labels."""

import json
import tempfile
from pathlib import Path

from _timing import run
from torch import Tensor

from shiftlab.datamodules.contract import Batch
from shiftlab.systems.knn_ad import KnnAd

SETTINGS = (
    *("scenario=mnist_mnistm_built", "method=knn_ad", "recipe.steps=12", "recipe.final_steps=2"),
    *("+recipe.encoder.normalize_after_pooling=true", "threads=1", "wandb.mode=disabled"),
    *("method.oracle=target_labels", "method.datamodule.batches.target.pools=[oracle]"),
)


class Watched(KnnAd):
    """It logs how many of its accepted labels are right."""

    def label(self, points: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        guesses, accepted = super().label(points, batch)
        self.right = guesses == batch["target"].labels
        self.precision_of_labels = (self.right & accepted).sum() / accepted.sum().clamp(min=1)
        return guesses, accepted

    def training_step(self, batch: Batch) -> dict[str, Tensor]:
        found = super().training_step(batch)
        return found | ({"right_share": self.precision_of_labels} if self.current_epoch else {})


class Corrected(Watched):
    def label(self, points: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        guesses, accepted = super().label(points, batch)
        return guesses, accepted & self.right


if __name__ == "__main__":
    for system in (Watched, Corrected):
        with tempfile.TemporaryDirectory() as folder:
            own = f"method.system._target_={Path(__file__).stem}.{system.__name__}"
            run("--config-dir", Path(__file__).parent, *SETTINGS, own, f"output_dir={folder}")
            found = json.loads(next(Path(folder).rglob("result.json")).read_bytes())["metrics"]
        print(
            f"{system.__name__}: {found['target_validation_accuracy']:.1%} on validation rows; "
            f"{found['accepted_share']:.0%} of the rows are used; "
            f"{found['right_share']:.0%} of the labels that the vote accepts are right"
        )
