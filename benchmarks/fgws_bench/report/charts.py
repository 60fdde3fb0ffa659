"""The report's charts, as SVG."""

import io
import math
import warnings
from collections.abc import Mapping
from itertools import cycle
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from ..experiment import Outcome
from ..figures.detection import Cell
from ..scoreboard.rounds import TRIES
from .scoreboard import Board

_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "fgws",
    "text.parse_math": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
}
_COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#8c6d31", "#7f7f7f")
_OUR_COLORS = ("#0072b2", "#009e73", "#56b4e9")
_RIVAL_STYLES = (
    ("#000000", "-"),
    ("#7f7f7f", "--"),
    ("#cc79a7", "-."),
    ("#8c6d31", ":"),
    ("#6a3d9a", "-"),
    ("#d55e00", "--"),
    ("#e69f00", "-"),
)
_MARKERS = "osD^vP*Xh"


def charts(outcome: Outcome) -> dict[str, str]:
    first = next(iter(outcome.cells.values()))
    if not first:
        return {}
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the browser draws the text
        return {
            "roc": _svg(_roc(outcome)),
            "cost": _svg(_cost(outcome)),
            "scores": _svg(_distributions(first)),
        }


def senders_chart(board: Board) -> str | None:
    """Who is through after each try. Ours are the thick lines, and the legend is in the order of the lines' ends."""
    if not board.retries:
        return None
    with mpl.rc_context(_STYLE):
        figure = Figure((4.4, 4.6), layout="constrained")
        axes = figure.subplots()
        rivals, ours = cycle(_RIVAL_STYLES), cycle(_OUR_COLORS)
        for name, system in board.systems.items():
            color, dashes = (next(ours), "-") if system["is_ours"] else next(rivals)
            curve, width = board.curves[name], 3.2 if system["is_ours"] else 1.5
            style: Any = {"color": color, "lw": width, "clip_on": False, "zorder": 3}  # so that 0% shows
            axes.plot(range(1, len(curve) + 1), curve, dashes, label=system["title"], **style)
        axes.set(xlabel="Tries so far", ylabel="Senders who got a bad row through", ylim=(0, 102))
        axes.set(xlim=(1, TRIES[-1]), xticks=[1, *range(10, TRIES[-1] + 1, 10)])
        axes.yaxis.set_major_formatter("{x:g}%")
        lines = sorted(axes.lines, key=lambda line: -np.asarray(line.get_ydata())[-1])
        figure.legend(handles=lines, loc="outside lower center", ncols=2, columnspacing=1)
        return _svg(figure)


def _roc(outcome: Outcome) -> Figure:
    """Each curve is the mean over the attacks."""
    figure = Figure((6.4, 4), layout="constrained")
    axes = figure.subplots()
    fewest = 1 / max(len(cell.clean.records) for cells in outcome.cells.values() for cell in cells.values())
    rates = np.geomspace(fewest, 1, 120)
    for number, (name, cells) in enumerate(outcome.cells.items()):
        recall = np.mean([_recall_at(cell, rates) for cell in cells.values()], axis=0)
        axes.plot(100 * rates, 100 * recall, label=name, color=_COLORS[number % len(_COLORS)])
    axes.axvline(100 * outcome.figures["grid"]["fpr"], color="#777777", linestyle=":")
    axes.set(xlabel="False alarms, %", ylabel="Attacks caught, %", ylim=(0, 101))
    _logarithmic(axes, [tick for tick in (0.1, 0.3, 1, 3, 10, 30, 100) if tick >= 100 * fewest])
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def _recall_at(cell: Cell, rates: np.ndarray) -> np.ndarray:
    thresholds = np.quantile(cell.clean.scores, 1 - rates, method="higher")
    return np.mean(np.array(cell.attacked.scores)[:, None] > thresholds, axis=0)


def _cost(outcome: Outcome) -> Figure:
    figure = Figure((6.4, 4), layout="constrained")
    axes = figure.subplots()
    costs = [max(detector["queries"], 0.5) for detector in outcome.figures["detectors"].values()]
    for number, (name, detector) in enumerate(outcome.figures["detectors"].items()):
        recall = np.mean([cell["recall"]["value"] for cell in detector["attacks"].values()])
        style: Any = {"color": _COLORS[number % len(_COLORS)], "marker": _MARKERS[number % len(_MARKERS)]}
        axes.scatter(costs[number], recall, 60, label=name, **style)
    axes.set(xlabel="Queries a clean text", ylabel="Attacks caught, %", ylim=(0, 101))
    _logarithmic(axes, [2**power for power in range(math.ceil(math.log2(max(2, *costs))) + 1)])
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def _distributions(cells: Mapping[str, Cell]) -> Figure:
    columns = min(4, len(cells))
    rows = math.ceil(len(cells) / columns)
    figure = Figure((12.8, 2.1 * rows + 0.5), layout="constrained")
    for number, (name, cell) in enumerate(cells.items(), start=1):
        axes = figure.add_subplot(rows, columns, number)
        # Scores rise without bound, so the far ones share the last bar.
        low, high = min(cell.clean.scores), float(np.quantile(cell.clean.scores, 0.99))
        limit = high + 3 * (high - low) if high > low else np.inf
        scores = [np.clip(scored.scores, None, limit) for scored in (cell.clean, cell.attacked)]
        bins = np.histogram_bin_edges(np.concatenate(scores), 30).tolist()
        for label, own, color in zip(("Clean", "Attacked"), scores, ("#7f7f7f", _COLORS[1]), strict=True):
            axes.hist(own, bins, density=True, color=color, alpha=0.6, label=label)
        if flagged := [
            r.score for r in (*cell.clean.records, *cell.attacked.records) if r.flag and r.score is not None
        ]:
            axes.axvline(min(*flagged, limit), color="black", linestyle=":", label="Threshold")
        axes.set(title=name, yticks=[], xlabel="Score")
        axes.grid(False)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def _logarithmic(axes: Any, ticks: list[float]) -> None:
    axes.set_xscale("log")
    axes.set_xticks(ticks)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())


def _svg(figure: Figure) -> str:
    stream = io.StringIO()
    figure.savefig(stream, format="svg", metadata={"Date": None, "Creator": None})
    return stream.getvalue()
