"""The report of one `adapt` run: a self-contained page with no script."""

from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import jinja2


def adapt_page(result: dict[str, Any], least_sure: Sequence[tuple[str, str, float]]) -> str:
    """`least_sure` holds a row's name, its predicted class and that class's probability."""
    confusion = result["confusion_matrix"]
    classes = [
        {
            "name": name,
            "source": result["class_shares"]["source"][index],
            "predicted": result["class_shares"]["predicted"][index],
            "rows": sum(confusion[index]) if confusion else 0,
            "found": confusion[index][index] if confusion else 0,
        }
        for index, name in enumerate(result["class_names"])
    ]
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["percent"] = "{:.0%}".format
    template = environment.from_string((files("shiftlab.report") / "adapt.html").read_text(encoding="utf-8"))
    return template.render(result=result, classes=classes, scored=bool(confusion), least_sure=least_sure)
