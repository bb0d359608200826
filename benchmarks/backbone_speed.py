"""The default features of photos and texts on a CPU, against each library's own loop in float32.

Name a folder of photos and a CSV file with a column `text`. The cosine is that of our embeddings to theirs.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import timm
import torch
from _timing import best_of
from PIL import Image
from sentence_transformers import SentenceTransformer
from transformers import SiglipVisionModel

from shiftlab.data.formats.folders import read_folder
from shiftlab.data.raw import read_frame
from shiftlab.data.rows import spread
from shiftlab.data.steps.images import PHOTO_MODEL, BackboneFeatures
from shiftlab.data.steps.text import ENGLISH_MODEL, Sentences

IMAGES, TEXTS, BATCH, SIDE = 32, 300, 16, 224


def photos(folder: Path) -> None:
    dino = timm.create_model(
        "vit_small_patch14_dinov2.lvd142m", pretrained=True, num_classes=0, img_size=SIDE
    )
    siglip = SiglipVisionModel.from_pretrained(PHOTO_MODEL.split("+")[0])
    raw, step = read_folder(folder), BackboneFeatures(PHOTO_MODEL, SIDE, eight_bit=True)
    raw = raw.take(spread(len(raw), IMAGES))

    @torch.inference_mode()
    def bare() -> torch.Tensor:
        pixels = [Image.open(each).convert("RGB").resize((SIDE, SIDE)) for each in raw.images]
        found = []
        for batch in (torch.tensor(np.stack(pixels)).permute(0, 3, 1, 2) / 255).split(BATCH):
            dino.eval()(batch)
            found.append(siglip(2 * batch - 1).pooler_output)
        return torch.cat(found)

    cosines = torch.cosine_similarity(bare(), torch.tensor(step.apply(raw)[:, : siglip.config.hidden_size]))
    times = best_of(2, {"bare": bare, "ours": lambda: step.apply(raw)})
    rate, ratio = len(raw) / times["ours"], times["bare"] / times["ours"]
    print(f"{step.backbone.precision}: {rate:.1f} photos a second, {ratio:.2f}x, cosine {cosines.mean():.4f}")


def texts(path: Path) -> None:
    table, models = (
        pd.read_csv(path)[["text"]][:TEXTS],
        list(map(SentenceTransformer, ENGLISH_MODEL.split("+"))),
    )
    raw, step = read_frame(table, path), Sentences.fit(ENGLISH_MODEL, ["text"], 256)
    actions = {
        "bare": lambda: [each.encode(list(table["text"])) for each in models],
        "ours": lambda: step.apply(raw),
    }
    times = best_of(3, actions)
    print(f"{len(table) / times['ours']:.0f} texts a second, {times['bare'] / times['ours']:.2f}x")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        print(__doc__)
        sys.exit()
    photos(Path(sys.argv[1]))
    texts(Path(sys.argv[2]))
