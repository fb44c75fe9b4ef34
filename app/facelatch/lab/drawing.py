"""Charts and sheets of pictures, drawn with matplotlib."""

import math
from pathlib import Path
from warnings import catch_warnings, filterwarnings

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from facelatch.lab.results import Chart, Sheet

SHEET_COLUMNS = 4
CELL_INCHES = 2.8
DPI = 130


def new_figure(title: str, inches: tuple[float, float] = (7, 4.5)) -> Figure:
    figure = Figure(figsize=inches, layout="constrained")
    figure.suptitle(title)
    return figure


def draw(result: Chart | Sheet, file: Path) -> None:
    """The file's suffix chooses the format."""
    # Titles hold the names of users' folders and files, in which a dollar sign is no formula.
    with rc_context({"text.parse_math": False, "axes.formatter.use_mathtext": False}), catch_warnings():
        filterwarnings("ignore", "Glyph .* missing from")
        figure = _chart(result) if isinstance(result, Chart) else _sheet(result)
        file.parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(file, dpi=DPI)


def _chart(chart: Chart) -> Figure:
    figure = new_figure(chart.title, (8, 4.5))
    axes = figure.subplots()
    as_bars = any(isinstance(x, str) for curve in chart.curves for x in curve.x)
    labels = list(dict.fromkeys(curve.label for curve in chart.curves))
    places = list(dict.fromkeys(str(x) for curve in chart.curves for x in curve.x))
    width = 0.8 / len(chart.curves)
    for index, curve in enumerate(chart.curves):
        colour = f"C{labels.index(curve.label)}"
        label = f"{curve.label} (paper)" if curve.from_paper else curve.label
        if as_bars:
            at = [places.index(str(x)) - 0.4 + (index + 0.5) * width for x in curve.x]
            fill, hatch = ("white", "///") if curve.from_paper else (colour, None)
            axes.bar(at, curve.y, width, color=fill, edgecolor=colour, hatch=hatch, label=label)
        else:
            style = "x--" if curve.from_paper else ".-" if len(curve.y) < 30 else "-"
            axes.plot(curve.x, curve.y, style, color=colour, label=label)
    if as_bars:
        axes.set_xticks(range(len(places)), places)
    elif chart.log_x:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("")
    elif all(float(x).is_integer() for curve in chart.curves for x in curve.x):
        axes.locator_params("x", integer=True)
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label, axisbelow=True)
    axes.grid(axis="y", alpha=0.3)
    figure.legend(loc="outside right center", frameon=False, fontsize="small")
    return figure


def _sheet(sheet: Sheet) -> Figure:
    rows = math.ceil(len(sheet.pictures) / SHEET_COLUMNS)
    columns = math.ceil(len(sheet.pictures) / rows)
    figure = new_figure(sheet.title, (max(columns, 2) * CELL_INCHES, rows * CELL_INCHES + 0.4))
    cells: list[Axes] = list(np.ravel(figure.subplots(rows, columns)))
    for axes in cells:
        axes.set_axis_off()
    for axes, (label, picture) in zip(cells, sheet.pictures.items(), strict=False):
        axes.imshow(picture[..., ::-1] if picture.ndim == 3 else picture, "gray", vmin=0, vmax=255)
        axes.set_title(label, fontsize="medium")
    return figure
