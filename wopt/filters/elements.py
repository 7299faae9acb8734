"""Structuring elements: flat shapes, and the initializers of non-flat ones.

Images lie in [0, 1], so a weight of -1 stands for a tap that is absent.
"""

import inspect
from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from wopt.base.errors import WoptError, random_seed, unknown, whole_number

Shape = tuple[int, ...]


def disk(size: int) -> np.ndarray:
    """A flat disk, `size` pixels across."""
    whole_number("size", size)
    axis = np.arange(size) - (size - 1) / 2
    return axis[:, np.newaxis] ** 2 + axis**2 <= (size / 2 - 0.25) ** 2


def initialize(name: str, shape: int | Shape, *, seed: int | Generator = 0, **settings: float) -> np.ndarray:
    """Float32 weights from the initializer `name`, spelt `random_lattice` or `RandomLattice`.

    `shape` is a side, or ends in (rows, columns); any axes before those count separate elements.
    """
    spellings = {known.replace("_", ""): function for known, function in INITIALIZERS.items()}
    function = spellings.get(name.replace("_", "").lower())
    if function is None:
        raise WoptError(unknown("initializer", name, INITIALIZERS))
    known = list(inspect.signature(function).parameters)[2:]
    if wrong := settings.keys() - known:
        raise WoptError(f"{name} has no setting {min(wrong)!r}; it takes {', '.join([*known, 'seed'])}.")
    sides = (shape, shape) if isinstance(shape, int | np.integer) else tuple(shape)
    if len(sides) < 2:
        raise WoptError(f"Expected a shape that ends in rows and columns, found {shape!r}.")
    for side in sides:
        whole_number("each side of an element", side)
    if not isinstance(seed, Generator):
        random_seed(seed)
    return function(sides, np.random.default_rng(seed), **settings).astype(np.float32)


def _with_centre(weights: np.ndarray, value: float) -> np.ndarray:
    weights[..., weights.shape[-2] // 2, weights.shape[-1] // 2] = value
    return weights


def _require(holds: bool, expected: str, found: object) -> None:
    if not holds:
        raise WoptError(f"Expected {expected}, found {found}.")


def _random_normal(shape: Shape, rng: Generator, mean: float = 0, stddev: float = 0.05) -> np.ndarray:
    _require(stddev >= 0, "stddev to be 0 or more", stddev)
    return rng.normal(mean, stddev, shape)


def _random_uniform(shape: Shape, rng: Generator, minval: float = -0.05, maxval: float = 0.05) -> np.ndarray:
    _require(minval <= maxval, "minval to be at most maxval", f"{minval} and {maxval}")
    return rng.uniform(minval, maxval, shape)


def _quadratic(shape: Shape, rng: Generator, t: float = 2, c: float = 0.2) -> np.ndarray:
    _require(t >= 1e-3, "t to be 0.001 or more", t)
    rows, columns = (np.arange(side) - side // 2 for side in shape[-2:])
    return np.broadcast_to(-c * (rows[:, np.newaxis] ** 2 + columns**2) / t**2, shape)


def _sparse_zeros(shape: Shape, rng: Generator, th: float = 0.95) -> np.ndarray:
    _require(0 <= th <= 1, "th to be a probability, from 0 to 1", th)
    return np.where(rng.random(shape) < th, -1, 0)


def _sparse_num_zeros(shape: Shape, rng: Generator, th: int = 0) -> np.ndarray:
    taps = shape[-2] * shape[-1]
    _require(th in range(taps), f"th to be a whole number from 0 to {taps - 1}", th)
    ranks = rng.random((*shape[:-2], taps)).argsort(axis=-1)
    return np.where(ranks <= th, 0, -1).reshape(shape)


INITIALIZERS: dict[str, Callable[..., np.ndarray]] = {
    "zeros": lambda shape, rng: np.zeros(shape),
    "ones": lambda shape, rng: np.ones(shape),
    "random_normal": _random_normal,
    "random_uniform": _random_uniform,
    "quadratic": _quadratic,
    "random_lattice": lambda shape, rng: rng.uniform(-1, 1, shape),
    "random_negative_lattice": lambda shape, rng: rng.uniform(-1, 0, shape),
    "minus_ones_zero_center": lambda shape, rng: _with_centre(np.full(shape, -1), 0),
    "signed_ones": lambda shape, rng: rng.choice((-1, 1), shape),
    "sparse_zeros": _sparse_zeros,
    "sparse_num_zeros": _sparse_num_zeros,
    "random_with_min_lattice": lambda shape, rng: _with_centre(rng.uniform(-1, 1, shape), -1),
    "random_with_zero_lattice": lambda shape, rng: _with_centre(rng.uniform(-1, 1, shape), 0),
    "random_with_max_lattice": lambda shape, rng: _with_centre(rng.uniform(-1, 1, shape), 1),
}
