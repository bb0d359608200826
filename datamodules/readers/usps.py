"""USPS digits (Hull 1994) in LIBSVM's text format."""

import numpy as np

from shiftlab.data.rows import Rows
from shiftlab.datamodules.domain import DIGITS, Domain
from shiftlab.datamodules.store import DataFile, Store

URL = "https://www.csie.ntu.edu.tw/~cjlin/libsvmtools/datasets/multiclass/"


class Usps(Domain):
    name = "usps"
    class_names = DIGITS
    official_rows = (7291, 2007)
    files = (
        DataFile("usps/usps.bz2", URL + "usps.bz2", "md5:ec16c51db3855ca6c91edd34d0e9b197"),
        DataFile("usps/usps.t.bz2", URL + "usps.t.bz2", "md5:8ea070ee2aca1ac39742fdd1ef5ed118"),
    )

    def train(self, store: Store) -> Rows:
        return _read(store, self.files[0])

    def test(self, store: Store) -> Rows:
        return _read(store, self.files[1])


def _read(store: Store, file: DataFile) -> Rows:
    def decode() -> dict[str, np.ndarray]:
        from sklearn.datasets import load_svmlight_file

        with store.reading(file) as path:
            values, labels = load_svmlight_file(str(path), n_features=256, zero_based=False)
        # Pixels lie in [-1, 1], and the label is the digit plus one.
        images = ((values.toarray() + 1) * 127.5).round().astype(np.uint8).reshape(-1, 16, 16, 1)
        return {"inputs": images, "labels": labels.astype(np.int64) - 1}

    return Rows(**store.cached("usps", store.checksum(file), decode))
