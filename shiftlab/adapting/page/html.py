"""The report of one `adapt` run: a self-contained page with no script. Other pages share its style."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2

from shiftlab.adapting.page.exhibits import Exhibits
from shiftlab.adapting.page.tiles import tiles
from shiftlab.assessment.intervals import Figure, Figures
from shiftlab.assessment.record import RANDOM_LABELS, Assessment
from shiftlab.assessment.statements import headline, shown, with_range
from shiftlab.data.cache import digest, file_checksum
from shiftlab.data.measures import MEASURES
from shiftlab.data.table import rounded

if TYPE_CHECKING:
    from shiftlab.adapting.summary import Summary

COLORS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#6a3d9a", "#8c8c00")
"""Mostly Okabe and Ito's, which colour-blind readers can tell apart."""
OTHER_COLOR = "#9aa3ae"
SHOWN_CLASSES, LARGEST_MATRIX, SHOWN_MISTAKES = 30, 12, 10


def template_checksum() -> str:
    return digest([file_checksum(path) for path in sorted(Path(__file__).parent.glob("*.html"))])


def adapt_page(summary: "Summary", details: dict[str, Any], exhibits: Exhibits) -> str:
    found, confusion = summary.assessment, exhibits.confusion
    names, before = found.class_names, found.source_shares or found.unadapted_shares
    commonest = sorted(range(len(names)), key=lambda at: -found.predicted_shares[at] - before[at])
    # By the source alone, so that no option changes a class's colour.
    colored = sorted(range(len(names)), key=lambda at: -before[at])[: len(COLORS)]
    colors = dict(zip(sorted(colored), COLORS, strict=False))
    mistakes = [
        (count, names[true], names[taken])
        for true, row in enumerate(confusion or ())
        for taken, count in enumerate(row)
        if count and true != taken
    ]
    return render(
        Path(__file__).with_name("adapt.html"),
        headline=headline(found),
        found=found,
        tiles=tiles(*_main_figures(found), {}),
        summary=summary,
        details=details,
        shown=exhibits,
        names=names,
        before=before,
        listed_classes=sorted(commonest[:SHOWN_CLASSES]),
        colors=colors,
        other_color=OTHER_COLOR,
        has_matrix=len(names) <= LARGEST_MATRIX,
        mistakes=sorted(mistakes, reverse=True)[:SHOWN_MISTAKES],
    )


def _main_figures(found: Assessment) -> tuple[Figures, Figures]:
    """Those that are estimated, and those that are measured."""
    if found.event or found.amounts or found.estimate is None or found.basis == RANDOM_LABELS:
        return found.expected, found.measured
    return found.expected | {"accuracy": Figure(*found.estimate)}, {}


def render(template: Path, **values: Any) -> str:
    """It may use the style and the drawings of this folder."""
    return _environment(template.parent).get_template(template.name).render(values)


@cache
def _environment(folder: Path) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([folder, Path(__file__).parent]),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {
        "percent": percent,
        "rounded": rounded,
        "sentence": lambda text: text[:1].upper() + text[1:],
    }
    environment.globals |= {"measures": MEASURES, "number": shown, "with_range": with_range}
    return environment


def percent(share: float) -> str:
    """A rare class keeps a decimal, or it would seem absent."""
    return f"{share:.1%}" if 0.0005 <= min(share, 1 - share) < 0.01 else f"{share:.0%}"
