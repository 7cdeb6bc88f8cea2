"""One look for every figure."""

import matplotlib as mpl
from cycler import cycler

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
COLOURS = {
    "blue": "#0072B2",
    "orange": "#E69F00",
    "green": "#009E73",
    "red": "#D55E00",
    "purple": "#CC79A7",
    "sky": "#56B4E9",
    "grey": "#666666",
    "yellow": "#F0E442",
}


def use_style() -> None:
    """Set matplotlib's defaults to the book's."""
    mpl.rcParams.update(
        {
            "axes.prop_cycle": cycler(color=list(COLOURS.values())),
            "axes.spines.right": False,
            "axes.spines.top": False,
            "axes.titlesize": 10,
            "figure.constrained_layout.use": True,
            "figure.dpi": 90,
            "figure.figsize": (6.4, 3.4),
            "font.size": 10,
            "grid.color": "#E6E6E6",
            "image.cmap": "viridis",
            "legend.frameon": False,
            "lines.linewidth": 1.8,
        }
    )
