"""Pictures of an open-set evaluation."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator
from numpy.typing import NDArray

from facelatch.lab.counts import Count
from facelatch.lab.drawing import DPI, new_figure
from facelatch.lab.open_set import Trials
from facelatch_models.calibration import Calibration

MEMBER_COLOUR, STRANGER_COLOUR = "tab:blue", "tab:orange"
PERCENT = FuncFormatter(lambda share, _: f"{100 * share:g}%")


def draw_figures(
    results: Sequence[Trials], calibration: Calibration, stranger_rate: float, folder: Path
) -> list[Path]:
    largest = max(results, key=lambda trials: trials.roster_size)
    figures = {
        "trade-off.png": _trade_off(results, stranger_rate),
        "scores.png": _scores(largest, calibration.threshold(stranger_rate, largest.roster_size)),
        "roster-size.png": _by_roster_size(results, stranger_rate),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, figure in figures.items():
        figure.suptitle(f"{figure.get_suptitle()} ({calibration.maker.partition('/')[0]})")
        figure.savefig(folder / name, dpi=DPI)
    return [folder / name for name in figures]


def _trade_off(results: Sequence[Trials], stranger_rate: float) -> Figure:
    figure = new_figure("Members missed against strangers admitted")
    axes = figure.subplots()
    countable = [trials for trials in results if trials.members and trials.strangers]
    for trials in countable:
        # A threshold just above the nth best stranger lets n - 1 in; the curve starts at one.
        thresholds = np.sort(_stranger_scores(trials))[::-1][1:]
        admitted = np.arange(1, len(thresholds) + 1) / len(trials.strangers)
        own = np.sort(_own_scores(trials))
        missed = np.searchsorted(own, thresholds, side="right") / len(own)
        (curve,) = axes.step(admitted, missed, where="post", label=f"roster of {trials.roster_size:,}")
        default = 1 - (trials.members_admitted.rate or 0)
        axes.axhline(default, color=curve.get_color(), linestyle=":", linewidth=1)
    axes.plot([], [], ":", color="grey", label="missed at the door's threshold")
    axes.axvline(stranger_rate, color="black", linestyle="--", linewidth=1, label="limit on strangers")
    axes.set(xscale="log", xlabel="strangers admitted", ylabel="members missed")
    axes.set_ylim(bottom=0)
    axes.xaxis.set_major_formatter(PERCENT)
    axes.yaxis.set_major_formatter(PERCENT)
    axes.legend()
    return figure


def _scores(trials: Trials, threshold: float) -> Figure:
    figure = new_figure(f"Scores against a roster of {trials.roster_size:,}")
    axes = figure.subplots()
    own, strangers = _own_scores(trials), _stranger_scores(trials)
    own = own[np.isfinite(own)]
    bins = np.histogram_bin_edges(np.concatenate([own, strangers, [threshold]]), 60).tolist()
    axes.hist(strangers, bins, color=STRANGER_COLOUR, alpha=0.7, label="strangers, best score")
    axes.hist(own, bins, color=MEMBER_COLOUR, alpha=0.7, label="members who came first")
    axes.axvline(threshold, color="black", linestyle="--", linewidth=1, label="threshold")
    axes.set(yscale="log", xlabel="score", ylabel="visits")
    axes.legend()
    return figure


def _by_roster_size(results: Sequence[Trials], stranger_rate: float) -> Figure:
    figure = new_figure("Admitted by roster size, with 95% intervals")
    members, strangers = figure.subplots(2, sharex=True)
    _rates(members, {trials.roster_size: trials.members_admitted for trials in results}, MEMBER_COLOUR)
    _rates(strangers, {trials.roster_size: trials.strangers_admitted for trials in results}, STRANGER_COLOUR)
    members.set(ylabel="members")
    strangers.axhline(stranger_rate, color="black", linestyle="--", linewidth=1, label="limit")
    strangers.set(xscale="log", xlabel="people enrolled", ylabel="strangers")
    sizes = [trials.roster_size for trials in results]
    strangers.set_xticks(sizes, [f"{size:,}" for size in sizes])
    strangers.xaxis.set_minor_locator(NullLocator())
    strangers.legend(loc="upper left")
    return figure


def _rates(axes: Axes, counts: dict[int, Count], colour: str) -> None:
    tried = {size: count for size, count in counts.items() if count.trials}
    axes.plot(list(tried), [count.hits / count.trials for count in tried.values()], "o-", color=colour)
    for size, count in tried.items():
        axes.vlines(size, *count.interval, color=colour)
    axes.yaxis.set_major_formatter(PERCENT)


def _own_scores(trials: Trials) -> NDArray[np.float64]:
    """Minus infinity where no threshold would help: no face was found, or somebody else came first."""
    return np.array(
        [verdict.score if verdict.person == name else -np.inf for name, verdict in trials.members]
    )


def _stranger_scores(trials: Trials) -> NDArray[np.float64]:
    return np.array([verdict.score for _, verdict in trials.strangers if verdict.person is not None])
