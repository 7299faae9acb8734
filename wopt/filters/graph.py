"""Planes as a graph of steps. Equal steps are one node, so planes share their intermediate results.

A node's pixels are cells of `step` x `step` page pixels, counted from the page's corner. A node is
computed only where some plane needs it, and only from pixels that exist: nothing here pads.
"""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np


class Bounds(NamedTuple):
    top: int
    left: int
    bottom: int
    right: int

    def grown(self, margin: int) -> "Bounds":
        return Bounds(self.top - margin, self.left - margin, self.bottom + margin, self.right + margin)

    def union(self, other: "Bounds") -> "Bounds":
        return Bounds(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))


class Patch(NamedTuple):
    """Pixels, and the place of the first one."""

    pixels: np.ndarray
    top: int
    left: int

    def crop(self, box: Bounds) -> np.ndarray:
        top, left = box.top - self.top, box.left - self.left
        bottom, right = box.bottom - self.top, box.right - self.left
        # The kernels do not check indices.
        if min(top, left, self.pixels.shape[0] - bottom, self.pixels.shape[1] - right) < 0:
            raise ValueError(f"{box} is not within the pixels given: the margin is less than the reach.")
        return self.pixels[top:bottom, left:right]


class Node:
    """`function(*inputs' pixels, *arguments)`, whose result is smaller by `radius` on every side.

    `is_level` says that the values are brightness, from 0 to 1, and not a signed response.
    """

    def __init__(
        self,
        function: Callable[..., np.ndarray],
        inputs: tuple["Node", ...],
        *arguments: Any,
        radius: int = 0,
        step: int = 0,
        is_level: bool = False,
    ) -> None:
        self.function, self.inputs, self.arguments, self.radius = function, inputs, arguments, radius
        self.input_step: int = inputs[0].step if inputs else 1
        self.step: int = step or self.input_step
        self.is_level = is_level
        # In page pixels, past the edge of a cell.
        own_reach = radius * self.step + max(0, self.input_step - self.step)
        self.reach: int = own_reach + max((node.reach for node in inputs), default=0)
        values = [(a.shape, a.tobytes()) if isinstance(a, np.ndarray) else a for a in arguments]
        identity = repr((function.__name__, [node.key for node in inputs], values, is_level))
        self.key: bytes = hashlib.blake2b(identity.encode(), digest_size=16).digest()

    def input_box(self, box: Bounds) -> Bounds:
        first = ((edge - self.radius) * self.step // self.input_step for edge in box[:2])
        last = (-(-(edge + self.radius) * self.step // self.input_step) for edge in box[2:])
        return Bounds(*first, *last)


def in_order(outputs: Iterable[Node]) -> list[Node]:
    """Each distinct node once, after its inputs."""
    found: dict[bytes, Node] = {}

    def visit(node: Node) -> None:
        if node.key not in found:
            for source in node.inputs:
                visit(source)
            found[node.key] = node

    for node in outputs:
        visit(node)
    return list(found.values())


def evaluate(
    nodes: list[Node], wanted: Mapping[bytes, Bounds], page: Patch, measured: Mapping[bytes, tuple]
) -> Iterator[tuple[bytes, Patch]]:
    """Yield each wanted node's key, and values that cover its box. `measured` adds to nodes' arguments."""
    boxes = dict(wanted)
    for node in reversed(nodes):
        needed = node.input_box(boxes[node.key])
        for source in node.inputs:
            boxes[source.key] = needed.union(boxes.get(source.key, needed))

    uses = Counter(source.key for node in nodes for source in node.inputs)
    patches: dict[bytes, Patch] = {}
    for node in nodes:
        needed = node.input_box(boxes[node.key])
        inputs = [patches[source.key].crop(needed) for source in node.inputs] or [page.crop(needed)]
        with np.errstate(all="ignore"):
            pixels = node.function(*inputs, *node.arguments, *measured.get(node.key, ()))
        top, left = (edge * node.input_step // node.step + node.radius for edge in needed[:2])
        patches[node.key] = Patch(pixels, top, left)
        if node.key in wanted:
            yield node.key, patches[node.key]
        # Let go early, so that the next steps reuse memory that is still in the cache.
        uses.subtract(source.key for source in node.inputs)
        for used in (node, *node.inputs):
            if not uses[used.key]:
                patches.pop(used.key, None)
