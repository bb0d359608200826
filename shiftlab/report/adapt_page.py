"""The report of one `adapt` run: a self-contained page with no script."""

import hashlib
from pathlib import Path
from typing import Any

import jinja2

from shiftlab.report.exhibits import Exhibits

COLORS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#6a3d9a", "#8c8c00")
"""Mostly Okabe and Ito's, which colour-blind readers can tell apart."""
OTHER_COLOR = "#9aa3ae"
SHOWN_CLASSES, LARGEST_MATRIX, SHOWN_MISTAKES = 30, 12, 10


def template_checksum() -> str:
    return hashlib.sha256(
        b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("adapt*.html"))))
    ).hexdigest()[:12]


def adapt_page(result: dict[str, Any], exhibits: Exhibits) -> str:
    names, shares, confusion = result["class_names"], result["class_shares"], exhibits.confusion
    commonest = sorted(range(len(names)), key=lambda at: -shares["predicted"][at] - shares["source"][at])
    colors = dict(zip(sorted(commonest[: len(COLORS)]), COLORS, strict=False))
    mistakes = [
        (count, names[true], names[found])
        for true, row in enumerate(confusion or ())
        for found, count in enumerate(row)
        if count and true != found
    ]
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("shiftlab.report", "."),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["percent"] = "{:.0%}".format
    return environment.get_template("adapt.html").render(
        result=result,
        found=result["assessment"],
        lines={heading: text for heading, _, text in (line.partition(": ") for line in result["summary"])},
        shown=exhibits,
        names=names,
        shares=shares,
        listed_classes=sorted(commonest[:SHOWN_CLASSES]),
        colors=colors,
        other_color=OTHER_COLOR,
        has_matrix=len(names) <= LARGEST_MATRIX,
        mistakes=sorted(mistakes, reverse=True)[:SHOWN_MISTAKES],
    )
