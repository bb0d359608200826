"""MNIST-M (Ganin and Lempitsky 2015): the authors' files, and a set built the same way."""

import numpy as np

from shiftlab.data.images.decoding import open_image
from shiftlab.data.rows import Rows
from shiftlab.datamodules.domain import DIGITS, Domain
from shiftlab.datamodules.readers.archives import tar_members
from shiftlab.datamodules.readers.bsds import BSDS500, random_patch, read_photographs
from shiftlab.datamodules.readers.mnist import Mnist
from shiftlab.datamodules.store import DataFile, Store

GANIN = DataFile(
    "mnist_m/mnist_m.tar.gz", "https://drive.google.com/file/d/0B9Z4d7lAwbnTNDdNeFlERWRGNVk", by_hand=True
)
SIDE = 28


class MnistM(Domain):
    name = "mnist_m"
    class_names = DIGITS
    official_rows = (59001, 9001)
    files = (GANIN,)

    def train(self, store: Store) -> Rows:
        return _read_ganin(store, "train")

    def test(self, store: Store) -> Rows:
        return _read_ganin(store, "test")


def _read_ganin(store: Store, part: str) -> Rows:
    def decode() -> dict[str, np.ndarray]:
        images, listing = {}, []
        with store.reading(GANIN) as path:
            for name, file in tar_members(path):
                if name.name == f"mnist_m_{part}_labels.txt":
                    listing = file.read().decode().split()
                elif name.parent.name == f"mnist_m_{part}":
                    # The files are 32 x 32, and their centre lines up with MNIST.
                    images[name.name] = np.asarray(open_image(file))[2:30, 2:30]
            names = listing[::2]
            if not names or set(names) - set(images):
                raise ValueError(f"mnist_m_{part}_labels.txt is missing or lists images that are")
            return {
                "inputs": np.stack([images[name] for name in names]),
                "labels": np.array(listing[1::2], dtype=np.int64),
                "names": np.array(names),
            }

    return Rows(**store.cached(f"mnist_m_{part}", store.checksum(GANIN), decode))


class BuiltMnistM(Domain):
    """MNIST digits on patches of BSDS500's training photographs."""

    name = "mnist_m_built"
    class_names = DIGITS

    def __init__(self, seed: int, test_images: str) -> None:
        if test_images not in ("built", "ganin"):
            raise ValueError(f"Unknown test_images '{test_images}'; choose from built, ganin")
        self.seed = seed
        self.test_images = test_images
        self.official_rows = (60000, 9001 if test_images == "ganin" else 10000)
        self.files = [*Mnist.files, BSDS500, *([GANIN] if test_images == "ganin" else [])]

    def train(self, store: Store) -> Rows:
        return self._build(store, "train")

    def test(self, store: Store) -> Rows:
        return _read_ganin(store, "test") if self.test_images == "ganin" else self._build(store, "test")

    def _build(self, store: Store, part: str) -> Rows:
        def build() -> dict[str, np.ndarray]:
            mnist = Mnist(binarize=True)
            digits = mnist.train(store) if part == "train" else mnist.test(store)
            random = np.random.default_rng([self.seed, part == "test"])
            return {"inputs": blend(digits.inputs, read_photographs(store), random), "labels": digits.labels}

        key = [self.seed, [store.checksum(file) for file in (*Mnist.files, BSDS500)]]
        return Rows(**store.cached(f"mnist_m_built_{part}", key, build))


def blend(digits: np.ndarray, photographs: list[np.ndarray], random: np.random.Generator) -> np.ndarray:
    """|patch - digit| in each channel, with a random patch for each digit."""
    blended = np.empty((len(digits), SIDE, SIDE, 3), np.uint8)
    for index, digit in enumerate(digits):
        blended[index] = np.abs(random_patch(photographs, SIDE, random).astype(np.int16) - digit)
    return blended
