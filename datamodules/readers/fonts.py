"""The openly licensed fonts that matplotlib ships: DejaVu, STIX and Computer Modern."""

import importlib.util
from collections.abc import Sequence
from pathlib import Path

FONTS = (
    "DejaVuSans",
    "DejaVuSans-Bold",
    "DejaVuSans-Oblique",
    "DejaVuSansMono",
    "DejaVuSansMono-Bold",
    "DejaVuSerif",
    "DejaVuSerif-Bold",
    "DejaVuSerif-Italic",
    "STIXGeneral",
    "STIXGeneralBol",
    "cmb10",
    "cmr10",
    "cmss10",
    "cmtt10",
)


def font_files(names: Sequence[str] = FONTS) -> list[Path]:
    # Importing matplotlib would cost a second.
    matplotlib = importlib.util.find_spec("matplotlib")
    assert matplotlib is not None
    assert matplotlib.origin is not None
    return [Path(matplotlib.origin).parent / "mpl-data" / "fonts" / "ttf" / f"{name}.ttf" for name in names]
