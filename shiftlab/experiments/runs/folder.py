"""A run's folder. docs/formats.md describes each file."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from shiftlab.experiments.runs.migration import migrated_record, with_todays_keys
from shiftlab.files import read_json

FORMAT = 2
TRIALS, EARLIER = ".trials", "earlier_code"
RERUN, READY = ".shiftlab-rerun", ".shiftlab-ready"
FIELDS = {"scenario": str, "method": str, "seed": int, "hash": str, "oracle": bool, "settings": dict}


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.cell = path / "cell.json"
        self.config = path / "config.yaml"
        self.provenance = path / "provenance.json"
        self.curves = path / "curves.csv"
        self.checkpoint = path / "checkpoint.ckpt"
        self.figures = path / "figures"
        self.trainer_logs = path / "trainer_logs"
        self.model = path / "model"
        self.predictions = path / "predictions.csv"
        self.index = path / "frame_index.parquet"
        self.outputs = path / "validation_outputs.npz"
        self.report = path / "report.html"
        self.schema = path / "schema.csv"
        self.to_label = path / "to_label.csv"
        self.label_page = path / "to_label.html"
        self.typed_labels = path / "typed_labels.csv"
        self.error = path / "error.txt"
        self.result = path / "result.json"
        self.lock = path / ".shiftlab-lock"

    @property
    def rerun(self) -> "RunFolder":
        """Where a run is made again, so that the old one stands until the new one is whole."""
        return RunFolder(self.path / RERUN)

    @property
    def final(self) -> "RunFolder":
        """Where its files will lie in the end."""
        return RunFolder(self.path.parent) if self.path.name == RERUN else self

    @property
    def is_private(self) -> bool:
        """Whether the run here, finished or not, was asked to show none of the user's data."""
        with suppress(OSError, ValueError, KeyError, TypeError):
            return bool(read_json(self.result)["asked"]["private"])
        with suppress(OSError, ValueError, KeyError, TypeError):
            return bool(read_json(self.cell)["private"])
        return False

    def read_result(self) -> dict[str, Any]:
        result = _read_record(self.result)
        if not isinstance(result.get("metrics"), dict):
            raise ValueError(f"{self.result} is not a result")
        return result

    def read_cell(self) -> dict[str, Any]:
        return _read_record(self.cell)


def _read_record(path: Path) -> dict[str, Any]:
    record = read_json(path)
    if isinstance(record, dict) and record.get("format", 1) not in (1, FORMAT):
        raise ValueError(f"{path} has format {record['format']}; upgrade shiftlab to read it")
    for name, kind in FIELDS.items():
        if not isinstance(record, dict) or not isinstance(record.get(name), kind):
            raise ValueError(f"'{name}' is missing from {path}")
    return with_todays_keys(record if record.get("format") == FORMAT else migrated_record(record))
