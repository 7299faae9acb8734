"""A network operator as one module over whole pages, in their own values."""

import numpy as np
import torch
from msgspec.structs import replace
from torch import Tensor, nn

from wopt.classifiers.threshold import shift_for
from wopt.data.meaning.targets import Shades
from wopt.nets.designs import PatchDesign, rounded_up
from wopt.nets.feed import LEVEL, SPREAD, reflected
from wopt.nets.network import Network


class WholePage(nn.Module):
    """What the operator does around its module: scaling, padding, cropping and the softmax."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.design, self.feed, self.target = network.design, network.feed, network.task.target
        design = (
            replace(self.design, form="one-pass") if isinstance(self.design, PatchDesign) else self.design
        )
        self.module = network.module_for(design).cpu()
        self.shifts = torch.zeros(self.target.outputs, 1, 1)
        self.shifts[-1] = shift_for(network.threshold)

    def forward(self, image: Tensor, level: Tensor | None = None, spread: Tensor | None = None) -> Tensor:
        design, (height, width) = self.design, image.shape[2:]
        margin, numbers = rounded_up(design.reach, design.stride), self._scaled(image, level, spread)
        for axis, side in ((2, height), (3, width)):
            places = (
                torch.arange((side + design.stride - 1) // design.stride * design.stride + 2 * margin)
                - margin
            )
            numbers = numbers.index_select(axis, reflected(places, side))
            if design.skips_outside or self.feed.is_binary:
                outside = ((places < 0) | (places >= side)).view(-1, *[1] * (3 - axis))
                numbers = numbers.masked_fill(outside, torch.nan if design.skips_outside else 0)
        start = margin - design.trim
        outputs = self.module(numbers)[:, :, start : start + height, start : start + width]
        if isinstance(self.target, Shades):
            return outputs * self.target.peak
        return (outputs + self.shifts).softmax(1)[:, np.argsort(self.target.values).tolist()]

    def _scaled(self, image: Tensor, level: Tensor | None, spread: Tensor | None) -> Tensor:
        if self.feed.is_binary:
            kind = self.feed.kind
            is_white = image > (kind.low + kind.high) / 2
            image = (is_white if kind.ink == "white" else ~is_white).float()
        if self.feed.mix is not None:
            image = (image * torch.from_numpy(self.feed.mix).view(3, 1, 1)).sum(1, keepdim=True)
        if level is None or spread is None:
            low, high = self.feed.range
            return (image - low) / (high - low)
        return LEVEL + SPREAD * (image - level[:, :, None, None]) / spread[:, :, None, None]
