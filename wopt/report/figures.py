"""What every plot shares: colours that colour-blind readers can tell apart, and safe saving."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from wopt.base.errors import WoptError
from wopt.base.files import MARK, PathLike, atomic_write

BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "#666666"  # Okabe and Ito's

_MARK_KEYS = {"png": "Software", "svg": "Creator", "pdf": "Creator"}


class Panel(NamedTuple):
    title: str
    height: float  # inches
    draw: Callable[[Any], None]


def plot_format(path: PathLike) -> str:
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in _MARK_KEYS:
        raise WoptError(f"{path}: expected a plot's name to end in .png, .svg or .pdf.")
    return suffix


def new_figure(width: float, height: float, *, on_screen: bool = False) -> Any:
    if on_screen:
        from matplotlib.pyplot import figure

        return figure(figsize=(width, height), layout="constrained")
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), layout="constrained")


def save_figure(figure: Any, path: PathLike) -> None:
    kind = plot_format(path)
    with atomic_write(path) as scratch:
        figure.savefig(scratch, format=kind, dpi=120, metadata={_MARK_KEYS[kind]: MARK})
