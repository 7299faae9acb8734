"""Small seeded tasks of each kind, on disk, with an operator that gets some of each wrong."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from pages import regions, save

import wopt

COLOURS = np.array([[0, 0, 0], [200, 30, 30], [30, 160, 60]], np.uint8)
KINDS = ["ink", "two", "twelve", "colours", "shades"]


class Scene(NamedTuple):
    operator: wopt.Operator
    test: wopt.Imageset
    folder: Path


def example(kind, rng):
    """(input, ideal, mask)"""
    if kind == "ink":
        ink = rng.random((40, 48)) < 0.3
        kept = ink & (np.roll(ink, 1, 1) ^ (rng.random(ink.shape) < 0.1))
        return ink * np.uint8(255), kept * np.uint8(255), ink * np.uint8(255)
    classes = {"two": 4, "twelve": 12, "colours": 3, "shades": 30}[kind]
    labels = regions(rng, classes, (40, 48))
    clean = labels * np.uint8(240 // classes)
    if kind == "shades":
        clean += rng.integers(0, 8, labels.shape, np.uint8)
    noisy = (clean + rng.normal(10, 6 + 100 / classes, labels.shape)).clip(0, 255).astype(np.uint8)
    ideal = {"two": (labels == 3) * np.uint8(255), "twelve": labels, "colours": COLOURS[labels % 3]}
    return noisy, ideal.get(kind, clean), (rng.random(labels.shape) < 0.9) * np.uint8(255)


def saved(folder, examples, names=None):
    """An Imageset of files, also written as `folder`/test.set."""
    groups = []
    for number, pictures in enumerate(examples):
        name = names[number] if names else f"page{number}"
        groups.append([folder / role / f"{name}.png" for role in ("in", "ideal", "mask")[: len(pictures)]])
        for path, pixels in zip(groups[-1], pictures, strict=True):
            save(path, pixels)
    wopt.Imageset(groups).write(folder / "test.set")
    return wopt.Imageset.read(folder / "test.set")


def scene(kind, folder, pages=3):
    rng = np.random.default_rng(0)
    operator = wopt.WOperator("3x5", wopt.Tree(max_depth=5)).train([example(kind, rng) for _ in range(2)])
    operator.save(folder / "model.wopt")
    return Scene(operator, saved(folder, [example(kind, rng) for _ in range(pages)]), folder)


def scored_pixels(test, produce):
    """The ideals, and what `produce(input, mask)` gives, inside the masks."""
    masks = [wopt.read_image(example.mask) > 0 for example in test]
    ideals = [wopt.read_image(example.ideal)[mask] for example, mask in zip(test, masks, strict=True)]
    given = [produce(example.input, example.mask)[mask] for example, mask in zip(test, masks, strict=True)]
    return np.concatenate(ideals), np.concatenate(given)
