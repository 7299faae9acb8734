"""Where each feature lies, as its name tells: "PLANE at +ROW, +COLUMN"."""

import re
from typing import NamedTuple

import numpy as np

from wopt.features.base import Extractor
from wopt.features.raw import RAWFeatureExtractor

_PLACED = re.compile(r"(.*) at ([+-][0-9]+), ([+-][0-9]+)")


class Place(NamedTuple):
    plane: str
    point: tuple[int, int] | None  # None for a feature of the whole window


def places(extractor: Extractor) -> list[Place]:
    from wopt.features.planes import FilterPlanes

    names = extractor.feature_names()
    matches = [_PLACED.fullmatch(name) for name in names]
    # A plane that is read at the pixel itself goes by its bare name.
    planes = set(names) if isinstance(extractor, FilterPlanes) else {match[1] for match in matches if match}
    return [
        Place(match[1], (int(match[2]), int(match[3])))
        if match
        else Place(name, (0, 0) if name in planes else None)
        for name, match in zip(names, matches, strict=True)
    ]


def pixel_offsets(extractor: Extractor) -> np.ndarray | None:
    """The (row, column) of each feature, if the features are the window's pixels as they are."""
    return extractor.offsets if type(extractor).extract is RAWFeatureExtractor.extract else None
