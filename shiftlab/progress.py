"""Progress of long work: a bar on a terminal, and elsewhere a logged line now and then."""

import logging
import time
from typing import Self

from tqdm import tqdm

SECONDS_TO_FIRST_LINE, SECONDS_BETWEEN_LINES = 2, 10
LAYOUT = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"


class ProgressBar:
    def __init__(self, title: str, total: float, done: float = 0) -> None:
        self.title, self.total, self.first = title, total, done
        self.bar = tqdm(None, title, total, False, initial=done, disable=None, bar_format=LAYOUT)
        self.started = time.monotonic()
        self.due = self.started + SECONDS_TO_FIRST_LINE

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.bar.close()

    def reach(self, done: float) -> None:
        now = time.monotonic()
        if not self.bar.disable:
            self.bar.update(done - self.bar.n)
        elif now >= self.due and self.first < done < self.total:
            left = (now - self.started) * (self.total - done) / (done - self.first)
            if left + now - self.started >= SECONDS_BETWEEN_LINES:
                self.due = now + SECONDS_BETWEEN_LINES
                line = f"{self.title}: {done / self.total:.0%}, about {tqdm.format_interval(left)} left"
                logging.getLogger("shiftlab.progress").info(line)
