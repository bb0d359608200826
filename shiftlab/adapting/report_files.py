"""What `adapt` adds to a trained run: the summary, the rows to label, the page, and a frame's index."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd
import pyarrow as pa

from shiftlab.adapting.label_sheet import as_csv, chosen_rows, label_sheet
from shiftlab.adapting.model_in_use import Current, against_current
from shiftlab.adapting.page.contents import exhibits
from shiftlab.adapting.page.html import adapt_page
from shiftlab.adapting.page.labelling import label_page, needs_a_page
from shiftlab.adapting.request import Request
from shiftlab.adapting.summary import Opening, Summary, describe_method
from shiftlab.assessment.statements import headline
from shiftlab.data.cache import file_checksum
from shiftlab.data.formats.opening import content_checksum
from shiftlab.data.raw import Frame
from shiftlab.datamodules.own.scenario import OwnScenario
from shiftlab.experiments.training.experiment import Finished
from shiftlab.files import write_atomically


@dataclass(frozen=True)
class ReportFiles:
    request: Request
    scenario: OwnScenario
    command: str | None
    opening: Opening
    current: Current | None

    @property
    def asked(self) -> dict[str, Any]:
        """What changes these files, and not the model."""
        current, index = self.request.current, self._index
        return {
            "current": None if current is None else content_checksum(current)[:12],
            "private": self.request.private,
            "index": index and hashlib.sha256(index).hexdigest()[:12],
        }

    def write(self, run: Finished) -> dict[str, Any]:
        """The content of result.json."""
        scenario, private, result = self.scenario, bool(self.request.private), run.result
        assessment = run.assessment
        assert assessment is not None
        assert assessment.by_row is not None
        by_row = assessment.by_row
        if self.current is not None:
            assessment = replace(
                assessment, current=against_current(self.current, by_row, scenario.class_names)
            )
        known = (run.split.training.target.labels >= 0) | ~run.split.fresh
        fresh = chosen_rows(scenario, by_row, known, result["seed"])
        sheet = label_sheet(scenario, fresh, private)
        write_atomically(run.folder.to_label, as_csv(sheet))
        has_page = not private and needs_a_page(scenario) and len(fresh.positions) > 0
        if has_page:
            write_atomically(run.folder.label_page, label_page(scenario, sheet, fresh.positions))
        if scenario.schema:
            write_atomically(run.folder.schema, as_csv(scenario.schema.to_frame()))
        if self._index is not None:
            write_atomically(run.folder.index, self._index)

        method = describe_method(result["method"], result["details"], scenario.features.finetune)
        needs_labels = len(run.split.truth.test) < assessment.rows / 2
        rows_to_label = len(fresh.positions) if needs_labels else 0
        summary = Summary(self.opening, assessment, method, rows_to_label, run.split.scored_by, has_page)
        shown = exhibits(scenario, by_row, run.model, assessment.probabilities, self.command, private)
        write_atomically(run.folder.report, adapt_page(summary, result["details"], shown))
        result = result | assessment.to_result()
        return result | {
            "headline": headline(assessment),
            "summary": summary.lines(),
            "warnings": [*result["warnings"], *self.opening.cautions],
            **({"private_warnings": summary.warnings} if private else {}),
            "asked": self.asked,
            "to_label": file_checksum(run.folder.to_label),
        }

    @cached_property
    def _index(self) -> bytes | None:
        """As a Parquet file, for the rows of a target frame that get a prediction."""
        target = self.scenario.files.target
        if not isinstance(target, Frame):
            return None
        read = self.scenario.target_raw.require_table()
        rows = (target.require_table() if read.sampled_from else read).row_numbers
        table = pd.DataFrame(index=target.data.index[rows - 1]).assign(**{"row of the frame": rows})
        try:
            return table.to_parquet()
        except pa.ArrowException:  # it mixes types
            return table.set_axis(table.index.map(str)).to_parquet()
