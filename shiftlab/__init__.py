"""Domain adaptation experiments on PyTorch Lightning."""

from importlib import import_module
from pathlib import Path
from typing import Any

__version__ = "0.7.0"

# In a checkout, conf/, models/ and the others lie beside this folder; in a wheel they lie inside it.
_checkout = Path(__file__).resolve().parent.parent
if (_checkout / "run.py").is_file() and (_checkout / "conf" / "config.yaml").is_file():
    __path__.append(str(_checkout))


_HOMES = {
    "adapt": "api",
    "check": "api",
    "Outcome": "api",
    "build": "experiments.building",
    "ATDA": "systems.atda",
    "GDSDA": "systems.gdsda",
    "Supervised": "systems.supervised",
    "Method": "systems.base",
    "DomainsDataModule": "datamodules.domains",
    "CommitteeClassifier": "committee.classifier",
    "CommitteeRegressor": "committee.regressor",
    "TableEncoder": "data.encoder",
    "Schema": "data.schema",
    "assess": "assessment.of_estimators",
    "ATDAClassifier": "experiments.estimators",
    "GDSDAClassifier": "experiments.estimators",
}


def __getattr__(name: str) -> Any:
    """These load on first use, since most of them import torch."""
    if name not in _HOMES:
        raise AttributeError(f"module 'shiftlab' has no attribute '{name}'")
    return getattr(import_module(f"shiftlab.{_HOMES[name]}"), name)
