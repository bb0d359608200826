"""Which steps a user's files need."""

from collections.abc import Sequence
from dataclasses import dataclass

from shiftlab.datamodules.own_data import OwnData
from shiftlab.datamodules.preprocessing.columns import Columns
from shiftlab.datamodules.preprocessing.images import ImageStep, Photos
from shiftlab.datamodules.preprocessing.matrix import Matrix
from shiftlab.datamodules.preprocessing.mixed import Mixed
from shiftlab.datamodules.preprocessing.step import Step
from shiftlab.datamodules.preprocessing.text import Sentences, TfIdf
from shiftlab.datamodules.preprocessing.vectors import Vectors
from shiftlab.datamodules.raw import Raw
from shiftlab.datamodules.rows import DataError


@dataclass(frozen=True)
class Features:
    """The scenario's settings of these names."""

    backbone: str
    image_size: int | None
    text_model: str
    whole_texts: bool
    flag_every_gap: bool
    finetune: bool


def fit_step(data: OwnData, seen: Sequence[Raw], training: Sequence[Raw], features: Features) -> Step:
    """Statistics come from the `seen` files, and shapes from all the `training` ones.

    No pretrained network is loaded, so a Mixed step has yet to be measured.
    """
    roles, parts = data.roles, list[Step]()
    if features.finetune:
        if not data.has_images or roles.plain or roles.text or roles.vector:
            raise DataError(
                "Fine-tuning is for images alone; leave it out, or name the other columns in scenario.ignore"
            )
        return Photos.sized(features.backbone, features.image_size, data.image_column)
    if data.lead.matrix is not None:
        return data.without_giveaways(Matrix.fit(seen, training))
    if roles.plain:
        parts.append(Columns.fit(seen, roles, features.flag_every_gap))
    if roles.text and features.text_model == "tfidf":
        parts.append(TfIdf.fit(seen, roles.text))
    elif roles.text:
        parts.append(Sentences.fit(features.text_model, roles.text, features.whole_texts))
    parts += [Vectors.fit(seen, name) for name in roles.vector]
    if data.has_images:
        parts.append(ImageStep.fit(training, features.backbone, features.image_size, data.image_column))
    if (
        len(parts) == 1
        and isinstance(parts[0], Columns)
        and not sum(each.width for each in parts[0].blocks(0))
    ):
        raise DataError(f"{data.lead.path} has no column to learn from, since its dates are all alike")
    return parts[0] if len(parts) == 1 else Mixed([part.to_json() for part in parts], [])
