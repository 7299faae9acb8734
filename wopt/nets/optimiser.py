"""Muon for the hidden layers' matrices, and Adam for all other weights.

Muon makes each update orthogonal, so that rare directions learn as fast as common ones.
PyTorch's own takes no convolutions.
"""

import torch
from torch import Tensor, nn

_MOMENTUM, _SQUARES_MOMENTUM = 0.9, 0.99
_LEAST_SIDE = 16  # of a matrix that is worth making orthogonal
_QUINTIC = 3.4445, -4.7750, 2.0315  # Jordan's: repeated, it takes singular values in (0, 1] near to 1
_ADAM_SIZE = 0.2  # the root mean square of Adam's updates, to which Muon's are scaled


class Optimiser:
    def __init__(self, module: nn.Module, decay: float) -> None:
        self.weights, self.decay = dict(module.named_parameters()), decay
        matrices = {
            f"{name}.weight"
            for name, layer in module.named_modules()
            if isinstance(layer, nn.Conv2d | nn.Linear) and min(layer.weight.flatten(1).shape) >= _LEAST_SIDE
        }
        self.means = {name: torch.zeros_like(weight) for name, weight in self.weights.items()}
        self.squares = {name: torch.zeros_like(w) for name, w in self.weights.items() if name not in matrices}

    def state(self) -> dict[str, Tensor]:
        kinds = {"mean": self.means, "square": self.squares}
        return {f"{kind}:{name}": each for kind, tensors in kinds.items() for name, each in tensors.items()}

    @torch.no_grad()
    def step(self, rate: float, number: int) -> None:
        """`number` counts from 1. The gradients are used up."""
        for name, weight in self.weights.items():
            gradient, weight.grad = weight.grad, None
            assert gradient is not None
            mean = self.means[name].lerp_(gradient, 1 - _MOMENTUM)
            if name in self.squares:
                square = self.squares[name].lerp_(gradient.square(), 1 - _SQUARES_MOMENTUM)
                size = rate * (1 - _SQUARES_MOMENTUM**number) ** 0.5 / (1 - _MOMENTUM**number)
                weight.addcdiv_(mean, square.sqrt().add_(1e-10), value=-size)
            else:
                update = orthogonal(gradient.lerp_(mean, _MOMENTUM).flatten(1))
                size = rate * _ADAM_SIZE * max(update.shape) ** 0.5
                weight.mul_(1 - rate * self.decay).add_(update.reshape(weight.shape), alpha=-size)


def orthogonal(matrix: Tensor) -> Tensor:
    """Roughly the nearest orthogonal matrix, by Newton-Schulz steps."""
    if len(matrix) > matrix.shape[1]:
        return orthogonal(matrix.T).T
    matrix, (a, b, c) = matrix / (matrix.norm() + 1e-12), _QUINTIC
    for _ in range(4):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix
