"""The GDSDA paper's Figures 3 and 4. Its numbers get panels of their own, since its features are not ours."""

import logging
import statistics
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from shiftlab.experiments.report.figures import canvas
from shiftlab.experiments.report.labels import group_by
from shiftlab.experiments.report.published import published
from shiftlab.experiments.report.runs import Run

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DSLR, WEBCAM, BOTH = "office_dslr_amazon", "office_webcam_amazon", "office_multi_amazon"
UNLABELED = published("gdsda")["unlabeled_per_class"]
LEVELS = {"teacher_only": ":", "no_transfer": "-.", "gdsda": "-", "gdsda_plus": "--"}
SERIES = {
    (WEBCAM, "teacher_only"): "teacher, webcam",
    (DSLR, "teacher_only"): "teacher, dslr",
    (WEBCAM, "gdsda"): "gdsda, webcam",
    (DSLR, "gdsda"): "gdsda, dslr",
    (BOTH, "gdsda"): "gdsda, both",
    (BOTH, "gdsda_grid"): "gdsda_grid, both (oracle)",
    (BOTH, "gdsda_plus"): "gdsda_plus, both",
}
Cells = dict[tuple[str, str, int, int], list[Run]]
"""By scenario, method, labelled and unlabelled rows a class."""


def gdsda_figures(runs: Sequence[Run]) -> dict[str, "Figure"]:
    """Those that the runs have data for, by name."""
    usable = [run for run in runs if run.state == "finished" and _follows_the_paper(run)]
    cells: Cells = group_by(
        usable,
        lambda run: (
            run.record["scenario"],
            run.record["method"],
            run.settings["scenario.shots"],
            run.settings["scenario.unlabeled_per_class"],
        ),
    )
    backbones = {run.settings["scenario.backbone"] for run in usable}
    versions = ({(run.record["hash"], run.code) for run in cell} for cell in cells.values())
    if len(backbones) > 1 or any(len(each) > 1 for each in versions):
        logging.getLogger(__name__).warning(
            "GDSDA's figures are left out, since their runs differ in settings or code; see --where"
        )
        return {}
    figures = {}
    if any(
        scenario != BOTH and method == "gdsda_grid" and shots == 1 for scenario, method, shots, _ in cells
    ):
        figures["gdsda_figure3"] = _figure3(cells, *backbones)
    if any(key[:2] == (BOTH, "gdsda") for key in cells):
        figures["gdsda_figure4"] = _figure4(cells, *backbones)
    return figures


def _follows_the_paper(run: Run) -> bool:
    settings = run.settings
    return (
        run.record["scenario"] in (DSLR, WEBCAM, BOTH)
        and run.record["method"] in (*LEVELS, "gdsda_grid")
        and settings["scenario.shots"] in (1, 2)
        and settings["scenario.unlabeled_per_class"] in UNLABELED
        and settings["scenario.imbalance"] == 1
        and settings.get("teachers", ["sources"]) == ["sources"]
    )


def _figure3(cells: Cells, backbone: str) -> "Figure":
    paper = published("gdsda")
    figure, panels = canvas(2, len(paper["figure3"]), (15, 6.2), sharey="row")
    for theirs, top, bottom in zip(paper["figure3"], *panels, strict=True):
        scenario, unlabeled = theirs["scenario"], theirs["unlabeled_per_class"]
        ours: dict[str, Any] = {
            method: _mean(cells.get((scenario, method, 1, unlabeled))) for method in LEVELS
        }
        ours["grid"] = _mean_grid(cells.get((scenario, "gdsda_grid", 1, unlabeled), []))
        for axes, values in ((top, ours), (bottom, theirs)):
            for temperature, line in values["grid"].items():
                axes.plot(
                    *zip(*sorted(line.items()), strict=True), linewidth=1, label=f"grid, T = {temperature}"
                )
            for method, style in LEVELS.items():
                if values.get(method) is not None:
                    axes.axhline(values[method], color="black", linestyle=style, linewidth=1.2, label=method)
        top.set_title(f"{scenario.split('_')[1]} → amazon\n{unlabeled} unlabelled a class", fontsize=10)
        bottom.set_xlabel("λ of the hard labels")
    return _finish(figure, panels, backbone, "The grid is scored on test labels (an oracle).")


def _figure4(cells: Cells, backbone: str) -> "Figure":
    paper = published("gdsda")
    figure, panels = canvas(2, 2, (11, 6.2), sharey="row")
    for shots, top, bottom in zip((1, 2), *panels, strict=True):
        theirs = {tuple(paper["series"][name]): each for name, each in paper["figure4"][shots].items()}
        for index, ((scenario, method), label) in enumerate(SERIES.items()):
            ours = [_mean(cells.get((scenario, method, shots, unlabeled))) for unlabeled in UNLABELED]
            for axes, heights in (
                (top, ours),
                (bottom, theirs.get((scenario, method), [])),
            ):
                points = [
                    (place + (index - 3) / 9, height)
                    for place, height in enumerate(heights)
                    if height is not None
                ]
                if points:
                    # Points, not bars: the axis does not start at zero.
                    axes.plot(*zip(*points, strict=True), "osD^v*P"[index], color=f"C{index}", label=label)
                axes.set_xticks(range(len(UNLABELED)), map(str, UNLABELED))
                axes.set_xlim(-0.5, 2.5)
        top.set_title(f"dslr and webcam → amazon, {shots} labelled a class", fontsize=10)
        bottom.set_xlabel("unlabelled rows a class")
    return _finish(figure, panels, backbone, "")


def _mean(runs: list[Run] | None) -> float | None:
    return (
        100 * statistics.fmean(run.record["metrics"]["target_test_accuracy"] for run in runs)
        if runs
        else None
    )


def _mean_grid(runs: list[Run]) -> dict[float, dict[float, float]]:
    grids = [run.record["details"]["grid"] for run in runs]
    return {
        temperature: {
            mixture[0]: 100 * statistics.fmean(grid["test_accuracies"][row][column] for grid in grids)
            for column, mixture in enumerate(grids[0]["lambdas"])
        }
        for row, temperature in enumerate(grids[0]["temperatures"] if grids else [])
    }


def _finish(figure: Any, panels: Any, backbone: str, remark: str) -> "Figure":
    panels[0][0].set_ylabel(f"accuracy, %\nours: {backbone}", parse_math=False)
    panels[1][0].set_ylabel("accuracy, %\nthe paper: AlexNet, approximate")
    handles = {
        label: handle
        for axes in panels.flat
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    for axes in panels.flat:
        axes.grid(axis="y", alpha=0.3)
    figure.legend(
        handles.values(), handles, loc="outside lower center", ncols=10 if remark else 4, frameon=False
    )
    figure.suptitle(
        f"The two rows use different features, so compare their shapes, not their levels. {remark}",
        fontsize=10,
    )
    return figure
