"""Small synthetic pages, and the ways that tests train and run on them."""

import io
import shlex
from pathlib import Path

import cv2
import numpy as np
from click.testing import CliRunner
from PIL import Image

import wopt
from wopt.cli.main import wopt as commands

SHAPE = 64, 80


def strokes(seed, shape=SHAPE):
    """The ink of a page of short lines, as bools. About a sixth is ink."""
    random, ink = np.random.default_rng(seed), np.zeros(shape, bool)
    for _ in range(ink.size // 45 + 1):
        row, column = random.integers(shape)
        height, width = random.permutation([random.integers(1, 3), random.integers(3, 9)])
        ink[row : row + height, column : column + width] = True
    return ink


def horizontal(ink):
    """The ink that has ink to its left and right. A 3x3 window learns this exactly."""
    padded = np.pad(ink, ((0, 0), (1, 1)))
    return ink & padded[:, :-2] & padded[:, 2:]


def white(ink):
    return ink * np.uint8(255)


def black(ink):
    return white(~ink)


def binary_set(count=4, paint=white, masked=False):
    """Examples of `horizontal`. With `masked`, the mask is the input."""
    pairs = [(paint(ink), paint(horizontal(ink))) for ink in map(strokes, range(count))]
    return [(page, ideal, page if masked else None) for page, ideal in pairs]


def noisy(pixels, seed, sigma=6):
    noise = np.random.default_rng(seed).normal(0, sigma, pixels.shape)
    return np.clip(np.round(pixels + noise), 0, 255).astype(np.uint8)


def scan(ink, seed=0):
    """Dark ink on grey paper. A threshold of 125 gives the ink back."""
    return noisy(np.where(ink, 60, 190), seed)


def grey_set(count=4):
    return [(scan(strokes(seed), seed), white(strokes(seed))) for seed in range(count)]


def regions(seed, classes, shape=SHAPE, side=8):
    """Squares of class indices, with every class that there is room for."""
    rows, columns = (-(-length // side) for length in shape)
    labels = np.random.default_rng(seed).permutation(rows * columns).reshape(rows, columns) % classes
    return labels.repeat(side, 0).repeat(side, 1)[: shape[0], : shape[1]].astype(np.uint8)


def photograph(seed, shape=SHAPE):
    smooth = cv2.GaussianBlur(np.random.default_rng(seed).random(shape), (0, 0), 4)
    return cv2.normalize(smooth, None, 10, 245, cv2.NORM_MINMAX, cv2.CV_8U)


def through_jpeg(pixels, quality=75):
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=quality)
    return np.asarray(Image.open(file))


def tree(examples, window="3x3", **reading):
    return wopt.WOperator(window, wopt.Tree()).train(examples, **reading)


def two_level(examples, **reading):
    members = [tree(examples[:2], window, **reading) for window in ("3x3", "1x3")]
    return wopt.WOperator("3x3", wopt.Tree(), wopt.CombinationPattern(*members)).train(
        examples[2:], **reading
    )


def nilc(examples, **reading):
    candidates = wopt.RandomOperators(8, include_center=True)
    return wopt.nilc(examples[:2], examples[2:], candidates, "3x3", 0.5, 4, 4, **reading)[0]


METHODS = [tree, two_level, nilc]


def save(path, pixels, **options):
    """A list of pages becomes a stack."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    first, *rest = map(Image.fromarray, pixels if isinstance(pixels, list) else [pixels])
    first.save(path, **options, **({"save_all": True, "append_images": rest} if rest else {}))
    return str(path)


def save_set(path, examples):
    """Write the examples as PNG files, in folders beside the set file."""
    folder = Path(path).with_suffix("")
    wopt.Imageset(
        [
            save(folder / role / f"{number}.png", pixels)
            for role, pixels in zip(("inputs", "ideals", "masks"), example, strict=False)
            if pixels is not None
        ]
        for number, example in enumerate(examples)
    ).write(path)
    return str(path)


def run(line, status=0):
    """Run `wopt LINE` in this process. A traceback fails the test."""
    result = CliRunner().invoke(commands, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result
