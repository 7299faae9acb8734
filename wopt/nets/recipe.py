"""How a network is trained. docs/networks.md explains each setting."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from wopt.classifiers.threshold import Threshold

Augmentation = Literal["mirror", "turns", "warps", "tones", "wear"]
Steps = Annotated[int, Meta(ge=0, le=10**9)]

DEFAULT_STEPS = 2000


class Recipe(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    steps: Annotated[int, Meta(ge=1, le=10**9)] | tuple[Steps, ...] | None = None  # in all, or of each epoch
    epochs: Annotated[int, Meta(ge=1, le=10_000)] = 20
    batch: Annotated[int, Meta(ge=1, le=4096)] = 8
    crop: Annotated[int, Meta(ge=1, le=1024)] = 64
    rate: Annotated[float, Meta(gt=0, le=10)] = 0.01
    decay: Annotated[float, Meta(ge=0, le=10)] = 0.1
    augment: tuple[Augmentation | Literal["auto"], ...] | Literal["auto"] = ()
    held_out: Annotated[float, Meta(ge=0, le=0.5)] = 0.1
    threshold: Threshold | Literal["auto"] = "auto"
    precision: Literal["auto", "float32", "bfloat16"] = "auto"

    def __post_init__(self) -> None:
        if isinstance(self.steps, tuple) and len(self.steps) != self.epochs:
            raise ValueError(f"Expected steps for each of {self.epochs} epochs, found {len(self.steps)}")

    @property
    def named_augmentations(self) -> tuple[Augmentation, ...]:
        return () if self.augment == "auto" else tuple(kind for kind in self.augment if kind != "auto")

    @property
    def tries_augmentations(self) -> bool:
        return self.augment == "auto" or "auto" in self.augment

    def steps_of(self, epoch: int, has_deadline: bool) -> int:
        """The most that it may take."""
        if isinstance(self.steps, tuple):
            return self.steps[epoch]
        total = self.steps or (10**9 if has_deadline else DEFAULT_STEPS)
        return total * (epoch + 1) // self.epochs - total * epoch // self.epochs

    def rate_of(self, epoch: int, step: int) -> float:
        """It falls with the epoch, not with the clock, so that the steps of each epoch repeat a run."""
        return self.rate * min(1, step / 20) * min(1, 1.25 * (1 - (epoch + 0.5) / self.epochs))
