"""What the weight constraint costs on the paper's SVHN network, exact and from sampled rows."""

from functools import partial

import torch
from _timing import best_of
from torch.nn.functional import cross_entropy

from shiftlab.conf.instantiate import instantiate
from shiftlab.experiments.config.composer import Composer
from shiftlab.models.losses import first_weight, weight_constraint

if __name__ == "__main__":
    composer = Composer()
    node = composer.resolve(composer.compose(["scenario=svhn_mnist", "budget=paper"]))["method"]["system"]
    system = instantiate(node, input_shape=[32, 32, 3], class_count=10)
    images, labels = torch.randint(256, (64, 32, 32, 3), dtype=torch.uint8), torch.arange(64) % 10

    def labeler_batch() -> None:
        features = system.encoder(images)
        sum(cross_entropy(labeler(features), labels) for labeler in system.labelers).backward()

    def constraint(rows: int | None) -> None:
        weight_constraint(*map(first_weight, system.labelers), rows).backward()

    actions = {"exact": partial(constraint, None), "128 rows": partial(constraint, 128)}
    times = best_of(3, {"batch": labeler_batch, **actions})
    for name in actions:
        print(f"{name}: {times[name] / times['batch']:.2f}x the labellers' batch of 64")
