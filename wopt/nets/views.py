"""Looking into a trained network: its filters, structuring elements and feature maps."""

import numpy as np
import torch
from torch import nn

from wopt.data.bitmap import Box
from wopt.nets.designs import rounded_up
from wopt.nets.hardware import as_batch, own_threads
from wopt.nets.morphology import LAYERS, MorphLayer
from wopt.nets.network import Network
from wopt.nets.patch import PatchNet
from wopt.operators.base import Image

_WIDEST_VIEW = 256  # pixels


def filters(network: Network) -> dict[str, np.ndarray]:
    """For each layer that looks past one pixel, (filters, inputs, rows, columns). Elements have one input."""
    weights = {name: layer.get_parameter("weight").cpu().numpy() for name, layer in _layers(network).items()}
    return {name: each if each.ndim == 4 else each[:, None] for name, each in weights.items()}


def feature_maps(network: Network, image: Image) -> dict[str, np.ndarray]:
    """The input and those layers' outputs, each (maps, rows, columns), for the middle of an image."""
    design, module, page, found = network.design, network.module, network._pages(image, None, {})[0], {}
    height, width = (
        rounded_up(min(side, _WIDEST_VIEW), design.stride) + 2 * design.trim for side in page.shape
    )
    box = Box((page.shape[0] - height) // 2, (page.shape[1] - width) // 2, height, width)
    found["input"] = batch = as_batch(network.feed.window(page, box, design.skips_outside)[None])
    hooks = [
        layer.register_forward_hook(lambda _, __, maps, name=name: found.update({name: maps.clone()}))
        for name, layer in _layers(network).items()
    ]
    try:
        with torch.inference_mode(), own_threads():
            module.layers(module.scaled(batch)) if isinstance(module, PatchNet) else module(batch)
    finally:
        for hook in hooks:
            hook.remove()
    return {name: found[name][0].nan_to_num().cpu().numpy() for name in ("input", *_layers(network))}


def _layers(network: Network) -> dict[str, nn.Module]:
    layers = [
        layer
        for layer in network.module.modules()
        if isinstance(layer, MorphLayer)
        or (isinstance(layer, nn.Conv2d | nn.ConvTranspose2d) and max(layer.kernel_size) > 1)
    ]
    return {f"layer {number}, {_kind(layer)}": layer for number, layer in enumerate(layers, 1)}


def _kind(layer: nn.Module) -> str:
    names: dict[type, str] = {nn.Conv2d: "convolution", nn.ConvTranspose2d: "transposed convolution"}
    return (names | {kind: name for name, kind in LAYERS.items()})[type(layer)]
