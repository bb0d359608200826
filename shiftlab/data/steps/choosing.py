"""From a schema to the steps that encode its columns."""

from collections.abc import Sequence
from dataclasses import dataclass

from shiftlab.data.errors import InputError, require_choice, require_count, setting
from shiftlab.data.raw import Raw
from shiftlab.data.schema import PLAIN_KINDS, Schema
from shiftlab.data.steps import Step
from shiftlab.data.steps.columns import Columns
from shiftlab.data.steps.matrix import Matrix, Vectors


@dataclass(frozen=True)
class Features:
    backbone: str = "auto"
    image_size: int | None = None
    text_model: str = "auto"
    text_tokens: int = 256
    finetune: bool = False

    def __post_init__(self) -> None:
        require_choice(setting("finetune"), self.finetune, (False, True))
        require_count(setting("text_tokens"), self.text_tokens, 1)
        if self.image_size is not None:
            require_count(setting("image_size"), self.image_size, 1)
        if self.finetune and self.backbone == "none":
            raise ValueError(
                f"Fine-tuning needs a pretrained network, so {setting('backbone')} cannot be none"
            )


def fit_step(
    schema: Schema,
    seen: Sequence[Raw],
    training: Sequence[Raw],
    features: Features,
    flag_every_gap: bool = False,
) -> Step:
    """For tables and folders of images. Statistics come from the `seen` files, and shapes from all of them.

    No pretrained network is loaded, so the step has yet to be measured.
    """
    parts, images = list[Step](), schema.of_kind("image")
    has_images = bool(images or training[0].images)
    if features.finetune and (not has_images or schema.inputs != images):
        raise InputError(
            f"Fine-tuning is for images alone; leave it out, or name the other columns in {setting('ignore')}"
        )
    if schema.of_kind(*PLAIN_KINDS):
        parts.append(Columns.fit(seen, schema, flag_every_gap))
    if texts := schema.of_kind("text"):
        from shiftlab.data.steps.text import text_step  # a table of numbers need not load the readers

        parts.append(text_step(seen, training, texts, features.text_model, features.text_tokens))
    parts += [Vectors.fit(seen, name) for name in schema.of_kind("vector")]
    if has_images:
        from shiftlab.data.steps.images import image_step

        column = images[0] if images else None
        parts.append(image_step(training, column, features.backbone, features.image_size, features.finetune))
    if len(parts) > 1:
        from shiftlab.data.steps.mixed import Mixed

        return Mixed(parts, [])
    if isinstance(parts[0], Columns) and not sum(block.width for block in parts[0].blocks(0)):
        raise InputError(f"{training[0].path} has no column to learn from, since its dates are all alike")
    return parts[0]


def kind_of(step: Step) -> str:
    """Which of conf/kind suits the step's rows."""
    step = Matrix.from_json(step.matrix) if isinstance(step, Vectors) else step
    if step.kind in ("images", "photos"):
        return step.kind
    return "counts" if step.kind == "tfidf" or (isinstance(step, Matrix) and step.counts) else "features"
