"""Which features a user's data gets, and the steps that make them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from shiftlab.datamodules.errors import InputError, setting
from shiftlab.datamodules.formats.image_lists import pictures_of
from shiftlab.datamodules.formats.raw import Raw
from shiftlab.datamodules.images.decoding import image_format
from shiftlab.datamodules.own.data import OwnData
from shiftlab.datamodules.own.settings import Features
from shiftlab.datamodules.preprocessing.columns import Columns
from shiftlab.datamodules.preprocessing.images import BackboneFeatures, ImageStep, Photos, Pixels
from shiftlab.datamodules.preprocessing.matrix import Matrix
from shiftlab.datamodules.preprocessing.mixed import Mixed, parts_of
from shiftlab.datamodules.preprocessing.step import Step
from shiftlab.datamodules.preprocessing.text import Sentences, TfIdf, texts
from shiftlab.datamodules.preprocessing.vectors import Vectors
from shiftlab.datamodules.rows import spread
from shiftlab.models.backbones import own_interpolation
from shiftlab.models.hub import model_names
from shiftlab.models.libraries import LibraryError

PHOTO_MODEL, PHOTO_SIDE = "google/siglip-base-patch16-224+facebook/dinov2-small", 224
LARGEST_SMALL_IMAGE, LARGEST_SCRATCH_SIDE = 64, 32
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ENGLISH_MODEL = f"intfloat/e5-small-v2+{MULTILINGUAL_MODEL}"
FEWEST_ENGLISH_FILLERS = 0.2
"""English prose is 35 to 55% words such as `the` and `of`, and other languages share under 15% of them."""
SAMPLE_IMAGES, SAMPLE_TEXTS = 200, 1000


def settled(features: Features, data: OwnData, training: Sequence[Raw]) -> Features:
    """With a name in place of each `auto` that applies to the `training` files."""
    backbone, side, text_model = features.backbone, features.image_size, features.text_model
    if text_model == "auto" and data.roles.text:
        samples = (texts(raw.take(spread(len(raw), SAMPLE_TEXTS)), data.roles.text) for raw in training)
        text_model = ENGLISH_MODEL if all(map(is_english, samples)) else MULTILINGUAL_MODEL
    if data.has_images and backbone == "auto":
        is_small = _usual_image(training, data.image_column)[0] <= LARGEST_SMALL_IMAGE
        backbone = "none" if is_small and not features.finetune else PHOTO_MODEL
    if data.has_images and (features.finetune or any(each in backbone for each in ("dinov2", "siglip", "+"))):
        side = side or PHOTO_SIDE
    return replace(features, backbone=backbone, image_size=side, text_model=text_model)


def is_english(documents: Sequence[str]) -> bool:
    """Also false if more than a tenth of the texts are mostly in another script."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    sample = [text.lower() for text in documents]
    words = [word for text in sample for word in re.findall(r"[^\W\d_]+", text)]
    letters = ([each.isascii() for each in text if each.isalpha()] for text in sample)
    foreign = sum(2 * sum(each) < len(each) for each in letters)
    fillers = sum(word in ENGLISH_STOP_WORDS for word in words)
    return fillers >= FEWEST_ENGLISH_FILLERS * len(words) and foreign <= len(sample) / 10


def fit_step(
    data: OwnData, seen: Sequence[Raw], training: Sequence[Raw], features: Features, flag_every_gap: bool
) -> Step:
    """Statistics come from the `seen` files, and shapes from all the `training` ones.

    No pretrained network is loaded, so the step has yet to be measured.
    """
    roles, parts = data.roles, list[Step]()
    if features.finetune and (not data.has_images or roles.inputs != roles.image):
        raise InputError(
            f"Fine-tuning is for images alone; leave it out, or name the other columns in {setting('ignore')}"
        )
    if data.lead.matrix is not None:
        return data.without_giveaways(Matrix.fit(seen, training))
    if roles.plain:
        parts.append(Columns.fit(seen, roles, flag_every_gap))
    if roles.text and features.text_model == "tfidf":
        parts.append(TfIdf.fit(seen, roles.text))
    elif roles.text:
        parts.append(Sentences.fit(features.text_model, roles.text, features.text_tokens))
    parts += [Vectors.fit(seen, name) for name in roles.vector]
    if data.has_images:
        parts.append(_image_step(training, features, data.image_column))
    if roles.inputs == roles.date != [] and not sum(each.width for each in parts[0].blocks(0)):
        raise InputError(f"{data.lead.path} has no column to learn from, since its dates are all alike")
    return parts[0] if len(parts) == 1 else Mixed(parts, [])


def kind_of(step: Step) -> str:
    """Which of conf/kind suits the step's rows."""
    step = Matrix.from_json(step.matrix) if isinstance(step, Vectors) else step
    if isinstance(step, Pixels):
        return step.kind
    return "counts" if isinstance(step, TfIdf) or (isinstance(step, Matrix) and step.counts) else "features"


@contextmanager
def advising_on_models(step: Step) -> Iterator[None]:
    """Word counts and thumbnails do far worse, so only the user may settle for them."""
    try:
        yield
    except LibraryError as error:
        ways = {
            Sentences.kind: f"{setting('text_model')} to tfidf for word counts",
            BackboneFeatures.kind: f"{setting('backbone')} to none for thumbnails",
        }
        advice = " and ".join(ways[part.kind] for part in parts_of(step) if part.kind in ways)
        raise LibraryError(
            f"{error}\nTo do without it, set {advice}, which are far less accurate."
        ) from error


def _image_step(raws: Sequence[Raw], features: Features, column: str | None) -> ImageStep:
    backbone, side = features.backbone, features.image_size
    if features.finetune:
        assert side is not None
        return Photos([side, side, 3], model_names(backbone)[-1], column=column)
    if backbone != "none":
        return BackboneFeatures(
            backbone, side, reduced=side is None, interpolation=own_interpolation(backbone), column=column
        )
    usual, is_coloured = _usual_image(raws, column)
    side = side or min(usual, LARGEST_SCRATCH_SIDE)
    return Pixels([side, side, 3 if is_coloured else 1], column=column)


def _usual_image(raws: Sequence[Raw], column: str | None) -> tuple[int, bool]:
    """The longer side, and whether any has colour."""
    every = [picture for raw in raws for picture in pictures_of(raw, column)]
    sides, coloured = zip(*(image_format(every[at]) for at in spread(len(every), SAMPLE_IMAGES)), strict=True)
    return int(np.median(sides)), any(coloured)
