"""Amazon reviews (Blitzer et al. 2007) as the 5,000 counts of Chen et al. 2012 and Ganin et al. 2016."""

import numpy as np
from scipy import sparse

from shiftlab.data.rows import Rows
from shiftlab.datamodules.domain import Domain
from shiftlab.datamodules.store import DataFile, Store

URL = (
    "https://raw.githubusercontent.com/GRAAL-Research/domain_adversarial_neural_network/"
    "74eec5e0ae06bd6614bce048abba492c16a633e3/data/"
)
CHECKSUMS = {
    "books_train": "317f9a2ec34b81de770b63a84d8c5cc2dc16bd0be6e079d2ff5b5bad5213ea19",
    "books_test": "fe4605c7dcf0e0a9410fd2a32f247caaf9abb352cc6e4c3e0f400853163ad9c4",
    "dvd_train": "95f602aa08bf6b55758f7b0b18df3882fe30acb11987ee60b6b4bb3c44cba733",
    "dvd_test": "4fe1b1a15010f78d8d0c49fe362d35fd4677463a45f1ac02a9f410ae1e638060",
    "electronics_train": "7d0061f03ff3827e4f8036b051b5e5828fddc0cd115aa5b212cd28d624dc14e4",
    "electronics_test": "641783bc941839c3a111d3488a1b7e3bd820a61ec14a129e7429b47703aa961d",
    "kitchen_train": "a70b5ebfe1413e0e16280360905f5c3b64389c435cd20c0165dc9d7f293b31b5",
    "kitchen_test": "e1502b97a824eb12314be4447394fa736fecb781c0724e6529cd6733ac7ff6d8",
}
TEST_ROWS = {"books": 4465, "dvd": 3586, "electronics": 5681, "kitchen": 5945}
VOCABULARY = 5000


class Reviews(Domain):
    class_names = ("negative", "positive")

    def __init__(self, product: str) -> None:
        if product not in TEST_ROWS:
            raise ValueError(f"Unknown product '{product}'; choose from {', '.join(TEST_ROWS)}")
        self.name = product
        self.official_rows = (2000, TEST_ROWS[product])
        self.files = [
            DataFile(f"amazon_reviews/{stem}.svmlight", f"{URL}{stem}.svmlight", f"sha256:{CHECKSUMS[stem]}")
            for stem in (f"{product}_train", f"{product}_test")
        ]

    def train(self, store: Store) -> Rows:
        return _read(store, self.files[0])

    def test(self, store: Store) -> Rows:
        return _read(store, self.files[1])


def _read(store: Store, file: DataFile) -> Rows:
    from sklearn.datasets import load_svmlight_file

    with store.reading(file) as path:
        counts, signs = load_svmlight_file(path, n_features=VOCABULARY, dtype=np.float32, zero_based=True)
        if set(signs) - {-1, 1} or not len(signs):
            raise ValueError("it needs rows labelled -1 and +1")
    return Rows(sparse.csr_array(counts), (signs > 0).astype(np.int64))
