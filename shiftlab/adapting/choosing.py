"""What `adapt` decides by looking at the data: the role of the target's labels, and the features."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from shiftlab.adapting.request import Request
from shiftlab.config.values import key_of
from shiftlab.datamodules.custom import CustomScenario
from shiftlab.datamodules.labels import class_key
from shiftlab.datamodules.preprocessing.images import DINOV2_SIDE, BackboneFeatures, ImageStep, Pixels
from shiftlab.datamodules.preprocessing.mixed import parts_of
from shiftlab.datamodules.preprocessing.text import Sentences, texts
from shiftlab.datamodules.ranges import require_choice
from shiftlab.datamodules.rows import DataError, spread
from shiftlab.datamodules.tables.table import listed
from shiftlab.models.backbones import load_backbone
from shiftlab.models.sentences import load_sentence_model

TARGET_LABEL_USES = ("auto", "train", "score", "ignore")
PHOTO_MODEL = "facebook/dinov2-small"
ENGLISH_MODEL = "intfloat/e5-small-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
FEWEST_ENGLISH_FILLERS = 0.2
"""English prose is 35 to 55% words such as `the` and `of`, and other languages share under 15% of them."""


@dataclass(frozen=True)
class Choice:
    overrides: list[str] = field(default_factory=list)
    line: str | None = None
    """What was chosen, for the user."""
    warning: str | None = None


def choose_target_labels(scenario: CustomScenario, use: str) -> Choice:
    require_choice("use of the target's labels", use, TARGET_LABEL_USES)
    path, data = scenario.target_path, scenario.data
    if use == "ignore":
        return Choice(line="Target labels: not looked at, as asked.")
    labels = data.labels(path, complete=False) if data.has_labels(path) else np.array([""])
    count, known = int((labels != "").sum()), set(map(class_key, scenario.class_names))
    if not count and use != "auto":
        raise DataError(f"{path} has no labels to {use} with")
    if not count:
        return Choice(line="Target labels: there are none.")
    if use == "auto" and data.open(path).images and not known & set(map(class_key, set(labels))):
        return Choice(line="Target labels: there are none, since no folder has the name of a class.")
    if strange := [row for row, name in enumerate(labels) if name and class_key(name) not in known][:1]:
        raise DataError(
            f"{data.open(path).place(strange[0])}: the source has no class '{labels[strange[0]]}'. "
            "Leave the label blank where it is not known, or add --target-labels ignore"
        )
    amount = (
        f"all {count:,} rows have one"
        if count == len(labels)
        else f"{count:,} of {len(labels):,} rows have one"
    )
    if use == "train" or (use == "auto" and count < len(labels)):
        line = (
            f"Target labels: {amount}, and the model learns from them (--target-labels score tests on them)."
        )
        return Choice(["scenario.use_target_labels=true"], line)
    line = f"Target labels: {amount}; they only score the model (--target-labels train learns from them)."
    return Choice(["scenario.test=target"], line)


def choose_features(scenario: CustomScenario, request: Request) -> Choice:
    if request.finetune:
        return _for_finetuning(request)
    found = [_for_text(scenario, request), _for_images(scenario) if scenario.data.has_images else Choice()]
    warnings = " ".join(each.warning for each in found if each.warning)
    return Choice([override for each in found for override in each.overrides], warning=warnings or None)


def _for_finetuning(request: Request) -> Choice:
    if request.backbone == "none":
        raise ValueError("Fine-tuning needs a pretrained network; leave out --backbone none, or --finetune")
    if any(key_of(each) == "method" for each in request.settings):
        return Choice()
    if request.shares is not None:
        return Choice(["method=atda_plus", "+method.committee_first=true"])  # the committee heeds the shares
    assumed = (
        "Fine-tuning takes the target's classes to be about as frequent as the source's. "
        "If they are not, give --shares or --classes."
    )
    return Choice(["method=atda_plus"], warning=assumed)


def _for_text(scenario: CustomScenario, request: Request) -> Choice:
    typed = (
        request.text_model is not None
        or scenario.features.text_model != "tfidf"
        or "scenario.text_model=tfidf" in request.settings
    )
    if typed or not (columns := scenario.data.roles.text):
        return Choice()
    raws = [scenario.data.open(path) for path in (*scenario.source_paths, scenario.target_path)]
    name = ENGLISH_MODEL if all(is_english(texts(raw, columns)) for raw in raws) else MULTILINGUAL_MODEL
    return Choice([f"scenario.text_model={name}"])


def is_english(documents: Sequence[str]) -> bool:
    """Also false if more than a tenth of the texts are mostly in another script."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    sample = [documents[index].lower() for index in spread(len(documents), 1000)]
    words = [word for text in sample for word in re.findall(r"[^\W\d_]+", text)]
    letters = ([each.isascii() for each in text if each.isalpha()] for text in sample)
    foreign = sum(2 * sum(each) < len(each) for each in letters)
    fillers = sum(word in ENGLISH_STOP_WORDS for word in words)
    return fillers >= FEWEST_ENGLISH_FILLERS * len(words) and foreign <= len(sample) / 10


def _for_images(scenario: CustomScenario) -> Choice:
    data, name, size = scenario.data, scenario.features.backbone, scenario.features.image_size
    others = data.roles.plain + data.roles.text + data.roles.vector
    from_scratch = ["scenario.backbone=none", *["method=atda_plus"] * (not others)]
    raws = [data.open(path) for path in (*scenario.source_paths, scenario.target_path)]
    if name == "none" or (
        name == "auto" and isinstance(ImageStep.fit(raws, name, None, data.image_column), Pixels)
    ):
        weak = (
            "Beside other columns, small images are read by a linear model of their pixels. If the images "
            f"matter most, name the rest ({listed(others, 4)}) in --ignore, and a network learns them."
        )
        return Choice(from_scratch, warning=weak if others else None)
    if name != "auto":
        return Choice([f"scenario.image_size={DINOV2_SIDE}"] if size is None and "dinov2" in name else [])
    return Choice([f"scenario.backbone={PHOTO_MODEL}"])


def require_pretrained_models(scenario: CustomScenario) -> None:
    """Word counts and thumbnails do far worse, so only the user may settle for them."""
    for part in parts_of(scenario.outline):
        try:
            if isinstance(part, Sentences):
                load_sentence_model(part.name)
            elif isinstance(part, BackboneFeatures):
                load_backbone(part.name, part.size)
        except ValueError as error:
            option = (
                "--text-model tfidf for word counts"
                if isinstance(part, Sentences)
                else "--backbone none for thumbnails"
            )
            raise ValueError(
                f"{error}\nTo do without it, add {option}, which are far less accurate."
            ) from error
