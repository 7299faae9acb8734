"""A stack of morphological layers and mixes."""

from torch import Tensor, nn
from torch.nn import functional

from wopt.nets.designs import MorphDesign
from wopt.nets.morphology import LAYERS, MorphLayer

_SOFT_SHARE = 0.7  # of the training; the rest is on the exact maximum
_SHARPENING = 0.03  # the last softness, over the first
_CONFIDENCE = 8  # maps lie in [0, 1], and log-odds must go further


class MorphNet(nn.Module):
    """If it ends in one map and learns shades, that map is the result. Otherwise a linear head follows."""

    def __init__(self, design: MorphDesign, channels: int, outputs: int) -> None:
        super().__init__()
        *widths, last = design.widths(channels)
        self.softness, self.trim, self.gain = design.softness, design.trim, 1 if outputs == 1 else _CONFIDENCE
        self._share = 1.0
        self.layers = nn.ModuleList(
            nn.Sequential(nn.Conv2d(width, layer.filters, 1), nn.LeakyReLU(0.1))
            if layer.kind == "mix"
            else LAYERS[layer.kind](width, layer.filters, layer.size, layer.initializer, **layer.settings)  # type: ignore[arg-type]
            for layer, width in zip(design.layers, widths, strict=True)
        )
        self.head = nn.Identity() if last == outputs == 1 else nn.Conv2d(last, outputs, 1)
        for weight in self.head.parameters():  # from the wrong sign, the layers would learn to give nothing
            nn.init.zeros_(weight)

    def forward(self, image: Tensor) -> Tensor:
        outside = image[:, :1].isnan()
        maps = image.masked_fill(outside, 0).contiguous()
        if self.training:
            self._soften(image)
        for layer in self.layers:
            maps = layer(maps, outside) if isinstance(layer, MorphLayer) else layer(maps).contiguous()
        return self.gain * self.head(functional.pad(maps, [-self.trim] * 4))

    def anneal(self, done: float) -> None:
        """With exact maxima from the start, elements settle in the nearest local minimum."""
        self._share = _SHARPENING ** (done / _SOFT_SHARE) if done < _SOFT_SHARE else 0

    def _soften(self, image: Tensor) -> None:
        """In proportion to the differences between neighbours, which are what a maximum must tell apart."""
        softness = self.softness * self._share * image.diff().square().nanmean().nan_to_num().item() ** 0.5
        for layer in self.layers:
            if isinstance(layer, MorphLayer):
                layer.softness = softness
