"""Writes the small data sets of docs/own-data.md. The table and the texts are made up."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from shiftlab.datamodules.readers.small_digits import HandwrittenDigits, PrintedDigits
from shiftlab.datamodules.store import Store

TOPICS = {
    "billing": ("invoice refund charged payment price", "receipt overpaid subscription fee card"),
    "delivery": ("parcel late courier address tracking", "package shipping driver doorstep delayed"),
    "account": ("password login email locked profile", "signin username reset verify blocked"),
}
FILLER = "hello please my the is again help why thanks today order still need with"


def write_images(folder: Path) -> None:
    store = Store(folder, folder)
    for name, rows in (
        ("printed", PrintedDigits(1000, 0).train(store)),
        ("handwritten", HandwrittenDigits().train(store)),
    ):
        for index, (image, label) in enumerate(zip(rows.inputs, rows.labels, strict=True)):
            (folder / name / str(label)).mkdir(parents=True, exist_ok=True)
            Image.fromarray(image[..., 0]).save(folder / name / str(label) / f"{index}.png")


def write_tables(folder: Path, random: np.random.Generator) -> None:
    """Two plants whose sensors are calibrated differently. A tenth of the new plant's rows is labelled."""
    for name, offset in (("old_plant", 0), ("new_plant", 1.5)):
        state = random.integers(3, size=600)
        noise = random.normal(size=(3, 600))
        table = pd.DataFrame({"part_id": random.permutation(600)})
        table["temperature"] = (60 + 4 * (3 * (state == 1) + noise[0] + offset)).round(1)
        table["vibration"] = (5 + 0.5 * (3 * (state == 2) + noise[1] + offset)).round(2)
        table["pressure"] = np.where(
            random.random(600) < 0.05, np.nan, (3 + 0.1 * (state + noise[2])).round(2)
        )
        table["shift"] = random.choice(["day", "night"], 600)
        table["state"] = np.where(
            (offset == 0) | (np.arange(600) < 60), np.array(["fine", "hot", "loose"])[state], ""
        )
        table.to_csv(folder / f"{name}.csv", index=False)
    pd.DataFrame(
        {"fine": 1.0, "hot": (table["temperature"] - 62) / 4, "loose": (table["vibration"] - 5.25) * 2}
    ).to_csv(folder / "current_scores.csv", index=False)


def write_texts(folder: Path, random: np.random.Generator) -> None:
    """Chats mostly use words that emails never do."""
    for name, new_share in (("emails", 0.0), ("chats", 0.8)):
        rows = []
        for topic in random.choice(list(TOPICS), 600):
            words = [random.choice(TOPICS[topic][int(random.random() < new_share)].split()) for _ in range(3)]
            rows.append((" ".join(random.permutation([*words, *random.choice(FILLER.split(), 5)])), topic))
        pd.DataFrame(rows, columns=["message", "topic"]).to_csv(folder / f"{name}.csv", index=False)


if __name__ == "__main__":
    destination, generator = Path(sys.argv[1]), np.random.default_rng(0)
    write_images(destination)
    write_tables(destination, generator)
    write_texts(destination, generator)
