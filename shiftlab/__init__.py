"""Domain adaptation experiments on PyTorch Lightning."""

from pathlib import Path
from typing import Any

__version__ = "0.2.0"

# In a checkout, conf/, models/ and the others lie beside this folder; in a wheel they lie inside it.
_checkout = Path(__file__).resolve().parent.parent
if (_checkout / "run.py").is_file() and (_checkout / "conf" / "config.yaml").is_file():
    __path__.append(str(_checkout))


def __getattr__(name: str) -> Any:
    """The estimators load on first use, since they import torch."""
    if name not in ("ATDAClassifier", "GDSDAClassifier"):
        raise AttributeError(f"module 'shiftlab' has no attribute '{name}'")
    from shiftlab import estimators

    return getattr(estimators, name)
