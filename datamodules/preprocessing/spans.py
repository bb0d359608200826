"""Where each of a user's columns lies in a prepared row."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from shiftlab.datamodules.preprocessing.columns import Columns
from shiftlab.datamodules.preprocessing.images import ImageStep
from shiftlab.datamodules.preprocessing.matrix import Matrix
from shiftlab.datamodules.preprocessing.mixed import Mixed
from shiftlab.datamodules.preprocessing.step import Step
from shiftlab.datamodules.preprocessing.vectors import Vectors


@dataclass(frozen=True)
class Span:
    name: str
    kind: Literal["number", "category", "several", "whole"]
    """`several` is a date's or a multiple choice's few numbers; `whole` is a text, an image or a vector."""
    start: int
    width: int = 1
    flag: int | None = None
    """Where a number's gaps are marked."""
    unit: tuple[float, float] = (0, 1)
    """The mean and the scale by which a number was standardised."""
    values: Sequence[str] = ()

    @property
    def columns(self) -> slice:
        return slice(self.start, self.start + self.width)


def spans_of(step: Step, width: int) -> list[Span]:
    """`width` is that of the step's rows."""
    found, start = [], 0
    for part, own in (
        zip(step.parts, step.widths, strict=True) if isinstance(step, Mixed) else [(step, width)]
    ):
        for span in _of_columns(part) if isinstance(part, Columns) else _of_other(part, own):
            flag = None if span.flag is None else start + span.flag
            found.append(replace(span, start=start + span.start, flag=flag))
        start += own
    return found


def _of_columns(step: Columns) -> Iterator[Span]:
    numbers, gaps, *blocks = step.blocks(0)
    flags = {column: numbers.width + at for at, column in enumerate(gaps.flags_for)}
    for at, each in enumerate(step.numeric):
        yield Span(each["name"], "number", at, flag=flags.get(at), unit=(each["mean"], each["scale"]))
    start = numbers.width + gaps.width
    for each, block in zip(
        [*(step.dates or ()), *(step.ticks or ()), *step.categorical], blocks, strict=True
    ):
        if block.kind == "category":
            yield Span(each["name"], "category", start, block.width, values=each["values"])
        elif block.width:
            yield Span(each["name"], "several", start, block.width)
        start += block.width


def _of_other(step: Step, width: int) -> list[Span]:
    matrix, prefix = (
        (Matrix.from_json(step.matrix), step.column) if isinstance(step, Vectors) else (step, None)
    )
    if isinstance(matrix, Matrix) and matrix.mean is not None and matrix.scale is not None:
        units = zip(matrix.names(prefix), zip(matrix.mean, matrix.scale, strict=True), strict=True)
        return [Span(name, "number", at, unit=unit) for at, (name, unit) in enumerate(units)]
    name = " and ".join(step.needed_columns()) or (
        "the images" if isinstance(step, ImageStep) else "the features"
    )
    return [Span(name, "whole", 0, width)]
