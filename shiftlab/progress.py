"""Progress of long work: a bar on a terminal, and elsewhere a logged line now and then."""

import logging
import time
from collections.abc import Iterable, Iterator, Sized
from typing import Self, TypeVar

from tqdm import tqdm

SECONDS_TO_FIRST_LINE, SECONDS_BETWEEN_LINES = 2, 10
LAYOUT = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
Piece = TypeVar("Piece", bound=Sized)


class ProgressBar:
    """Without a `total`, it counts rows."""

    def __init__(self, title: str, total: float | None, done: float = 0) -> None:
        self.title, self.total, self.first = title, total, done
        layout = "{desc}: {n:,} rows {elapsed}" if total is None else LAYOUT
        self.bar = tqdm(None, title, total, False, initial=done, disable=None, bar_format=layout)
        self.started = time.monotonic()
        self.due = self.started + (SECONDS_BETWEEN_LINES if total is None else SECONDS_TO_FIRST_LINE)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.bar.close()

    def reach(self, done: float) -> None:
        now = time.monotonic()
        if not self.bar.disable:
            self.bar.update(done - self.bar.n)
        elif now >= self.due and (state := self._state(done, now - self.started)):
            self.due = now + SECONDS_BETWEEN_LINES
            logging.getLogger("shiftlab.progress").info(f"{self.title}: {state}")

    def _state(self, done: float, seconds: float) -> str | None:
        """None for work that is too short to speak of."""
        if self.total is None:
            return f"{done:,} rows so far"
        if not self.first < done < self.total:
            return None
        left = seconds * (self.total - done) / (done - self.first)
        if left + seconds < SECONDS_BETWEEN_LINES:
            return None
        return f"{done / self.total:.0%}, about {tqdm.format_interval(left)} left"


def counted(pieces: Iterable[Piece], title: str, rows: int | None) -> Iterator[Piece]:
    """The same pieces, with their progress towards so many `rows`."""
    with ProgressBar(title, rows) as progress:
        done = 0
        for piece in pieces:
            yield piece
            progress.reach(done := done + len(piece))
