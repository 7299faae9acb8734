"""The kinds of network, as a config or a model file spells them. Every size has a limit."""

import math
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

import msgspec
from msgspec import Meta

from wopt.base.errors import WoptError
from wopt.filters.elements import initialize

if TYPE_CHECKING:
    from torch import nn

MAX_MAPS, MAX_REACH = 512, 512
_MOST_VALUES, _TILE_SIDE = 2**27, 1024  # in one layer's maps of one tile

Maps = Annotated[int, Meta(ge=1, le=MAX_MAPS)]
Stages = Annotated[tuple[Maps, ...], Meta(min_length=1, max_length=6)]
Side = Annotated[int, Meta(ge=1, le=31)]
# Not tuple[Side, Side]: in a union with a constrained number, that crashes msgspec 0.23.
Sides = Annotated[tuple[Side, ...], Meta(min_length=2, max_length=2)]
Operation = Literal["dilation", "erosion", "opening", "closing", "white-top-hat", "black-top-hat", "gradient"]


class Design(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, tag_field="kind"):
    """Its module maps (batch, channels, rows, columns) in [0, 1] to scores of the same size, less `trim`."""

    skips_outside: ClassVar[bool] = False  # it takes NaN, not a reflection, past the page's border
    sees_tones: ClassVar[bool] = False  # of a binary page it takes white, not the ink, as 1
    needs_float32: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if self.reach > MAX_REACH:
            raise WoptError(f"Expected a network to reach at most {MAX_REACH} pixels, found {self.reach}")
        if self.density > (most := _MOST_VALUES // (_TILE_SIDE + 2 * self.reach) ** 2):
            raise WoptError(f"Expected a layer to hold at most {most} values a pixel, found {self.density:g}")

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def reach(self) -> int:
        raise NotImplementedError

    @property
    def density(self) -> float:
        """The values that its largest layer holds for each pixel of the page."""
        raise NotImplementedError

    @property
    def stride(self) -> int:
        """Moving the input by a multiple of this moves the output with it."""
        return 1

    @property
    def trim(self) -> int:
        """What the output loses at each side."""
        return 0

    def module(self, channels: int, outputs: int) -> "nn.Module":
        raise NotImplementedError


class UNetDesign(Design, frozen=True, kw_only=True, tag="unet"):
    maps: Stages = (32, 48, 64)
    stem: Literal[1, 2, 4] = 2  # the stride of the first stage

    @property
    def stride(self) -> int:
        return self.stem << len(self.maps) - 1

    @property
    def reach(self) -> int:
        return 6 * self.stride - 3 * self.stem + max(self.stem // 2, 1) - 1

    @property
    def density(self) -> float:
        return max(maps / (self.stem << level) ** 2 for level, maps in enumerate(self.maps))

    def module(self, channels: int, outputs: int) -> "nn.Module":
        from wopt.nets.unet import UNet

        return UNet(channels, outputs, self.maps, self.stem)


class EncoderDecoderDesign(Design, frozen=True, kw_only=True, tag="encoder-decoder"):
    maps: Stages = (32, 64, 128, 256)
    dropout: Annotated[float, Meta(ge=0, lt=1)] = 0.1

    @property
    def stride(self) -> int:
        return 1 << len(self.maps)

    @property
    def reach(self) -> int:
        return 4 * (self.stride - 1)

    @property
    def density(self) -> float:
        return max(maps / 4**level for level, maps in enumerate(self.maps))

    def module(self, channels: int, outputs: int) -> "nn.Module":
        from wopt.nets.encoder_decoder import EncoderDecoder

        return EncoderDecoder(channels, outputs, self.maps, self.dropout)


class PatchDesign(Design, frozen=True, kw_only=True, tag="patch"):
    sizes: Annotated[tuple[Side, ...], Meta(min_length=1, max_length=6)] = (6, 5, 4, 2)
    maps: Maps = 48
    hidden: Maps = 100
    form: Literal["one-pass", "shift-and-stitch", "patch-by-patch"] = "one-pass"

    @property
    def patch(self) -> int:
        """The side that leaves 2x2 pixels for the dense layers, made odd so that it has a centre."""
        side = 2
        for size in reversed(self.sizes):
            side = 2 * side + size - 1
        return side | 1

    @property
    def reach(self) -> int:
        return self.patch // 2

    @property
    def density(self) -> float:
        return max(self.maps, self.hidden)

    @property
    def trim(self) -> int:
        return self.reach

    def module(self, channels: int, outputs: int) -> "nn.Module":
        from wopt.nets.patch import PatchNet, patch_classifier

        classifier = patch_classifier(channels, outputs, self.sizes, self.maps, self.hidden)
        return PatchNet(classifier, self.patch, self.form)


class Layer(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A morphological layer gives `filters` maps for each that it takes. A mix gives `filters` in all."""

    kind: Operation | Literal["mix"]
    filters: Maps = 1
    size: Side | Sides = 5
    initializer: str = "zeros"
    settings: dict[str, float | int] = {}  # the initializer's

    def __post_init__(self) -> None:
        initialize(self.initializer, self.size, **self.settings)  # type: ignore[arg-type]

    @property
    def reach(self) -> int:
        sweeps = {"mix": 0, "dilation": 1, "erosion": 1, "gradient": 1}.get(self.kind, 2)
        return sweeps * ((self.size if isinstance(self.size, int) else max(self.size)) // 2)


class MorphDesign(Design, frozen=True, kw_only=True, tag="morph"):
    skips_outside = sees_tones = needs_float32 = True

    layers: Annotated[tuple[Layer, ...], Meta(min_length=1, max_length=32)] = (Layer(kind="opening"),)
    softness: Annotated[float, Meta(ge=0, le=1)] = 0.33  # of maxima at first, in steps between neighbours

    @property
    def reach(self) -> int:
        return sum(layer.reach for layer in self.layers)

    @property
    def trim(self) -> int:
        return self.reach  # or the edge of a crop would pass for that of the page

    @property
    def density(self) -> float:
        return max(self.widths(1))

    def widths(self, channels: int) -> list[int]:
        """The maps that each layer takes, and last those that the stack gives."""
        widths = [channels]
        for layer in self.layers:
            widths.append(layer.filters * (1 if layer.kind == "mix" else widths[-1]))
        if max(widths) > 3 * _MOST_VALUES // _TILE_SIDE**2:
            raise WoptError(
                f"This stack comes to {max(widths)} maps, which is too many: each morphological "
                "layer multiplies them by its filters. Put a layer of the kind 'mix' between"
            )
        return widths

    def module(self, channels: int, outputs: int) -> "nn.Module":
        from wopt.nets.morph_net import MorphNet

        return MorphNet(self, channels, outputs)


AnyDesign = UNetDesign | EncoderDecoderDesign | PatchDesign | MorphDesign


def checked(given: Any, kind: Any) -> Any:
    """From a struct, or from the plain values that spell one."""
    try:
        return msgspec.convert(msgspec.to_builtins(given), kind)
    except (msgspec.ValidationError, TypeError) as error:
        raise WoptError(f"This network cannot be made: {str(error).replace('$.', '')}.") from None


def rounded_up(length: int, stride: int) -> int:
    return math.ceil(length / stride) * stride
