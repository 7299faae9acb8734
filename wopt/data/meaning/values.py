"""The value of an ideal's pixel as one number: a grey level is itself, and a colour is `COLOUR` + its RGB."""

import math
import re

import numpy as np

from wopt.base.errors import WoptError
from wopt.data.pixels import white_level

COLOUR = 2**40

Named = float | str  # a value as a user gives it


def colour_values(rgb: np.ndarray) -> np.ndarray:
    """The values of colours along the last axis. A grey colour is its level, as in a grey image."""
    if rgb.dtype != np.uint8:
        white = 255 if rgb.dtype.kind == "f" and rgb.max() > 1 else white_level(rgb.dtype)
        rgb = np.clip(np.round(rgb * (255 / white)), 0, 255)
    red, green, blue = np.moveaxis(rgb.astype(np.int64), -1, 0)
    is_grey = (red == green) & (red == blue)
    return np.where(is_grey, red, COLOUR + (red << 16 | green << 8 | blue)).astype(float)


def as_colours(values: np.ndarray) -> np.ndarray:
    """(n, 3) floats. A grey level fills all three channels."""
    packed = np.where(values >= COLOUR, values, 0).astype(np.int64)[:, None]
    return np.where(packed > 0, packed >> np.array([16, 8, 0]) & 255, values[:, None])


def value_name(value: float) -> str:
    if value >= COLOUR:
        return f"#{int(value) - COLOUR:06x}"
    return str(np.float32(value)) if value % 1 else f"{value:.0f}"


def value_names(values: np.ndarray | tuple[float, ...], most: int = 12) -> str:
    return ", ".join(map(value_name, values[:most])) + (", ..." if len(values) > most else "")


def parse_value(named: Named, present: np.ndarray, palette: tuple[float, ...] = ()) -> float:
    """Take a number, `black`, `white` or `#rrggbb`. A number that is no grey level may be a palette index."""
    text = str(named).strip().lower()
    if text in ("black", "white"):
        brightness = as_colours(present).sum(axis=1)
        return float(present[brightness.argmax() if text == "white" else brightness.argmin()])
    if re.fullmatch("#[0-9a-f]{6}", text):
        return float(colour_values(np.frombuffer(bytes.fromhex(text[1:]), np.uint8)))
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not abs(number) < 3e38:
        raise WoptError(f"Expected a pixel value such as 255, white, black or #ff0000, found {named!r}.")
    number = float(np.float32(number)) if number % 1 else number  # as a float image holds it
    is_level = number in present or palette.count(number) == 1  # a repeated colour only pads the palette
    return palette[int(number)] if not is_level and number in range(len(palette)) else number


def parse_ignored(named: Named, depth: str, present: np.ndarray, palette: tuple[float, ...]) -> float:
    """Here `white` is not the lightest value present, which on a fully labelled page would be a class."""
    exact = {"black": 0, "white": white_level(np.dtype(depth))}.get(str(named).strip().lower())
    return parse_value(named, present, palette) if exact is None else float(exact)
