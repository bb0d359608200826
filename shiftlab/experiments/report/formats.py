"""Tables as Markdown, LaTeX and CSV. Users' names stay text in each."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path

from shiftlab.experiments.report import statistics
from shiftlab.experiments.report.grids import Grid, Text, grids, problem_lines
from shiftlab.experiments.report.tables import Table

LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}"},
    "→": r"$\rightarrow$",
}
CSV_COLUMNS = (
    "row method scenario metric mean std n published missing failed unreadable "
    "difference difference_low difference_high difference_n notes"
)


def to_markdown(tables: list[Table], more: Sequence[Grid] = ()) -> str:
    blocks = []
    for grid in (*_fitted(tables), *more):
        heading, *lines = ([_markdown(cell.text) for cell in line] for line in grid.lines)
        rows = [heading, ["---", *["---:"] * (len(heading) - 1)], *lines]
        blocks += [f"### {_markdown(grid.title)}", "\n".join(f"- {_markdown(note)}" for note in grid.notes)]
        blocks.append("\n".join(f"| {' | '.join(row)} |" for row in rows))
    blocks.append("\n".join(f"- {_markdown(line)}" for line in problem_lines(tables)))
    return "\n\n".join(filter(None, blocks)) + "\n"


def to_latex(tables: list[Table], more: Sequence[Grid] = ()) -> str:
    output = [r"% Needs \usepackage{booktabs,graphicx}"]
    for grid in (*_fitted(tables), *more):
        heading, *lines = (" & ".join(map(_latex_cell, line)) + r" \\" for line in grid.lines)
        caption = [grid.title + ".", *grid.notes]
        if any(cell.best for line in grid.lines for cell in line):
            caption.append("The best of our runs is in bold.")
        output += [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{_latex(' '.join(caption))}}}",
            rf"\label{{tab:{'-'.join(re.findall('[a-z0-9]+', grid.title.lower()))}}}",
            # Shrinks a table that is wider than the page, and leaves any other as it is.
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{l{'r' * (len(grid.lines[0]) - 1)}}}",
            *(r"\toprule", heading, r"\midrule", *lines, r"\bottomrule"),
            r"\end{tabular}}",
            r"\end{table}",
        ]
    return "\n".join(output) + "\n"


def to_csv(tables: list[Table]) -> str:
    """A line for each cell, with unrounded numbers."""
    file = io.StringIO()
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(CSV_COLUMNS.split())
    for table in tables:
        for row in table.rows:
            for column, entry in row.entries.items():
                if not entry.runs and not entry.values:
                    continue
                names = (row.name, row.label.variant.method, column, table.metric)
                writer.writerow([
                    *map(_spreadsheet_text, names),
                    *statistics.mean_and_deviation(entry.values), len(entry.values), entry.published,
                    *(entry.problems[state] for state in ("missing", "failed", "unreadable")),
                    statistics.mean_and_deviation(entry.gains)[0],
                    *(statistics.interval(entry.gains) or (None, None)), len(entry.gains) or None,
                    " ".join(table.notes),
                ])  # fmt: skip
    return file.getvalue()


def is_report(path: Path) -> bool:
    """Whether the file holds what one of these formats writes, or the page, and nothing else."""
    text = path.read_text(encoding="utf-8")
    return {
        ".html": "<title>shiftlab report</title>" in text,
        ".csv": text.partition("\n")[0].split(",") == CSV_COLUMNS.split(),
        ".tex": text.startswith(r"% Needs \usepackage{booktabs")
        and text.rstrip().endswith((r"\end{table}", "graphicx}")),
        ".md": re.fullmatch(r"((### |- |\| ).*\n|\n)*", text) is not None and "| --- | ---: |" in text,
    }[path.suffix.lower()]


def _fitted(tables: list[Table]) -> list[Grid]:
    return [grid.fitted() for table in tables for grid in grids(table)]


def _markdown(text: str) -> str:
    # An underscore inside a word starts no emphasis, so names such as source_only stay readable.
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))


def _latex_cell(cell: Text) -> str:
    text = _latex(cell.readable or cell.text)
    return rf"\textbf{{{text}}}" if cell.best else rf"\textit{{{text}}}" if cell.published and text else text


def _latex(text: str) -> str:
    return "".join(LATEX.get(character, character) for character in " ".join(text.split()))


def _spreadsheet_text(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
