"""Every filter that a plane's name may use. A new filter is one function here.

Positional parameters are planes; keywords are settings, whose limits are in `wopt.filters.names`.
Derivatives are multiplied by sigma to their order, which makes scales comparable.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from wopt.base.errors import WoptError
from wopt.data.pixels import LUMA
from wopt.filters import steps
from wopt.filters.arrays import magnitude
from wopt.filters.contrast import check_spread
from wopt.filters.derivatives import CURVATURE, SHEAR, STRETCH, difference_kernel, gaussian_taps
from wopt.filters.elements import disk, initialize
from wopt.filters.graph import Node
from wopt.filters.linear import KERNELS, as_kernel, inclined_sobel
from wopt.filters.lines import extreme_line, extreme_ridge, line_points
from wopt.filters.morphology import as_weights

MAX_STEP = 32
MAX_SHAPED_SIZE = 31  # unlike a square, these cost a step for each tap

Element = tuple[str, dict[str, Any]]  # a name and its settings

FILTERS: dict[str, Callable[..., Node]] = {}
GREY = steps.channels(*LUMA)
SQUARE: Element = ("square", {})


def _named(function: Callable[..., Node]) -> Callable[..., Node]:
    FILTERS[function.__name__] = function
    return function


@_named
def grey() -> Node:
    """Luma: the plane that a filter reads unless it is given another."""
    return GREY


@_named
def red() -> Node:
    """The red channel; of a grey image, the image."""
    return steps.channels(1, 0, 0)


@_named
def green() -> Node:
    """The green channel."""
    return steps.channels(0, 1, 0)


@_named
def blue() -> Node:
    """The blue channel."""
    return steps.channels(0, 0, 1)


@_named
def mix(*, red: float = 0, green: float = 0, blue: float = 0) -> Node:
    """A weighted sum of the channels."""
    return steps.channels(red, green, blue)


@_named
def normalised(plane: Node = GREY, *, by: str = "details") -> Node:
    """A channel or mix, with the page's typical brightness at 0 and 1 set by its details or strokes."""
    if plane.inputs:
        raise WoptError("normalised takes a channel or a mix. Normalise first, then filter.")
    check_spread(by)
    return Node(steps.normalised, (plane,), by)


@_named
def shrink(plane: Node = GREY, *, factor: int = 2) -> Node:
    """Means of square blocks. Filters of it are cheap and reach far; their result is enlarged again."""
    if factor & (factor - 1) or plane.step * factor > MAX_STEP:
        raise WoptError(f"factor must be a power of 2, and a plane can shrink {MAX_STEP} times in all.")
    return steps.shrunk(plane, factor) if factor > 1 else plane


@_named
def ratio(above: Node, below: Node, *, floor: float = 0.05) -> Node:
    """above / (|below| + floor)."""
    return Node(steps.quotient, steps.aligned(above, below), float(floor))


@_named
def linear(plane: Node = GREY, *, kernel: np.ndarray) -> Node:
    """Any kernel, given by rows, as in kernel=[[1, 0], [0, -1]]."""
    return steps.convolved(plane, np.nan_to_num(as_weights(as_kernel(kernel).astype(float)), neginf=0))


@_named
def sobel_vertical(plane: Node = GREY) -> Node:
    """Vertical edges."""
    return steps.convolved(plane, KERNELS["sobel_vertical"])


@_named
def sobel_horizontal(plane: Node = GREY) -> Node:
    """Horizontal edges."""
    return steps.convolved(plane, KERNELS["sobel_horizontal"])


@_named
def sobel(plane: Node = GREY, *, degrees: float = 45) -> Node:
    """Inclined edges: horizontal at 0 degrees, vertical at 90."""
    return steps.convolved(plane, inclined_sobel(math.radians(degrees)))


@_named
def sharpen(plane: Node = GREY) -> Node:
    """Five times the pixel, less its four neighbours."""
    return steps.convolved(plane, KERNELS["sharpen"])


@_named
def mean(plane: Node = GREY, *, size: int = 3) -> Node:
    """The mean of a square."""
    return steps.averaged(plane, np.append(np.full(size, 1 / size), [0] * (1 - size % 2)))


@_named
def gaussian(plane: Node = GREY, *, sigma: float = 1, dy: int = 0, dx: int = 0) -> Node:
    """Smoothing, or its derivative of order dy downwards and dx to the right."""
    smooth = steps.averaged(plane, gaussian_taps(sigma))
    return steps.convolved(smooth, sigma ** (dy + dx) * difference_kernel(dy, dx)) if dy or dx else smooth


@_named
def deviation(plane: Node = GREY, *, sigma: float = 2) -> Node:
    """The standard deviation under a Gaussian: texture."""
    squares = Node(np.square, (plane,))
    return Node(steps.root_variance, (gaussian(squares, sigma=sigma), gaussian(plane, sigma=sigma)))


@_named
def edge_mean(plane: Node, edges: Node, *, sigma: float = 1, factor: int = 1) -> Node:
    """The plane's mean on the strongest edges nearby: under a Gaussian over blocks, weighted by edges^4."""
    plane, weights = steps.aligned(plane, Node(steps.fourth_power, (edges,)))
    weighted = Node(np.multiply, (plane, weights))
    sums = tuple(gaussian(shrink(each, factor=factor), sigma=sigma) for each in (weighted, weights))
    return Node(np.divide, sums, is_level=plane.is_level)


@_named
def gradient_magnitude(plane: Node = GREY, *, sigma: float = 1) -> Node:
    """Edges in any direction."""
    return Node(magnitude, (gaussian(plane, sigma=sigma, dy=1), gaussian(plane, sigma=sigma, dx=1)))


@_named
def laplacian(plane: Node = GREY, *, sigma: float = 1) -> Node:
    """High on dark spots and lines, low on bright ones."""
    return steps.convolved(gaussian(plane, sigma=sigma), 2 * sigma**2 * CURVATURE)


def _hessian_parts(plane: Node, sigma: float) -> tuple[Node, Node, Node]:
    smooth = gaussian(plane, sigma=sigma)
    curvature, stretch, shear = (steps.convolved(smooth, sigma**2 * k) for k in (CURVATURE, STRETCH, SHEAR))
    return curvature, stretch, shear


def _eigenvalue(plane: Node, sigma: float, combine: np.ufunc) -> Node:
    curvature, stretch, shear = _hessian_parts(plane, sigma)
    return Node(combine, (curvature, Node(magnitude, (stretch, shear))))


@_named
def hessian_max(plane: Node = GREY, *, sigma: float = 1) -> Node:
    """The Hessian's larger eigenvalue: high on dark lines."""
    return _eigenvalue(plane, sigma, np.add)


@_named
def hessian_min(plane: Node = GREY, *, sigma: float = 1) -> Node:
    """The Hessian's smaller eigenvalue: low on bright lines."""
    return _eigenvalue(plane, sigma, np.subtract)


def _ridge(plane: Node, sigma: float, length: int, directions: int, sign: int) -> Node:
    points = line_points(length, directions)
    return Node(extreme_ridge, _hessian_parts(plane, sigma), points, sign, radius=length // 2)


@_named
def ridge_max(plane: Node = GREY, *, sigma: float = 1, length: int = 15, directions: int = 12) -> Node:
    """The highest mean, along a line, of the curvature across it: high on long, faint dark lines."""
    return _ridge(plane, sigma, length, directions, 1)


@_named
def ridge_min(plane: Node = GREY, *, sigma: float = 1, length: int = 15, directions: int = 12) -> Node:
    """The lowest such mean: low on long, faint bright lines."""
    return _ridge(plane, sigma, length, directions, -1)


def _line(plane: Node, length: int, directions: int, sign: int) -> Node:
    points = line_points(length, directions)
    return Node(extreme_line, (plane,), points, sign, radius=length // 2, is_level=plane.is_level)


@_named
def line_min(plane: Node = GREY, *, length: int = 15, directions: int = 12) -> Node:
    """The mean of the darkest line through the pixel."""
    return _line(plane, length, directions, -1)


@_named
def line_max(plane: Node = GREY, *, length: int = 15, directions: int = 12) -> Node:
    """The mean of the brightest line through the pixel."""
    return _line(plane, length, directions, 1)


@_named
def dark_line(plane: Node = GREY, *, length: int = 15, directions: int = 12) -> Node:
    """The line detector: the mean of a square, less that of its darkest line."""
    return subtract(mean(plane, size=length), line_min(plane, length=length, directions=directions))


@_named
def bright_line(plane: Node = GREY, *, length: int = 15, directions: int = 12) -> Node:
    """The mean of a square's brightest line, less that of the square."""
    return subtract(line_max(plane, length=length, directions=directions), mean(plane, size=length))


def _weights(size: int, element: Element) -> np.ndarray:
    name, settings = element
    if name != "square" and size > MAX_SHAPED_SIZE:
        raise WoptError(f"only a square may be over {MAX_SHAPED_SIZE} wide. Shrink the plane instead.")
    if name not in ("square", "disk"):
        return as_weights(initialize(name, size, **settings))
    if settings:
        raise WoptError(f"the element {name} takes no settings.")
    return as_weights(size if name == "square" else disk(size))


@_named
def dilation(plane: Node = GREY, *, size: int = 3, element: Element = SQUARE) -> Node:
    """The highest value under the element: square, disk or an initializer, as in quadratic(c=0.1)."""
    return steps.swept(plane, _weights(size, element), 1)


@_named
def erosion(plane: Node = GREY, *, size: int = 3, element: Element = SQUARE) -> Node:
    """The lowest value under the element."""
    return steps.swept(plane, _weights(size, element), -1)


@_named
def opening(plane: Node = GREY, *, size: int = 3, element: Element = SQUARE) -> Node:
    """Erosion, then dilation: bright details go."""
    return dilation(erosion(plane, size=size, element=element), size=size, element=element)


@_named
def closing(plane: Node = GREY, *, size: int = 3, element: Element = SQUARE) -> Node:
    """Dilation, then erosion: dark details go."""
    return erosion(dilation(plane, size=size, element=element), size=size, element=element)


@_named
def white_top_hat(plane: Node = GREY, *, size: int = 3, element: Element = SQUARE) -> Node:
    """The bright details that opening takes away."""
    return subtract(plane, opening(plane, size=size, element=element))


@_named
def black_top_hat(plane: Node = GREY, *, size: int = 3, element: Element = SQUARE) -> Node:
    """The dark details that closing takes away."""
    return subtract(closing(plane, size=size, element=element), plane)


@_named
def morphological_gradient(plane: Node = GREY, *, size: int = 3, element: Element = SQUARE) -> Node:
    """Dilation less erosion."""
    return subtract(dilation(plane, size=size, element=element), erosion(plane, size=size, element=element))


def subtract(first: Node, second: Node) -> Node:
    return Node(np.subtract, steps.aligned(first, second))


def add(first: Node, second: Node) -> Node:
    return Node(np.add, steps.aligned(first, second))


def scale(plane: Node, factor: float) -> Node:
    return Node(np.multiply, (plane,), np.float32(factor))
