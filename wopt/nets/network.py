"""A neural network as an operator."""

import logging
from typing import TYPE_CHECKING, Any, Self

import msgspec
import numpy as np
from msgspec.structs import replace

from wopt.base.component import require, require_array
from wopt.base.errors import WoptError
from wopt.base.extras import require_package
from wopt.classifiers.threshold import shift_for
from wopt.data.bitmap import Box
from wopt.data.dataset import Dataset, SetLike, as_dataset
from wopt.data.meaning.targets import Shades
from wopt.data.meaning.task import Task
from wopt.data.parts import split
from wopt.data.tiles import Page, Tile
from wopt.nets.designs import AnyDesign, checked, rounded_up
from wopt.nets.feed import Channel, ContrastBy, Feed
from wopt.nets.recipe import Recipe
from wopt.nets.session import Session
from wopt.operators.base import Operator

if TYPE_CHECKING:
    from torch import nn

log = logging.getLogger(__name__)


class Network(Operator):
    """`design` and `training` are spelt as in a config. Once trained, `module` is the `torch.nn` module."""

    learned = ("weights", "threshold")
    module: "nn.Module"

    def __init__(
        self,
        design: Any = "unet",
        training: Any = None,
        *,
        channel: Channel = "all",
        contrast: ContrastBy | None = None,
    ) -> None:
        super().__init__()
        self.design: AnyDesign = checked({"kind": design} if isinstance(design, str) else design, AnyDesign)
        self.training: Recipe = checked(training or {}, Recipe)
        self.channel: Channel = checked(channel, Channel)
        self.contrast: ContrastBy | None = checked(contrast, ContrastBy | None)
        self.weights: dict[str, np.ndarray] = {}
        self.threshold = 0.5  # of two classes; the probabilities are shifted so that it becomes 0.5
        require_package("torch", "Networks")

    def settings(self) -> dict[str, Any]:
        return msgspec.to_builtins(super().settings())

    def __getstate__(self) -> dict[str, Any]:
        """A copy makes its own module, on the device that its machine has."""
        return {name: value for name, value in self.__dict__.items() if not name.endswith("module")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if self._task is not None:
            self.bind(self._task)

    @property
    def reach(self) -> int:
        return self.design.reach

    @property
    def feed(self) -> Feed:
        return self._feed_for(self.task)

    def train(self, imageset: SetLike, *, session: Session | None = None, **reading: Any) -> Self:
        dataset = as_dataset(imageset, **reading)
        return self.train_on(dataset.task, *hold_out(dataset, self.training.held_out), session or Session())

    def train_on(self, task: Task, training: Dataset, held: Dataset | None, session: Session) -> Self:
        """Afterwards, `record["recipe"]` has the settings that train the same network with no deadline."""
        from wopt.nets.loop import Loop

        loop = Loop(self.design, self.training, self._feed_for(task), task, training, held)
        self.weights = {name: each.cpu().numpy().copy() for name, each in _floats(loop.run(session)).items()}
        self.threshold = loop.threshold() if len(task.target.values) == 2 else 0.5
        self.bind(task)
        exact = replace(loop.recipe, steps=tuple(loop.progress.steps))
        self.record = loop.record() | {"recipe": msgspec.to_builtins(exact)}
        self.remember(training, *filter(None, [held]))
        return self

    def fit(self, dataset: Dataset) -> Task:
        return self.train(dataset).task

    def bind(self, task: Task) -> None:
        require(isinstance(self.threshold, float) and 0 < self.threshold < 1, "threshold")
        super().bind(task)
        from wopt.nets.folding import with_norms_folded

        self.module = self.module_for(self.design)
        self._quick_module = with_norms_folded(self.module)

    def module_for(self, design: AnyDesign) -> "nn.Module":
        """With this network's weights, which are checked against it."""
        import torch

        from wopt.nets.hardware import own_generator, placed

        with own_generator():
            module = design.module(self.feed.channels, self.task.target.outputs)
        wanted = _floats(module)
        require(
            isinstance(self.weights, dict) and self.weights.keys() == wanted.keys(), "layers of the network"
        )
        for name, tensor in wanted.items():
            require_array(self.weights[name], np.float32, tuple(tensor.shape), "weights of the network")
            require(
                not name.endswith("running_var") or self.weights[name].min() >= 0, "variances of the network"
            )
            tensor.copy_(torch.tensor(self.weights[name]))
        return placed(module).requires_grad_(False).eval()

    def scores(self, tile: Tile) -> np.ndarray:
        outputs = self._at_positions(tile)
        if isinstance(target := self.task.target, Shades):
            return outputs * np.float32(target.peak)
        outputs[-1] += shift_for(self.threshold)
        odds = np.exp(outputs - outputs.max(axis=0))
        return odds / odds.sum(axis=0)

    def outputs(self, page: Page, box: Box) -> np.ndarray:
        """(outputs, rows, columns). The window lies on the page's grid of strides, so tiles do not show."""
        import torch

        from wopt.nets.hardware import as_batch, own_threads

        design, stride = self.design, self.design.stride
        top, left = ((start - self.reach) // stride * stride for start in box[:2])
        height = rounded_up(box.top + box.height + self.reach - top, stride)
        width = rounded_up(box.left + box.width + self.reach - left, stride)
        window = self.feed.window(page, Box(top, left, height, width), design.skips_outside)
        with torch.inference_mode(), own_threads():
            outputs = self._quick_module(as_batch(window[None]))[0]
            own = Box(box.top - top - design.trim, box.left - left - design.trim, box.height, box.width)
            return outputs[:, *own.slices].nan_to_num(0, 1e30, -1e30).contiguous().cpu().numpy()

    def _feed_for(self, task: Task) -> Feed:
        return Feed(task.input, self.channel, self.contrast, self.design.sees_tones)

    def _at_positions(self, tile: Tile) -> np.ndarray:
        box, (rows, columns) = tile.box, tile.coordinates()
        outputs = tile.shared(self, lambda: self.outputs(tile.page, box))
        return outputs.reshape(len(outputs), -1).take(
            (rows - box.top) * box.width + columns - box.left, axis=1
        )


def hold_out(dataset: Dataset, share: float) -> tuple[Dataset, Dataset | None]:
    """The rest, and a part for validation if one can be had."""
    try:
        return split(dataset, share, finely=True) if share else (dataset, None)
    except WoptError:
        log.warning("%s: has too few labelled pixels to hold some out for validation.", dataset.name)
        return dataset, None


def _floats(module: "nn.Module") -> dict[str, Any]:
    return {name: tensor for name, tensor in module.state_dict().items() if tensor.is_floating_point()}
