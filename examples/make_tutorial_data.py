"""Writes the small data sets of the tutorials in docs/. The tables and the texts are made up."""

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


def write_months(folder: Path, random: np.random.Generator) -> None:
    """Four plants, and three months of a fifth. In July, its thermometer begins to read too high."""

    def parts(count: int, warmer: float) -> pd.DataFrame:
        state, noise = random.integers(3, size=count), random.normal(size=(2, count))
        columns = {
            "temperature": (60 + warmer + 12 * (state == 1) + 4 * noise[0]).round(1),
            "vibration": (5 + 1.5 * (state == 2) + 0.5 * noise[1]).round(2),
            "shift": random.choice(["day", "night"], count),
            "state": np.array(["fine", "hot", "loose"])[state],
        }
        return pd.DataFrame(columns)

    offsets = {"north": -7, "east": -2, "south": 2, "west": 7}
    plants = [parts(200, warmer).assign(plant=name) for name, warmer in offsets.items()]
    pd.concat(plants).to_csv(folder / "plants.csv", index=False)
    for name, warmer, labels in (("may", 5, 0), ("june", 5, 0), ("july", 13, 50)):
        table = parts(400, warmer)
        table.assign(state=table["state"][:labels]).to_csv(folder / f"{name}.csv", index=False)


def write_texts(folder: Path, random: np.random.Generator) -> None:
    """Chats mostly use words that emails never do."""
    for name, new_share in (("emails", 0.0), ("chats", 0.8)):
        rows = []
        for topic in random.choice(list(TOPICS), 600):
            words = [random.choice(TOPICS[topic][int(random.random() < new_share)].split()) for _ in range(3)]
            rows.append((" ".join(random.permutation([*words, *random.choice(FILLER.split(), 5)])), topic))
        pd.DataFrame(rows, columns=["message", "topic"]).to_csv(folder / f"{name}.csv", index=False)


def write_houses(folder: Path, random: np.random.Generator) -> None:
    """A new town has larger houses, and prices that are a fifth higher. Thirty of those are known."""
    for name, larger, dearer, labels in (("old_town", 0, 1, 800), ("new_town", 15, 1.2, 30)):
        count = max(labels, 400)
        table = pd.DataFrame({"area": random.normal(95 + larger, 22, count).clip(30).round()})
        table["age"] = random.integers(80, size=count)
        table["garden"] = random.choice(["yes", "no"], count)
        worth = 2600 * table["area"] * (1 - table["age"] / 250) + 25_000 * (table["garden"] == "yes")
        prices = (dearer * worth * random.lognormal(0, 0.08, count)).round(-2)
        table.assign(price=prices[:labels].map("${:,.0f}".format)).to_csv(folder / f"{name}.csv", index=False)


if __name__ == "__main__":
    destination, generator = Path(sys.argv[1]), np.random.default_rng(0)
    write_images(destination)
    write_tables(destination, generator)
    write_texts(destination, generator)
    write_months(destination, generator)
    write_houses(destination, generator)
