"""Image moments of the window."""

import numpy as np

from wopt.base.errors import whole_number
from wopt.data.windows import WindowLike
from wopt.features.descriptors.projection import Projection


class MomentsExtractor(Projection):
    """The sums of `row**p * column**q * value` for p + q up to `order`, with the pixel itself at (0, 0)."""

    def __init__(self, window: WindowLike | None = None, order: int = 4, *, channel: str = "all") -> None:
        super().__init__(window, channel=channel)
        self.order = whole_number("order", order, 0, 8)
        self._powers = [(total - q, q) for total in range(self.order + 1) for q in range(total + 1)]

    @property
    def per_channel(self) -> int:
        return len(self._powers)

    def channel_names(self) -> list[str]:
        return [f"moment {p}, {q}" for p, q in self._powers]

    def basis(self) -> np.ndarray:
        rows, columns = self.offsets.T.astype(float)
        return np.array([rows**p * columns**q for p, q in self._powers])
