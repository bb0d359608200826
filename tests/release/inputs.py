"""Made-up inputs for the fixtures. With no random numbers, every machine writes the same bytes."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import torch
from PIL import Image

WORDS = ["good", "bad", "day", "very", "a", "number"]


def wobble(*shape, phase=0):
    """Numbers from 0 to 96 in no simple order."""
    return ((np.arange(np.prod(shape)) + phase) ** 2 * 31 % 97).reshape(shape)


def write_inputs(folder):
    labels = np.arange(12) % 2
    for phase, name in enumerate(("source", "target")):
        noise = wobble(12, 2, phase=phase)
        lines = [
            f"{4 * label + first / 50},{'' if row == 4 else second},{['red', 'grün', 'Red'][row % 3]},"
            f"{['007', 'café'][label]}"
            for row, (label, (first, second)) in enumerate(zip(labels, noise, strict=True))
        ]
        write(folder / f"{name}.csv", "size,weight,colour,label", lines)
        lines = [
            f"a very {WORDS[label]} day number {noise[row, 0]},{label}" for row, label in enumerate(labels)
        ]
        write(folder / f"{name}_notes.csv", "note,label", lines)
        for kind, width in (("narrow", 3), ("counts", 100), ("wide", 256)):
            rows = wobble(12, width, phase=phase) // (90 if kind == "counts" else 10)
            rows[:, 1] = 20 * labels
            lines = [
                " ".join([str(label), *(f"{index}:{value}" for index, value in enumerate(row))])
                for label, row in zip(labels, rows, strict=True)
            ]
            if kind == "counts":
                lines = [" ".join(word for word in line.split() if not word.endswith(":0")) for line in lines]
                lines[0] += "" if " 99:" in lines[0] else " 99:1"
            (folder / f"{name}_{kind}.svmlight").write_bytes("\n".join(lines).encode())
        for row, label in enumerate(labels):
            pixels = wobble(8, 8, 3, phase=phase + row).astype(np.uint8)
            pixels[4 * label : 4 * label + 4] += 150
            (folder / name / ["top", "bottom"][label]).mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels).save(folder / name / ["top", "bottom"][label] / f"{row}.ppm")


def write(path, header, lines):
    path.write_bytes("\n".join([header, *lines, ""]).encode())


def write_sentence_model(folder):
    """By hand, since the library would add its version, and a model checks this folder's checksum."""
    (folder / "words").mkdir(exist_ok=True)
    module = {"idx": 0, "name": "0", "path": "", "type": "sentence_transformers.models.BoW"}
    (folder / "words" / "modules.json").write_text(json.dumps([module]))
    (folder / "words" / "config.json").write_text(json.dumps({"vocab": WORDS}))


class Corners(torch.nn.Module):
    """In place of a timm model: the mean of each quarter of each channel."""

    def __init__(self, *_, **__):
        super().__init__()
        self.pretrained_cfg = {"input_size": (3, 16, 16), "crop_pct": 0.875, "interpolation": "bicubic"}

    def forward(self, images):
        return torch.nn.functional.avg_pool2d(images, 8).flatten(1)


def write_plants(folder):
    """Tables with what release 0.3 read in a way of its own: an extreme value, offsets and named numbers."""
    for phase, name in enumerate(("old_plant", "new_plant")):
        labels, noise = np.arange(40) % 2, wobble(40, 3, phase=phase)
        table = pd.DataFrame({"size": labels + noise[:, 0] / 60 + phase / 4, "load": noise[:, 1] * 1.0})
        table.loc[7, "load"] = 51234.5
        lines = [
            f"{label} 0:{size} 1:{load}"
            for label, size, load in zip(labels, *table.T.to_numpy(), strict=True)
        ]
        (folder / f"{name}.svmlight").write_bytes("\n".join(lines).encode())
        table["at"] = [f"2024-0{1 + each % 9}-12 {each % 24:02}:30+05:00" for each in noise[:, 2]]
        table["label"] = np.array(["Fine", "fine"])[labels] if phase == 0 else ""
        table.to_csv(folder / f"{name}.csv", index=False)
        coded = pa.table({"size": table["size"], "line": noise[:, 1] % 3, "label": labels})
        features = {"line": {"_type": "ClassLabel", "names": ["north", "east", "south"]}}
        metadata = {"huggingface": json.dumps({"info": {"features": features}})}
        pq.write_table(coded.replace_schema_metadata(metadata), folder / f"{name}.parquet")
