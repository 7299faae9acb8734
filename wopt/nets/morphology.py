"""Morphological layers with trainable structuring elements, as plain `torch.nn` modules.

They compute what `wopt.filters` does. Each filter is applied to each channel alone, so output
`c * filters + f` is filter f on channel c.
"""

import math
from collections.abc import Iterator
from functools import reduce
from itertools import product

import torch
from torch import Tensor, nn
from torch.nn import functional

from wopt.filters.elements import initialize


class MorphLayer(nn.Module):
    """`settings` are the initializer's. Without a `seed`, it draws one from PyTorch's generator.

    While training, a `softness` above 0 blurs each maximum by that much, so that every tap learns.
    """

    def __init__(
        self,
        channels: int = 1,
        filters: int = 1,
        size: int | tuple[int, ...] = 5,
        initializer: str = "zeros",
        *,
        softness: float = 0,
        seed: int | None = None,
        **settings: float,
    ) -> None:
        super().__init__()
        self.filters, self.softness = filters, softness
        shape = channels * filters, *((size, size) if isinstance(size, int) else size)
        seed = int(torch.randint(2**31, (), device="cpu")) if seed is None else seed
        self.weight = nn.Parameter(torch.tensor(initialize(initializer, shape, seed=seed, **settings)))

    def forward(self, image: Tensor, outside: Tensor | None = None) -> Tensor:
        """Taps are skipped past the border, and where `outside` is true."""
        return self.operation(image.unsqueeze(2).expand(-1, -1, self.filters, -1, -1).flatten(1, 2), outside)

    def operation(self, maps: Tensor, outside: Tensor | None) -> Tensor:
        raise NotImplementedError

    def dilate(self, maps: Tensor, outside: Tensor | None, sign: int = 1) -> Tensor:
        """The maximum over offsets u of maps(x + sign * u) + weight(u)."""
        terms = self._terms(maps if outside is None else maps.masked_fill(outside, -math.inf), sign)
        if not (self.training and torch.is_grad_enabled()):
            result = reduce(torch.maximum, terms)
        else:  # Far outside, all the terms are infinite and would give NaN gradients.
            stack = torch.stack(list(terms)).clamp(min=-1e6)
            result = self.softness * (stack / self.softness).logsumexp(0) if self.softness else stack.amax(0)
        return result if outside is None else result.masked_fill(outside, 0)

    def erode(self, maps: Tensor, outside: Tensor | None) -> Tensor:
        return -self.dilate(-maps, outside, -1)

    def _terms(self, maps: Tensor, sign: int) -> Iterator[Tensor]:
        (rows, columns), (height, width) = map(int, self.weight.shape[1:]), maps.shape[2:]
        above, before = rows // 2, columns // 2
        padded = functional.pad(maps, (before, before, above, above), value=-math.inf)
        for row, column in product(range(rows), range(columns)):
            top, left = above + sign * (row - above), before + sign * (column - before)
            yield (
                padded[:, :, top : top + height, left : left + width]
                + self.weight[:, row, column, None, None]
            )


class Dilation(MorphLayer):
    def operation(self, maps: Tensor, outside: Tensor | None) -> Tensor:
        return self.dilate(maps, outside)


class Erosion(MorphLayer):
    def operation(self, maps: Tensor, outside: Tensor | None) -> Tensor:
        return self.erode(maps, outside)


class Opening(MorphLayer):
    def operation(self, maps: Tensor, outside: Tensor | None) -> Tensor:
        return self.dilate(self.erode(maps, outside), outside)


class Closing(MorphLayer):
    def operation(self, maps: Tensor, outside: Tensor | None) -> Tensor:
        return self.erode(self.dilate(maps, outside), outside)


class WhiteTopHat(Opening):
    def operation(self, maps: Tensor, outside: Tensor | None) -> Tensor:
        return maps - super().operation(maps, outside)


class BlackTopHat(Closing):
    def operation(self, maps: Tensor, outside: Tensor | None) -> Tensor:
        return super().operation(maps, outside) - maps


class Gradient(MorphLayer):
    def operation(self, maps: Tensor, outside: Tensor | None) -> Tensor:
        return self.dilate(maps, outside) - self.erode(maps, outside)


LAYERS = {
    "dilation": Dilation,
    "erosion": Erosion,
    "opening": Opening,
    "closing": Closing,
    "white-top-hat": WhiteTopHat,
    "black-top-hat": BlackTopHat,
    "gradient": Gradient,
}
