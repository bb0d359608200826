"""House numbers in MATLAB files: SVHN (Netzer et al. 2011) and SYN DIGITS (Ganin and Lempitsky 2015)."""

import numpy as np

from shiftlab.data.rows import Rows
from shiftlab.datamodules.domain import DIGITS, Domain
from shiftlab.datamodules.store import DataFile, Store

SVHN_MD5 = {"train": "e26dedcc434d2e4c54c9b2d4a06d8373", "test": "eb5a983be6a315427106f1b164d9cef3"}
SYNTHETIC_SHA256 = "e0e0924ecd0c0b5a55ed6485aaa7d39937af982397717b89a3d91777aca9433c"


class Svhn(Domain):
    name = "svhn"
    class_names = DIGITS
    official_rows = (73257, 26032)
    files = tuple(
        DataFile(
            f"svhn/{part}_32x32.mat", f"http://ufldl.stanford.edu/housenumbers/{part}_32x32.mat", f"md5:{md5}"
        )
        for part, md5 in SVHN_MD5.items()
    )

    def train(self, store: Store) -> Rows:
        return _read(store, self.files[0])

    def test(self, store: Store) -> Rows:
        return _read(store, self.files[1])


class SynDigits(Domain):
    """Only ever a source, so its test file is not needed."""

    name = "syn_digits"
    class_names = DIGITS
    official_rows = (479400, 9553)
    files = (
        DataFile(
            "syn_digits/synth_train_32x32.mat",
            "https://github.com/domainadaptation/datasets/raw/"
            "91ff02225a73db330883843bc41ee3aca59a19d9/synth/synth_train_32x32.mat",
            f"sha256:{SYNTHETIC_SHA256}",
        ),
    )

    def train(self, store: Store) -> Rows:
        return _read(store, self.files[0])


def _read(store: Store, file: DataFile) -> Rows:
    from scipy.io import loadmat
    from scipy.io.matlab import MatReadError

    with store.reading(file) as path:
        try:
            content = loadmat(path)
        except (MatReadError, NotImplementedError, IndexError, TypeError) as error:
            raise ValueError(error) from error
        images, labels = (content.get(name, np.empty(0)) for name in ("X", "y"))
        if images.shape != (32, 32, 3, labels.size) or images.dtype != np.uint8:
            raise ValueError("it needs X, of 32 x 32 x 3 x N bytes, and y, of N labels")
    # SVHN calls the digit zero 10.
    return Rows(np.ascontiguousarray(images.transpose(3, 0, 1, 2)), labels.ravel().astype(np.int64) % 10)
