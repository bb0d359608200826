"""A table with several sorts of column: each sort's step, side by side."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from shiftlab.data.cache import Cache
from shiftlab.data.errors import require_room
from shiftlab.data.raw import Raw
from shiftlab.data.rows import Block, Inputs, Span
from shiftlab.data.steps import Step
from shiftlab.data.steps.pretrained import Pretrained
from shiftlab.models.pretrained.hub import JOINED_LENGTH


@dataclass(frozen=True)
class Mixed(Step):
    kind = "mixed"
    steps: list[Step]
    widths: list[int]

    @property
    def parts(self) -> Sequence[Step]:
        return self.steps

    def spans(self, width: int) -> list[Span]:
        found, start = [], 0
        for part, own in zip(self.parts, self.widths, strict=True):
            for span in part.spans(own):
                flag = None if span.flag is None else start + span.flag
                found.append(replace(span, start=start + span.start, flag=flag))
            start += own
        return found

    def measured(self, raw: Raw) -> "Mixed":
        """One row of `raw` shows how wide a part is that does not know."""

        def width(part: Step) -> int:
            if isinstance(part, Pretrained):
                return sum(part.widths)
            if part.kind == "columns":
                return sum(block.width for block in part.blocks(0))
            return int(np.prod(part.apply(raw.take(np.arange(1))).shape[1:]))

        parts = [part.measured(raw) for part in self.parts]
        return Mixed(parts, list(map(width, parts)))

    def fill_cache(self, raws: Sequence[Raw], cache: Cache) -> None:
        for part in self.parts:
            part.fill_cache(raws, cache)

    def apply(self, raw: Raw) -> Inputs:
        return self._joined(raw, lambda part: part.apply(raw))

    def apply_cached(self, raw: Raw, cache: Cache) -> Inputs:
        return self._joined(raw, lambda part: part.apply_cached(raw, cache))

    def _joined(self, raw: Raw, apply: Callable[[Step], Inputs]) -> Inputs:
        pairs = list(zip(self.parts, self.widths, strict=True))
        require_room(len(raw), sum(width for part, width in pairs if part.kind not in ("columns", "tfidf")))
        pieces = [_weighed(apply(part), _blocks(part, width)[0].kind) for part, width in pairs]
        if any(map(sparse.issparse, pieces)):
            return sparse.hstack(list(map(sparse.csr_array, pieces)), "csr", np.float32)
        return np.concatenate(pieces, 1, dtype=np.float32)

    def needed_columns(self) -> list[str]:
        return [name for part in self.parts for name in part.needed_columns()]

    def blocks(self, width: int) -> tuple[Block, ...]:
        found: list[Block] = []
        for part, own in zip(self.parts, self.widths, strict=True):
            start = sum(block.width for block in found)
            found += [
                replace(each, flags_for=tuple(start + at for at in each.flags_for))
                for each in _blocks(part, own)
            ]
        return tuple(found)

    def named_blocks(self, width: int, phrases: Sequence[str], cache: Cache) -> tuple[Block, ...]:
        named = (
            block
            for part, own in zip(self.parts, self.widths, strict=True)
            for block in part.named_blocks(own, phrases, cache) or _blocks(part, own)
        )
        return tuple(
            replace(each, classes=own.classes) for each, own in zip(self.blocks(width), named, strict=True)
        )

    def row_names(self, raw: Raw) -> np.ndarray:
        """An image's path, if there is one: its step comes last."""
        return self.parts[-1].row_names(raw)

    def to_json(self) -> dict[str, Any]:
        return {"step": self.kind, "steps": [part.to_json() for part in self.parts], "widths": self.widths}

    def describe(self) -> str:
        return "; ".join(part.describe() for part in self.parts)


def _blocks(part: Step, width: int) -> tuple[Block, ...]:
    return part.blocks(width) or (Block("counts" if part.kind == "tfidf" else "pixels", width),)


def _weighed(rows: Inputs, kind: str) -> Inputs:
    if kind == "pixels":
        flat = np.asarray(rows).reshape(len(rows), -1)
        return (flat / np.float32(127.5) - 1) * np.float32(2 * JOINED_LENGTH / np.sqrt(flat.shape[1]))
    if kind not in ("counts", "embedding"):
        return rows
    rows = rows.log1p() if kind == "counts" else np.asarray(rows)
    return rows * (JOINED_LENGTH / np.sqrt((rows * rows).sum(1)).clip(1e-12))[:, None].astype(np.float32)
