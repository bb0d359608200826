"""What `adapt` adds to a trained run: the summary, the rows to label, and the report."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from shiftlab.adapting.current import against_current
from shiftlab.adapting.exhibiting import exhibits
from shiftlab.adapting.labeling import label_sheet
from shiftlab.adapting.request import Request
from shiftlab.adapting.summary import outcome_lines
from shiftlab.assessing.assessment import Assessment
from shiftlab.datamodules.checks.findings import left_out, shortlist
from shiftlab.datamodules.custom import CustomScenario
from shiftlab.datamodules.splitting.split import Split
from shiftlab.datamodules.store import file_checksum
from shiftlab.files import write_atomically
from shiftlab.report.adapt_page import adapt_page
from shiftlab.report.sentences import headline
from shiftlab.runs.folder import RunFolder
from shiftlab.serving.wording import in_options
from shiftlab.training.evidence import COLLAPSED, HARMED
from shiftlab.training.experiment import OVERLAP


@dataclass(frozen=True)
class Finisher:
    request: Request
    scenario: CustomScenario
    command: str | None
    opening: list[str]
    """What was said before the training."""
    current: np.ndarray | None

    @property
    def asked(self) -> dict[str, Any]:
        """The options that change the report, and not the model."""
        current = self.request.current
        return {"current": current and file_checksum(current)[:12], "private": self.request.private}

    def finish(
        self, folder: RunFolder, result: dict[str, Any], split: Split, assessment: Assessment | None
    ) -> dict[str, Any]:
        assert assessment is not None
        scenario, private = self.scenario, self.request.private
        result["assessment"]["current"] = (
            None if self.current is None else against_current(self.current, assessment, scenario.class_names)
        )
        known = (split.training.target.labels >= 0) | ~split.fresh
        sheet, fresh_rows = label_sheet(scenario, assessment, known, result["seed"], private)
        write_atomically(folder.to_label, sheet)
        found = list(map(in_options, result["warnings"]))
        closing = outcome_lines(result, fresh_rows)
        earlier = [line.removeprefix("Warning: ") for line in self.opening if line.startswith("Warning: ")]
        shown = self._without_data(found, result) if private else found
        result |= {"private_warnings": shown + earlier} if private else {}
        result |= {
            "headline": headline(result),
            "summary": [*self.opening, *closing, *shortlist(shown, "the report")],
            "warnings": found + earlier,
            "asked": self.asked,
            "to_label": file_checksum(folder.to_label),
        }
        write_atomically(
            folder.report, adapt_page(result, exhibits(scenario, assessment, self.command, private))
        )
        return result

    def _without_data(self, warnings: list[str], result: dict[str, Any]) -> list[str]:
        """Only the warnings that are known to quote no cell and no path."""
        safe = [
            OVERLAP.format(result["rows"]["also_in_source"]),
            *map(in_options, left_out(self.scenario.left_out)),
        ]
        kept = [each for each in warnings if each in safe or each.startswith((HARMED, COLLAPSED))]
        rest = "Some warnings may quote your data, so they stand only in result.json."
        return kept + [rest] * (len(kept) < len(warnings))
