"""Drawing the crops that a network trains on."""

from collections.abc import Collection
from typing import NamedTuple

import cv2
import numpy as np

from wopt.base.errors import WoptError
from wopt.data.bitmap import Box, part_of
from wopt.data.dataset import Dataset
from wopt.data.labelled import LabelledPage
from wopt.data.meaning.targets import Shades
from wopt.data.meaning.task import Task
from wopt.data.tiles import Tile
from wopt.nets.augmentation import random_matrix, retoned, worn
from wopt.nets.designs import Design, rounded_up
from wopt.nets.feed import Feed

UNLABELLED = 255  # among classes; among shades, NaN
_CENTRES = 2048  # kept of each tile
_OVERHANG = 8  # of a crop's side: so much of it may lie past the page's border


class Batch(NamedTuple):
    images: np.ndarray  # float32 (crops, rows, columns, channels)
    targets: np.ndarray  # (crops, rows, columns), without the design's trim


class _Piece(NamedTuple):
    """A tile with enough of the page around it for any crop that is centred in it."""

    pixels: np.ndarray
    targets: np.ndarray
    scaling: np.ndarray
    centres: np.ndarray  # some of the tile's labelled pixels, as (column, row) in this piece
    weight: float


class Crops:
    """Each is centred on a labelled pixel. Of a set that is past the memory budget, some tiles are kept."""

    def __init__(self, dataset: Dataset, task: Task, feed: Feed, design: Design, side: int) -> None:
        self.task, self.feed, self.design, self.side = task, feed, design, rounded_up(side, design.stride)
        self.unlabelled = UNLABELLED if task.target.values else np.nan
        self._seed, self._margin = dataset.reading.seed, self.side + 2 * design.trim
        pixel_bytes = max(task.input.pixel_bytes, 1) + (1 if task.target.values else 4)
        needed = 2 * pixel_bytes * sum(np.prod(facts.input.shape, dtype=float) for facts in dataset.facts)
        share = 0.3 * dataset.reading.memory * 2**20 / needed
        for kept in (share, 1):  # few labels may all lie in the tiles that were left out
            pages = dataset.map(task, lambda page, kept=kept: self._pieces_of(page, kept), "Cropping")  # type: ignore[misc]
            self._pieces = [piece for pieces in pages for piece in pieces]
            if self._pieces:
                break
        else:
            raise WoptError(f"{dataset.name}: no labelled pixel lies inside the masks. White is inside.")
        weights = np.array([piece.weight for piece in self._pieces])
        self._chances = weights / weights.sum()

    def batch(self, count: int, seed: list[int], augment: Collection[str] = ()) -> Batch:
        """One seed gives the same places, however they are augmented."""
        places, changes = (np.random.default_rng([self._seed, *seed, use]) for use in (0, 1))
        pieces = [self._pieces[index] for index in places.choice(len(self._pieces), count, p=self._chances)]
        crops = [self._crop(piece, places.choice(piece.centres), changes, augment) for piece in pieces]
        images, targets = map(np.stack, zip(*crops, strict=True))
        if "wear" in augment and not self.feed.is_binary:
            images = np.stack(
                [worn(*pair, changes) for pair in zip(images, np.roll(images, 1, 0), strict=True)]
            )
        return Batch(images, targets)

    def _pieces_of(self, labelled: LabelledPage, share: float) -> list[_Piece]:
        page, random = labelled.page, np.random.default_rng([self._seed, *labelled.number])
        # Large pages count for more than small ones, but not in proportion: their pixels are much alike.
        pieces, weight = [], max(labelled.wanted.count(), 1) ** -0.5
        for box in page.boxes():
            if random.random() >= share or not len(tile := Tile(page, box, 0, labelled.wanted)):
                continue
            some = tile.at(np.sort(random.choice(tile.positions, _CENTRES)))
            around = box.grown(rounded_up(self._margin, 8), page.shape)
            centres = np.column_stack(some.coordinates()[::-1]) - (around.left, around.top)
            pixels, targets = part_of(page.pixels, around).copy(), self._targets(labelled, around)
            pieces.append(_Piece(pixels, targets, self.feed.scaling(page), centres, weight * len(tile)))
        return pieces

    def _targets(self, labelled: LabelledPage, box: Box) -> np.ndarray:
        tile, target = Tile(labelled.page, box, 0, labelled.wanted), self.task.target
        values = labelled.targets(tile)
        if isinstance(target, Shades):
            values = values.astype(np.float32) / np.float32(target.peak)
        targets = np.full(tile.shape, self.unlabelled, values.dtype)
        targets.ravel()[tile.positions] = values
        return np.ascontiguousarray(targets[:, : box.width])

    def _crop(
        self, piece: _Piece, centre: np.ndarray, random: np.random.Generator, augment: Collection[str]
    ) -> tuple[np.ndarray, np.ndarray]:
        side, trim, size = self.side, self.design.trim, np.array(piece.targets.shape[::-1])
        ends = -(side // _OVERHANG), size - side + side // _OVERHANG
        middle = np.clip(centre - side // 2, np.minimum(*ends), np.maximum(*ends)) + (side - 1) / 2
        matrix = random_matrix(random, augment)

        def cut(picture: np.ndarray, side: int, smooth: bool, beyond: float | None) -> np.ndarray:
            affine = np.column_stack([matrix, middle - matrix.sum(axis=1) * (side - 1) / 2])
            flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_LINEAR if smooth else cv2.INTER_NEAREST)
            border = cv2.BORDER_REFLECT_101 if beyond is None else cv2.BORDER_CONSTANT
            return cv2.warpAffine(picture, affine, (side, side), None, flags, border, (beyond or 0,) * 3)

        is_binary, whole = self.feed.is_binary, side + 2 * trim
        pixels = cut(piece.pixels, whole, not is_binary, 0 if is_binary else None)
        image = self.feed.numbers(pixels, piece.scaling)
        if "tones" in augment and not is_binary:
            image = retoned(image, random)
        if self.design.skips_outside:
            image[cut(np.ones(piece.targets.shape, np.uint8), whole, False, 0) == 0] = np.nan
        return image, cut(piece.targets, side, False, self.unlabelled)
