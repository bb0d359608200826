"""MNIST (LeCun, Cortes and Burges) in its IDX files."""

import gzip

import numpy as np

from shiftlab.data.errors import InputError
from shiftlab.data.rows import Rows
from shiftlab.datamodules.domain import DIGITS, Domain
from shiftlab.datamodules.store import DataFile, Store

MD5 = {
    "train-images-idx3-ubyte.gz": "f68b3c2dcbeaaa9fbdd348bbdeb94873",
    "train-labels-idx1-ubyte.gz": "d53e105ee54ea40749a09fcbcd1e9432",
    "t10k-images-idx3-ubyte.gz": "9fb629c4189551a2d022fa330f9573f3",
    "t10k-labels-idx1-ubyte.gz": "ec29112dd5afa0611ce80d1b7f02629c",
}


class Mnist(Domain):
    name = "mnist"
    class_names = DIGITS
    official_rows = (60000, 10000)
    files = tuple(
        DataFile(f"mnist/{name}", f"https://ossci-datasets.s3.amazonaws.com/mnist/{name}", f"md5:{md5}")
        for name, md5 in MD5.items()
    )

    def __init__(self, binarize: bool = False) -> None:
        self.binarize = binarize

    def train(self, store: Store) -> Rows:
        return self._read(store, self.files[0], self.files[1])

    def test(self, store: Store) -> Rows:
        return self._read(store, self.files[2], self.files[3])

    def _read(self, store: Store, image_file: DataFile, label_file: DataFile) -> Rows:
        images, labels = _read_idx(store, image_file), _read_idx(store, label_file)
        if len(images) != len(labels):
            raise InputError(
                f"{image_file.path} has {len(images)} images, but there are {len(labels)} labels"
            )
        if self.binarize:
            # Any ink counts: of seven thresholds, 0 best removes the digit from Ganin's MNIST-M images.
            images = (images > 0) * np.uint8(255)
        return Rows(images[..., None], labels.astype(np.int64))


def _read_idx(store: Store, file: DataFile) -> np.ndarray:
    with store.reading(file) as path:
        content = gzip.decompress(path.read_bytes())
        rank = int.from_bytes(content[3:4])
        shape = np.frombuffer(content, ">u4", rank, offset=4)
        return np.frombuffer(content, np.uint8, offset=4 + 4 * rank).reshape(shape).copy()
