"""Seeded pages of a task that no default was chosen on: keep the rings of a drawing, and erase its lines."""

import sys
from pathlib import Path

import cv2
import numpy as np

import wopt
from wopt.data.image_writing import write_image


def drawing(side, seed):
    """The ink, and the rings alone."""
    random, (lines, rings) = np.random.default_rng(seed), np.zeros((2, side, side), np.uint8)
    for start in random.integers(side, size=(side * side // 2500, 2)):
        cv2.line(lines, start, start + random.integers(-40, 40, 2), 255, int(random.integers(1, 4)))
        cv2.circle(rings, random.integers(side, size=2), int(random.integers(3, 9)), 255, 2)
    return lines | rings, rings


def photographed(ink, seed):
    random = np.random.default_rng(seed)
    light = cv2.resize(random.uniform(150, 220, (4, 4)), ink.shape, interpolation=cv2.INTER_CUBIC)
    shades = light - 0.35 * cv2.GaussianBlur(ink, (0, 0), 0.8) + random.normal(0, 6, ink.shape)
    return shades.clip(0, 255).astype(np.uint8)


def write_sets(folder, kind, side, pages):
    """training.set and test.set, each of so many "binary" or "grey" pages."""
    examples = []
    for seed in range(2 * pages):
        ink, rings = drawing(side, seed)
        page, ideal = Path(folder, f"page-{seed}.png"), Path(folder, f"ideal-{seed}.png")
        write_image(page, [ink if kind == "binary" else photographed(ink, seed)])
        write_image(ideal, [rings])
        examples.append((page, ideal, page if kind == "binary" else None))
    wopt.Imageset(examples[:pages]).write(Path(folder, "training.set"))
    wopt.Imageset(examples[pages:]).write(Path(folder, "test.set"))


if __name__ == "__main__":  # a process's peak memory starts from its parent's, so benchmarks call this
    write_sets(*sys.argv[1:3], *map(int, sys.argv[3:]))
    print("{}")
