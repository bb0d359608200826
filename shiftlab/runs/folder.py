"""A run's folder, format 1. docs/formats.md describes each file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from shiftlab.files import read_json

FORMAT = 1
TRIALS = ".trials"


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def cell(self) -> Path:
        return self.path / "cell.json"

    @property
    def config(self) -> Path:
        return self.path / "config.yaml"

    @property
    def provenance(self) -> Path:
        return self.path / "provenance.json"

    @property
    def curves(self) -> Path:
        return self.path / "curves.csv"

    @property
    def checkpoint(self) -> Path:
        return self.path / "checkpoint.ckpt"

    @property
    def figures(self) -> Path:
        return self.path / "figures"

    @property
    def model(self) -> Path:
        return self.path / "model"

    @property
    def outputs(self) -> Path:
        return self.path / "validation_outputs.npz"

    @property
    def report(self) -> Path:
        return self.path / "report.html"

    @property
    def to_label(self) -> Path:
        return self.path / "to_label.csv"

    @property
    def error(self) -> Path:
        return self.path / "error.txt"

    @property
    def result(self) -> Path:
        return self.path / "result.json"

    @property
    def rerun(self) -> "RunFolder":
        """Where a forced rerun works, so that the old result stands until the new one is whole."""
        return RunFolder(self._beside("new"))

    @property
    def replaced(self) -> "RunFolder":
        """Where the old run lies while a rerun takes its place."""
        return RunFolder(self._beside("old"))

    @property
    def final(self) -> "RunFolder":
        """Where a rerun's files will lie. `shiftlab adapt` reruns inside its folder, in `.new`."""
        if self.path.name.startswith(".") and self.path.name.endswith(".new"):
            return RunFolder(self.path.parent / self.path.name.removesuffix(".new")[1:])
        return self

    def read_result(self) -> dict[str, Any]:
        result = read_json(self.result)
        if not isinstance(result, dict) or not isinstance(result.get("metrics"), dict):
            raise ValueError(f"{self.result} is not a result")
        if result.get("format") != FORMAT:
            raise ValueError(f"{self.result} has format {result.get('format')}; upgrade shiftlab to read it")
        return result

    def lock(self) -> FileLock:
        """Held while the run trains. The system frees it when its process dies."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        return FileLock(self._beside("lock"))

    def _beside(self, suffix: str) -> Path:
        return self.path.with_name(f".{self.path.name}.{suffix}")
