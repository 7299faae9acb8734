"""Folding each batch norm into the convolution before it, which saves a pass over its maps."""

from copy import deepcopy

from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from wopt.nets.hardware import placed


def with_norms_folded(module: nn.Module) -> nn.Module:
    """A copy of a module in evaluation mode."""
    module = deepcopy(module)
    for chain in [each for each in module.modules() if isinstance(each, nn.Sequential)]:
        first, second, *_ = *chain, None, None
        if isinstance(first, nn.Conv2d) and isinstance(second, nn.BatchNorm2d):
            chain[0], chain[1] = fuse_conv_bn_eval(first, second), nn.Identity()
    return placed(module)
