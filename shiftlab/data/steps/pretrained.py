"""What the steps with pretrained models share."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np

from shiftlab.data.cache import Cache
from shiftlab.data.errors import setting
from shiftlab.data.raw import Raw
from shiftlab.data.rows import Block
from shiftlab.data.steps import Step
from shiftlab.models.libraries import LibraryError
from shiftlab.models.pretrained.hub import model_names


@dataclass(frozen=True)
class Pretrained(Step):
    name: str
    """Of one model, or of several that are joined by `+`."""
    revisions: list[str | None] = field(default_factory=list, kw_only=True)
    """Each model's commit on the hub, or the checksum of its folder."""
    widths: list[int] = field(default_factory=list, kw_only=True)

    @abstractmethod
    def facts(self) -> list[tuple[str | None, int]]:
        """Each model's revision and width. This loads them."""

    @abstractmethod
    def embed_phrases(self, phrases: Sequence[str]) -> np.ndarray:
        """Each phrase as a row. A model that reads no words gives zeros."""

    @property
    def is_pretrained(self) -> bool:
        return True

    def measured(self, raw: Raw | None) -> Self:
        if self.widths:
            return self
        revisions, widths = zip(*self.facts(), strict=True)
        return replace(self, revisions=list(revisions), widths=list(widths))

    def named_blocks(self, width: int, phrases: Sequence[str], cache: Cache) -> tuple[Block, ...]:
        key = [list(phrases), self.kind, self.name, self.revisions]
        rows = cache.cached("phrases", key, lambda: {"rows": self.embed_phrases(phrases)})["rows"]
        return (replace(self.blocks(width)[0], classes=rows if rows.any() else None),)

    def blocks(self, width: int) -> tuple[Block, ...]:
        return (Block("embedding", width, parts=tuple(self.widths)),)

    @property
    def shown_name(self) -> str:
        """Without the paths of folders."""
        names = (Path(each).name if Path(each).is_absolute() else each for each in model_names(self.name))
        return " and ".join(names)


@contextmanager
def advising_on_models(step: Step) -> Iterator[None]:
    """Word counts and thumbnails do far worse, so only the user may settle for them."""
    try:
        yield
    except LibraryError as error:
        ways = {
            "sentences": f"{setting('text_model')} to tfidf for word counts",
            "backbone": f"{setting('backbone')} to none for thumbnails",
        }
        advice = " and ".join(ways[part.kind] for part in step.parts if part.kind in ways)
        raise LibraryError(
            f"{error}\nTo do without it, set {advice}, which are far less accurate."
        ) from error
