"""Fourier coefficients of the window."""

from functools import cached_property
from itertools import product

import numpy as np

from wopt.base.errors import true_or_false, whole_number
from wopt.data.windows import WindowLike
from wopt.features.descriptors.neighbours import length
from wopt.features.descriptors.projection import Projection


class FourierExtractor(Projection):
    """The discrete Fourier transform of the window's rectangle, up to `cycles` across it in each direction.

    Pixels that are not points of the window count as zero, and phase is measured from the pixel itself.
    Conjugate coefficients are left out. The real parts come first, then the imaginary ones that can be
    other than zero. With `magnitudes`, each coefficient gives just its absolute value.
    """

    def __init__(
        self,
        window: WindowLike | None = None,
        cycles: int = 3,
        magnitudes: bool = False,
        *,
        channel: str = "all",
    ) -> None:
        super().__init__(window, channel=channel)
        self.cycles = whole_number("cycles", cycles, 0, 64)
        self.magnitudes = true_or_false("magnitudes", magnitudes)

    @property
    def per_channel(self) -> int:
        return len(self._waves[0]) if self.magnitudes else sum(map(len, self._waves))

    def channel_names(self) -> list[str]:
        parts = ["magnitude"] if self.magnitudes else ["real", "imaginary"]
        return [
            f"fourier {part} {down:+}, {across:+}"
            for part, waves in zip(parts, self._waves, strict=False)
            for down, across in waves
        ]

    def basis(self) -> np.ndarray:
        real, imaginary = self._waves
        turns = (self.offsets / self._sides).T
        angles = -2 * np.pi * np.array([down * turns[0] + across * turns[1] for down, across in real])
        return np.vstack([np.cos(angles), np.sin(angles[: len(imaginary)])]).round(12)

    def _features(self, pixels: np.ndarray) -> np.ndarray:
        parts = super()._features(pixels)
        if not self.magnitudes:
            return parts
        real, imaginary = np.split(parts, [len(self._waves[0])])
        return np.concatenate([length(real[: len(imaginary)], imaginary), np.abs(real[len(imaginary) :])])

    @property
    def _sides(self) -> tuple[int, ...]:
        return self.own_window.shape

    @cached_property
    def _waves(self) -> tuple[list[tuple[int, ...]], list[tuple[int, ...]]]:
        """The frequencies with a real part, and the first of them, which also have an imaginary one."""

        def conjugate(wave: tuple[int, ...]) -> tuple[int, ...]:
            return tuple(f if 2 * f == side else -f for f, side in zip(wave, self._sides, strict=True))

        axes = (range(-min(self.cycles, (n - 1) // 2), min(self.cycles, n // 2) + 1) for n in self._sides)
        waves = list(product(*axes))
        paired = [wave for wave in waves if wave > conjugate(wave)]
        return paired + [wave for wave in waves if wave == conjugate(wave)], paired
