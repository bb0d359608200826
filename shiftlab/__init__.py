"""Domain adaptation experiments on PyTorch Lightning."""

from pathlib import Path

__version__ = "0.1.0"

# In a checkout, conf/, models/ and the others lie beside this folder; in a wheel they lie inside it.
_checkout = Path(__file__).resolve().parent.parent
if (_checkout / "run.py").is_file() and (_checkout / "conf" / "config.yaml").is_file():
    __path__.append(str(_checkout))
