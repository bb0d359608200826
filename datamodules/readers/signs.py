"""Traffic signs: GTSRB (Stallkamp et al. 2011) and SYN SIGNS (Moiseev et al. 2013)."""

import csv
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import PurePosixPath

import numpy as np

from shiftlab.data.images.decoding import open_image, to_array
from shiftlab.data.rows import Rows
from shiftlab.datamodules.domain import Domain
from shiftlab.datamodules.store import DataFile, Store

SIGNS = tuple(map(str, range(43)))
SHAPE = (40, 40, 3)
URL = "https://sid.erda.dk/public/archives/daaeac0d7ce1152aea9b61d9f1e19370/"
TRAINING, TEST, TEST_LABELS = (
    DataFile(f"gtsrb/GTSRB_Final_{name}.zip", f"{URL}GTSRB_Final_{name}.zip", checksum)
    for name, checksum in (
        ("Training_Images", "md5:f33fd80ac59bff73c82d25ab499e03a3"),
        ("Test_Images", "md5:c7e4e6327067d32654124b0fe9e82185"),
        ("Test_GT", "md5:fe31e9c9270bbcd7b84b7f21a9d9d9e5"),
    )
)
SYNTHETIC = DataFile("syn_signs/synthetic_data.zip", "http://graphics.cs.msu.ru/en/node/1337/", by_hand=True)


class Gtsrb(Domain):
    name = "gtsrb"
    class_names = SIGNS
    official_rows = (39209, 12630)
    files = (TRAINING, TEST, TEST_LABELS)

    def train(self, store: Store) -> Rows:
        def decode() -> dict[str, np.ndarray]:
            with _opening(store, TRAINING) as archive:
                labels = {
                    f"{table.parent}/{name}": label
                    for table in _members(archive, "*/GT-*.csv")
                    for name, label in _annotations(archive, table).items()
                }
                # A name is <class>/<track>_<frame>, and the frames of a track show one sign.
                tracks = np.unique([name.rpartition("_")[0] for name in labels], return_inverse=True)[1]
                return _decode(archive, labels, kept_folders=1) | {"groups": tracks}

        return Rows(**store.cached("gtsrb_train", store.checksum(TRAINING), decode))

    def test(self, store: Store) -> Rows:
        def decode() -> dict[str, np.ndarray]:
            # The table beside the test images has no classes.
            with _opening(store, TEST_LABELS) as archive:
                found = _annotations(archive, _members(archive, "GT-final_test.csv")[0])
            with _opening(store, TEST) as archive:
                labels = {f"GTSRB/Final_Test/Images/{name}": label for name, label in found.items()}
                return _decode(archive, labels, kept_folders=0)

        return Rows(**store.cached("gtsrb_test", [*map(store.checksum, (TEST, TEST_LABELS))], decode))


class SynSigns(Domain):
    name = "syn_signs"
    class_names = SIGNS
    official_rows = (100000, 0)
    files = (SYNTHETIC,)

    def train(self, store: Store) -> Rows:
        def decode() -> dict[str, np.ndarray]:
            with _opening(store, SYNTHETIC) as archive:
                listing = _members(archive, "train_labelling.txt")[0]
                # Each line holds a path, a class and a field that is not used.
                lines = [line.split() for line in _lines(archive, listing) if line.strip()]
                labels = {str(listing.parent / name): int(label) for name, label, *_ in lines}
                return _decode(archive, labels, kept_folders=0)

        return Rows(**store.cached("syn_signs", store.checksum(SYNTHETIC), decode))


@contextmanager
def _opening(store: Store, file: DataFile) -> Iterator[zipfile.ZipFile]:
    with store.reading(file) as path, zipfile.ZipFile(path) as archive:
        try:
            yield archive
        except KeyError as error:
            raise ValueError(f"a listed file or a column is missing: {error}") from error


def _members(archive: zipfile.ZipFile, pattern: str) -> list[PurePosixPath]:
    found = [name for name in map(PurePosixPath, sorted(archive.namelist())) if name.match(pattern)]
    if not found:
        raise ValueError(f"it holds no {pattern}")
    return found


def _lines(archive: zipfile.ZipFile, name: PurePosixPath) -> Sequence[str]:
    return archive.read(str(name)).decode("utf-8-sig").splitlines()


def _annotations(archive: zipfile.ZipFile, table: PurePosixPath) -> dict[str, int]:
    rows = csv.DictReader(_lines(archive, table), delimiter=";", restval="")
    return {row["Filename"]: int(row["ClassId"]) for row in rows}


def _decode(archive: zipfile.ZipFile, labels: dict[str, int], kept_folders: int) -> dict[str, np.ndarray]:
    if unknown := set(labels.values()) - set(range(len(SIGNS))):
        raise ValueError(f"it has a class {min(unknown)}, outside 0 to {len(SIGNS) - 1}")
    return {
        "inputs": np.stack([to_array(open_image(archive.open(name)), SHAPE) for name in labels]),
        "labels": np.array([*labels.values()], np.int64),
        "names": np.array(["/".join(name.split("/")[-1 - kept_folders :]) for name in labels]),
    }
