"""The steps that planes are made of. None rounds a pixel differently for lying elsewhere in a tile."""

import numpy as np

from wopt.filters.arrays import correlate, correlate_both_ways, trim
from wopt.filters.contrast import normalise
from wopt.filters.graph import Node
from wopt.filters.morphology import sweep
from wopt_ext import kernels


def channels(red: float, green: float, blue: float) -> Node:
    is_level = min(red, green, blue) >= 0 and abs(red + green + blue - 1) < 1e-3
    return Node(_mix, (), float(red), float(green), float(blue), is_level=is_level)


def convolved(source: Node, kernel: np.ndarray) -> Node:
    """Correlate with a square kernel of odd side."""
    is_level = source.is_level and abs(float(kernel.sum()) - 1) < 1e-3
    return Node(correlate, (source,), kernel.astype(np.float32), radius=len(kernel) // 2, is_level=is_level)


def averaged(source: Node, taps: np.ndarray) -> Node:
    return Node(correlate_both_ways, (source,), taps, radius=len(taps) // 2, is_level=source.is_level)


def swept(source: Node, weights: np.ndarray, sign: int) -> Node:
    is_level = source.is_level and weights.max() == 0
    return Node(_sweep_inside, (source,), weights, sign, radius=len(weights) // 2, is_level=bool(is_level))


def shrunk(source: Node, factor: int) -> Node:
    return Node(_block_means, (source,), factor, step=source.step * factor, is_level=source.is_level)


def enlarged(source: Node, step: int) -> Node:
    """Bilinear interpolation: repeat each cell, then average over the width of one."""
    factor = source.step // step
    if factor == 1:
        return source
    repeated = Node(_repeat, (source,), factor, step=step, is_level=source.is_level)
    return averaged(repeated, np.convolve(np.full(factor, 1 / factor), (0.5, 0.5)))


def aligned(*sources: Node) -> tuple[Node, ...]:
    """On the finest of their grids."""
    step = min(source.step for source in sources)
    return tuple(enlarged(source, step) for source in sources)


def normalised(plane: np.ndarray, by: str, level: float, spread: float) -> np.ndarray:
    """`by` says how the page is to be measured, which gives the other two."""
    return normalise(plane, level, spread)


def quotient(above: np.ndarray, below: np.ndarray, floor: float) -> np.ndarray:
    divisor = np.abs(below)
    divisor += np.float32(floor)
    return np.divide(above, divisor, out=divisor)


def fourth_power(plane: np.ndarray) -> np.ndarray:
    """Never quite 0, so that flat areas weigh their pixels equally."""
    result = np.square(plane)
    result *= result
    result += np.float32(1e-12)
    return result


def root_variance(mean_square: np.ndarray, mean: np.ndarray) -> np.ndarray:
    variance = mean_square - mean * mean
    return np.sqrt(np.abs(variance, out=variance), out=variance)


def _mix(pixels: np.ndarray, red: float, green: float, blue: float, black: float, white: float) -> np.ndarray:
    scale = 1 / (white - black)
    if pixels.ndim == 2:
        plane = np.subtract(pixels, np.float32(black), dtype=np.float32)
        return np.multiply(plane, np.float32(scale * (red + green + blue)), out=plane)
    plane = np.empty(pixels.shape[:2], np.float32)
    if pixels.strides[1:] != (3 * pixels.itemsize, pixels.itemsize):
        pixels = pixels.copy()
    kernels.mix_channels(
        pixels.reshape(len(pixels), -1), scale * red, scale * green, scale * blue, black, plane
    )
    return plane


def _sweep_inside(plane: np.ndarray, weights: np.ndarray, sign: int) -> np.ndarray:
    return trim(sweep(plane, weights, sign), len(weights) // 2)


def _block_means(plane: np.ndarray, factor: int) -> np.ndarray:
    rows = sum((plane[start::factor] for start in range(1, factor)), plane[::factor])
    return correlate(rows, np.full((1, factor), factor**-2))[:, ::factor].copy()


def _repeat(plane: np.ndarray, factor: int) -> np.ndarray:
    return plane.repeat(factor, axis=1).repeat(factor, axis=0)
