"""A figure as the files that a page or a paper needs."""

import io
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

KINDS = ("png", "pdf", "svg")
PRINT_DOTS, SCREEN_DOTS = 300, 80


def canvas(rows: int, columns: int, size: tuple[float, float], **options: Any) -> tuple["Figure", Any]:
    """With its panels, as rows of columns."""
    from matplotlib.figure import Figure  # a report without figures need not wait for it

    figure = Figure(figsize=size, layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **options)


def as_file(figure: "Figure", kind: str, dots: int = PRINT_DOTS) -> bytes:
    from matplotlib import rc_context

    # Publishers refuse the Type 3 fonts that matplotlib would put into a PDF.
    with rc_context({"pdf.fonttype": 42}):
        figure.savefig(file := io.BytesIO(), format=kind, dpi=dots)
    return file.getvalue()
