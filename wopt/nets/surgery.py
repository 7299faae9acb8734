"""Net surgery: from a classifier of patches to a network that classifies every pixel of an image."""

from collections.abc import Iterator
from copy import deepcopy
from itertools import product

import torch
from torch import Tensor, fx, nn
from torch.nn import functional

from wopt.base.errors import WoptError

_POINTWISE = (nn.Tanh, nn.Sigmoid, nn.ReLU, nn.LeakyReLU, nn.ELU, nn.GELU, nn.SiLU, nn.BatchNorm2d)
_CALLS = {"tanh": nn.Tanh, "sigmoid": nn.Sigmoid, "relu": nn.ReLU, "max_pool2d": nn.MaxPool2d}
_CALLS |= {"leaky_relu": nn.LeakyReLU, "gelu": nn.GELU, "softmax": nn.Softmax, "log_softmax": nn.LogSoftmax}


def fully_convolutional(model: nn.Module, patch: int) -> nn.Sequential:
    """A copy in which dense layers are convolutions. It scores the patches at multiples of its stride."""
    copied, layers = deepcopy(model).eval(), nn.Sequential()
    chain = list(_chain(copied))
    first = next((layer for layer in chain if isinstance(layer, nn.Conv2d)), None)
    if first is None:
        raise WoptError("Expected a model with a convolution, found none.")
    noise = torch.rand(4, first.in_channels, patch, patch, generator=torch.Generator().manual_seed(0))
    example = maps = noise.to(first.weight)
    with torch.no_grad():
        try:
            expected = copied(example)
        except RuntimeError as error:
            raise WoptError(f"This model does not take patches of {patch}x{patch} pixels: {error}") from None
        for layer in chain:
            if (converted := _converted(layer, maps.shape[1:])) is not None:
                maps = layers.append(converted)[-1](maps)
    is_same = maps.shape[2:] == (1, 1) and maps.numel() == expected.numel()
    if not (is_same and torch.allclose(maps.flatten(), expected.flatten(), atol=1e-3)):
        raise WoptError("Expected a model that is one chain of layers and gives one score for each class.")
    return layers.eval()


def shift_and_stitch(network: nn.Sequential, image: Tensor, patch: int) -> Tensor:
    """Every patch's scores, from a pass of a fully convolutional network for each shift."""
    height, width = (side - patch + 1 for side in image.shape[2:])
    down, across = _strides(network)[-1]
    classes = network(image[:, :, :patch, :patch]).shape[1]
    scores = image.new_empty(len(image), classes, height, width)
    for row, column in product(range(min(down, height)), range(min(across, width))):
        own = scores[:, :, row::down, column::across]
        own[:] = network(image[:, :, row:, column:])[:, :, : own.shape[2], : own.shape[3]]
    return scores


def one_pass(network: nn.Sequential, image: Tensor, patch: int) -> Tensor:
    """The same scores at once: each layer takes a stride of 1, and dilates by the strides before it."""
    maps = image
    for layer, spacing in zip(network, _strides(network), strict=False):
        if isinstance(layer, nn.Conv2d):
            dilation = [own * step for own, step in zip(layer.dilation, spacing, strict=True)]
            maps = functional.conv2d(maps, layer.weight, layer.bias, dilation=dilation, groups=layer.groups)
        elif isinstance(layer, nn.MaxPool2d | nn.AvgPool2d):
            maps = _pooled(layer, maps, spacing)
        else:
            maps = layer(maps)
    return maps[:, :, : image.shape[2] - patch + 1, : image.shape[3] - patch + 1]


def patch_by_patch(model: nn.Module, image: Tensor, patch: int) -> Tensor:
    """The definition of the other two."""
    patches = image.unfold(2, patch, 1).unfold(3, patch, 1).permute(0, 2, 3, 1, 4, 5)
    scores = torch.cat([model(some) for each in patches for row in each for some in row.split(32)])
    return scores.view(*patches.shape[:3], -1).permute(0, 3, 1, 2)


def _pooled(layer: nn.MaxPool2d | nn.AvgPool2d, maps: Tensor, spacing: tuple[int, int]) -> Tensor:
    if isinstance(layer, nn.MaxPool2d):
        return functional.max_pool2d(maps, layer.kernel_size, 1, 0, spacing)
    mean = maps.new_ones(maps.shape[1], 1, *_pair(layer.kernel_size))
    return functional.conv2d(maps, mean / mean[0].numel(), dilation=spacing, groups=len(mean))


def _strides(network: nn.Sequential) -> list[tuple[int, int]]:
    """In pixels of the image: those of each layer's input, and last of the output."""
    strides = [(1, 1)]
    for layer in network:
        down, across = _pair(getattr(layer, "stride", 1))
        strides.append((strides[-1][0] * down, strides[-1][1] * across))
    return strides


def _pair(size: int | tuple[int, ...]) -> tuple[int, ...]:
    return (size, size) if isinstance(size, int) else tuple(size)


def _chain(model: nn.Module) -> Iterator[nn.Module]:
    """The layers in the order that `forward` uses them, with the functions it calls as layers too."""
    try:
        nodes = fx.symbolic_trace(model).graph.nodes
    except fx.proxy.TraceError as error:
        raise WoptError(f"Expected a model that is one chain of layers: {error}.") from None
    for node in nodes:
        name = getattr(node.target, "__name__", node.target)
        if node.op == "call_module":
            yield model.get_submodule(name)
        elif node.op.startswith("call") and name in _CALLS:  # any other must change nothing but the shape
            options = {
                key: value for key, value in node.kwargs.items() if key not in ("_stacklevel", "dtype")
            }
            yield _CALLS[name](*node.args[1:], **options)


def _converted(layer: nn.Module, shape: torch.Size) -> nn.Module | None:
    """`shape` is that of the maps that a patch gives it. None for a layer that has no work left."""
    match layer:
        case nn.Linear():
            dense = nn.Conv2d(shape[0], layer.out_features, (shape[1], shape[2]), device="meta")
            dense.weight, dense.bias = nn.Parameter(layer.weight.reshape(-1, *shape)), layer.bias
            return dense
        case nn.BatchNorm1d():
            norm = nn.BatchNorm2d(layer.num_features, layer.eps, affine=layer.affine).to(layer.running_mean)
            norm.load_state_dict(layer.state_dict())
            return norm.eval()
        case nn.Softmax() | nn.LogSoftmax():
            return type(layer)(dim=1)
        case nn.Flatten() | nn.Dropout() | nn.Dropout2d() | nn.Identity():
            return None
        case nn.Conv2d(padding=(0, 0) | "valid") | nn.AvgPool2d(padding=0, ceil_mode=False):
            return layer
        case nn.MaxPool2d(padding=0, dilation=1, ceil_mode=False):
            return layer
    if isinstance(layer, _POINTWISE):
        return layer
    raise WoptError(
        f"Expected unpadded convolutions and pooling, dense layers and activations, found {layer}. "
        "With padding, a patch is not scored as the same pixels are within an image."
    )
