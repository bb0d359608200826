"""The default features from JPEG files, against a bare loop of both networks in the same precision."""

import tempfile
from pathlib import Path

import numpy as np
import timm
import torch
from _timing import best_of
from PIL import Image
from transformers import SiglipVisionModel

from shiftlab.data.formats.folders import read_folder
from shiftlab.data.steps.images import PHOTO_MODEL, BackboneFeatures
from shiftlab.models.precision import computes_in_bfloat16

IMAGES, BATCH, SIDE = 32, 16, 224
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"

if __name__ == "__main__":
    network = timm.create_model(
        "vit_small_patch14_dinov2.lvd142m", pretrained=True, num_classes=0, img_size=SIDE
    )
    network.eval().to(DEVICE)
    siglip = SiglipVisionModel.from_pretrained(PHOTO_MODEL.split("+")[0]).to(DEVICE)
    config = timm.data.resolve_model_data_config(network) | {"input_size": (3, SIDE, SIDE)}
    transform, narrow = timm.data.create_transform(**config), computes_in_bfloat16(DEVICE)
    with tempfile.TemporaryDirectory() as folder:
        for index, pixels in enumerate(
            np.random.default_rng(0).integers(256, size=(IMAGES, 300, 400, 3), dtype=np.uint8)
        ):
            Image.fromarray(pixels).save(Path(folder, f"{index}.jpg"))
        raw, step = read_folder(Path(folder)), BackboneFeatures(PHOTO_MODEL, SIDE)

        def bare() -> None:
            for start in range(0, IMAGES, BATCH):
                batch = torch.stack(
                    [transform(Image.open(path)) for path in raw.images[start : start + BATCH]]
                )
                with torch.inference_mode(), torch.autocast(DEVICE, torch.bfloat16, enabled=narrow):
                    network(batch.to(DEVICE)).float().cpu()
                    siglip(batch.to(DEVICE)).pooler_output.float().cpu()

        times = best_of(3, {"bare": bare, "shiftlab": lambda: step.apply(raw)})
    rate, ratio = IMAGES / times["shiftlab"], times["bare"] / times["shiftlab"]
    print(f"{'bfloat16' if narrow else 'float32'}: {rate:.1f} images a second, {ratio:.2f}x the bare loop")
