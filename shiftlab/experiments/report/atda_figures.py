"""The ATDA paper's Figures 3, 4 and 5, from a folder's runs."""

import statistics
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from shiftlab.experiments.report.curves import mean_curves
from shiftlab.experiments.report.figures import canvas
from shiftlab.experiments.report.papers import Settings, command_for, runs_for
from shiftlab.experiments.report.published import published
from shiftlab.experiments.report.runs import Run
from shiftlab.experiments.report.titles import row_title, scenario_title

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MNIST_M, SEEDS = "mnist_mnistm", 3
ACCURACIES = {"target_validation_accuracy": "the model", "pseudo_label_accuracy": "the pseudo-labels"}
HEADS = {"f1_accuracy": "F1", "f2_accuracy": "F2", "ft_accuracy": "Ft"}
DISTANCE_METHODS = ("source_only", "dann", "atda")


def atda_figures(runs: Sequence[Run]) -> tuple[dict[str, "Figure"], list[str]]:
    """Those that the runs have data for, by name; and a command for each part that they lack."""
    paper, commands = published("atda"), []
    longer = paper["longer_run"]

    def cell(settings: Settings, diagnosed: bool = False) -> list[Run]:
        found = runs_for(
            settings, [run for run in runs if not diagnosed or run.metric("a_distance") is not None]
        )
        if not found:
            extra = " diagnostics=full force=true" if diagnosed else ""
            commands.append(command_for(settings, SEEDS) + extra)
        return found

    pictured = [cell({"scenario": name, "method": "atda"}, True) for name in (MNIST_M, "mnist_svhn")]
    curves = [cell({"scenario": name, "method": "atda"}) for name in paper["tables"][0]["scenarios"]]
    distances = [cell({"scenario": MNIST_M, "method": name}, True) for name in DISTANCE_METHODS]
    long_run = cell({"scenario": longer["scenario"], "method": "atda", "recipe.steps": longer["steps"]})
    pictured = [each for each in pictured if each and each[0].folder.figures.is_dir()]
    drawings: dict[str, tuple[Any, list[list[Run]]]] = {
        "atda_figure3": (_features, pictured),
        "atda_figure4a-e": (_labels, curves),
        "atda_figure4f": (_heads, curves[:1]),
        "atda_figure4g": (_distances, distances),
        "atda_figure5": (_longer_run, [long_run]),
    }
    figures = {name: draw([*filter(None, cells)]) for name, (draw, cells) in drawings.items() if any(cells)}
    return figures, list(dict.fromkeys(commands))


def _features(cells: list[list[Run]]) -> "Figure":
    from matplotlib.image import imread

    figure, panels = canvas(len(cells), 2, (6.5, 3.3 * len(cells)))
    for (run, *_), row in zip(cells, panels, strict=True):
        for axes, moment in zip(row, ("before", "after"), strict=True):
            axes.imshow(imread(run.folder.figures / f"tsne_{moment}.png"))
            axes.set_title(f"{scenario_title(run.record['scenario'])}, {moment} adapting", fontsize=9)
            axes.set_axis_off()
    return figure


def _labels(cells: list[list[Run]]) -> "Figure":
    figure, panels = canvas(2, len(cells), (3 * len(cells) + 0.5, 4.5), sharex="col", height_ratios=[2, 1])
    for cell, top, bottom in zip(cells, *panels, strict=True):
        _draw_accuracies(top, cell, ACCURACIES)
        counts = mean_curves(cell).get("pseudo_label_count", {})
        bottom.plot(counts.keys(), counts.values(), color="C2")
        bottom.set(xlabel="step", ylabel="pseudo-labels", ylim=(0, None))
        top.set_xlabel("")
    return figure


def _heads(cells: list[list[Run]]) -> "Figure":
    figure, ((axes,),) = canvas(1, 1, (3.5, 3))
    _draw_accuracies(axes, cells[0], HEADS)
    return figure


def _distances(cells: list[list[Run]]) -> "Figure":
    figure, ((axes,),) = canvas(1, 1, (3.5, 3))
    heights = [statistics.fmean(run.record["metrics"]["a_distance"] for run in cell) for cell in cells]
    axes.bar_label(axes.bar([row_title(cell[0].record["method"]) for cell in cells], heights), fmt="%.2f")
    axes.set(ylabel="proxy A-distance", ylim=(0, 2.15))
    axes.set_title(scenario_title(cells[0][0].record["scenario"]), fontsize=9)
    return figure


def _longer_run(cells: list[list[Run]]) -> "Figure":
    figure, ((axes,),) = canvas(1, 1, (3.5, 3))
    axes.axhline(
        published("atda")["longer_run"]["score"], color="grey", linestyle=":", label="the paper's end"
    )
    _draw_accuracies(axes, cells[0], ACCURACIES)
    return figure


def _draw_accuracies(axes: Any, cell: list[Run], labels: dict[str, str]) -> None:
    curves = mean_curves(cell)
    for (name, label), style in zip(labels.items(), ("-", "--", ":"), strict=False):
        line = curves.get(name, {})
        axes.plot(line.keys(), [100 * each for each in line.values()], style, label=label)
    axes.set(xlabel="step", ylabel="accuracy, %")
    axes.set_title(scenario_title(cell[0].record["scenario"]), fontsize=9)
    axes.legend(frameon=False, fontsize=8)
