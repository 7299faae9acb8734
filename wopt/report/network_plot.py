"""Panels for a network: its structuring elements or filters, and its feature maps, as tiled grids."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from wopt.base.component import Component
from wopt.base.errors import WoptError
from wopt.base.structure import parts_of
from wopt.nets.designs import MorphDesign
from wopt.nets.network import Network
from wopt.operators.base import Image, Operator
from wopt.report.figures import Panel

_GRID_INCHES, _TITLE_INCHES, _TALLEST_INCHES = 8.9, 0.5, 3.5
_MOST_FILTERS, _MOST_MAPS, _MOST_INPUTS = 64, 48, 3


def network_panels(operator: Operator, image: Image | None) -> list[Panel]:
    """Of the first network in the operator."""
    network = next(_networks(operator), None)
    if network is None:
        if image is not None:
            raise WoptError("Only a network has feature maps, and this model has none. Leave out --image.")
        return []
    return [*_filter_panels(network), *(() if image is None else _map_panels(network, image))]


def _networks(component: Component) -> Iterator[Network]:
    if isinstance(component, Network):
        yield component
    for part in parts_of(component):
        yield from _networks(part)


def _filter_panels(network: Network) -> Iterator[Panel]:
    from wopt.nets.views import filters

    is_morph = isinstance(network.design, MorphDesign)
    for name, weights in filters(network).items():
        shown = weights[:_MOST_FILTERS, :_MOST_INPUTS]
        count, inputs, rows, columns = weights.shape
        title = f"{name.capitalize()} of {rows}x{columns}: "
        if is_morph:
            title += f"{_some(len(shown), count)} structuring element{'s' * (count > 1)}"
            yield _panel(title, shown[:, 0], 8, {"cmap": "viridis"})
            continue
        limit = float(np.abs(shown).max()) or 1
        across = min(32, count) if inputs > 1 else 16
        if inputs > 1:  # a column for each filter
            shown = shown[:across].swapaxes(0, 1)
            title += f"{_some(across, count)} filters, with a row for {_some(len(shown), inputs)} inputs"
        else:
            title += f"{_some(len(shown), count)} filters"
        colours = {"cmap": "RdBu_r", "vmin": -limit, "vmax": limit}
        yield _panel(title, shown.reshape(-1, rows, columns), across, colours)


def _map_panels(network: Network, image: Image) -> Iterator[Panel]:
    from wopt.nets.views import feature_maps

    for name, maps in feature_maps(network, image).items():
        shown = maps[:_MOST_MAPS] - maps[:_MOST_MAPS].min(axis=(1, 2), keepdims=True)
        shown /= np.maximum(shown.max(axis=(1, 2), keepdims=True), 1e-12)
        title = f"Feature maps of {name}: {_some(len(shown), len(maps))}, each on its own scale"
        across = 12 if len(shown) > 16 else 6
        yield _panel("The input" if name == "input" else title, shown, across, {"cmap": "gray"})


def _tiled(pictures: np.ndarray, across: int) -> np.ndarray:
    """(pictures, rows, columns) as one picture, with NaN between them."""
    gap, down = pictures.shape[2] // 32 + 1, -(-len(pictures) // across)
    padding = (0, down * across - len(pictures)), (0, gap), (0, gap)
    cells = np.pad(pictures, padding, constant_values=np.nan)
    strips = [np.hstack(list(row)) for row in np.split(cells, down)]
    return np.vstack(strips)[:-gap, :-gap]


def _panel(title: str, pictures: np.ndarray, across: int, colours: dict[str, Any]) -> Panel:
    grid = _tiled(pictures, across)
    height = min(_GRID_INCHES * len(grid) / grid.shape[1], _TALLEST_INCHES)
    return Panel(title, _TITLE_INCHES + height, partial(_draw, grid, colours))


def _draw(grid: np.ndarray, colours: dict[str, Any], figure: Any) -> None:
    axes, side = figure.subplots(1, 2, width_ratios=(60, 1))
    picture = axes.imshow(grid, interpolation="nearest" if grid.shape[1] < 1000 else "auto", **colours)
    axes.set_axis_off()
    axes.set_anchor("W")
    figure.colorbar(picture, side).ax.tick_params(labelsize=8)


def _some(shown: int, count: int) -> str:
    return str(count) if shown == count else f"{shown} of {count}"
