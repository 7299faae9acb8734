"""Make the synthetic pages and Imagesets in this folder: python jung-images/make_pages.py [FOLDER]"""

import sys
from collections.abc import Iterator
from pathlib import Path

import cv2
import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from wopt.data.image_writing import write_image
from wopt.data.sets.imageset import Imageset

SEED = 0
HEIGHT, WIDTH, MARGIN, LEADING, TYPE_SIZE = 312, 376, 14, 13.5, 14  # in pixels of the scan
FINE = 5  # pages are typeset this many times larger than they are scanned
FONT = Path(matplotlib.get_data_path()) / "fonts/ttf/STIXGeneral.ttf"
SETS = {"level1": range(6), "level2": range(6, 10), "training": range(10), "test": range(10, 20)}

# A sentence takes one phrase from each part.
GRAMMAR = [
    part.split("|")
    for part in (
        "At dawn,|Every season,|By most accounts,|Since the flood of 1874,|On quiet evenings,|In August,"
        "|Without a word,|Once a year,|Long before the railway came,|For reasons of its own,|Even so,",
        "the harbour master|a visiting surveyor|the keeper of the east light|our youngest apprentice"
        "|the baker's sister|an anxious passenger|the parish council|a dealer in glass|the old ferryman",
        "measures|questions|describes|quietly repairs|recognizes|has mislaid|examined|will never sell"
        "|sketches|argued about|makes a list of|paid dearly for|crosses out|gave away",
        "the charts of the estuary|six brass lanterns|a dozen crates of oranges|the names of lost vessels"
        "|every stone in the sea wall|a most curious engine|the tide tables|some letters from the coast",
        "and says nothing more.|as the custom requires.|before the geese go south.|with great care."
        "|(so the story goes).|although nobody asked.|while the fog is rising.|for a modest fee.",
    )
]


def prose(rng: np.random.Generator) -> Iterator[str]:
    while True:
        for phrases in GRAMMAR:
            yield from rng.choice(phrases).split()


def justified_lines(words: Iterator[str], font: ImageFont.FreeTypeFont) -> Iterator[list[tuple[float, str]]]:
    """Each line's letters, with their distances from the left margin."""
    measure, line = FINE * (WIDTH - 2 * MARGIN), ""
    for word in words:
        if sum(map(font.getlength, line + word)) > measure:
            line = line.strip()
            widths = np.array([font.getlength(letter) for letter in line])
            spaces = np.array([letter == " " for letter in line])
            widths += spaces * (measure - widths.sum()) / spaces.sum()
            yield list(zip(widths.cumsum() - widths, line, strict=True))
            line = ""
        line += word + " "


def typeset(rng: np.random.Generator) -> list[np.ndarray]:
    """The ink of every letter s, and the ink of the rest."""
    font = ImageFont.truetype(FONT, FINE * TYPE_SIZE, layout_engine=ImageFont.Layout.BASIC)
    esses, rest = (Image.new("L", (FINE * WIDTH, FINE * HEIGHT)) for _ in range(2))
    lines = justified_lines(prose(rng), font)
    for top in np.arange(MARGIN, HEIGHT - MARGIN - LEADING, LEADING):
        for left, letter in next(lines):
            place = np.array([FINE * MARGIN + left, FINE * top]) + rng.normal(0, 0.1 * FINE, 2)
            inking = int(rng.uniform(185, 255))
            ImageDraw.Draw(esses if letter == "s" else rest).text(tuple(place.round()), letter, inking, font)
    return [np.asarray(layer, np.float32) / 255 for layer in (esses, rest)]


def scan(layers: list[np.ndarray], rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Skew, blur and threshold a page under uneven light, grain and dust. Gives (input, ideal)."""
    skew = cv2.getRotationMatrix2D((FINE * WIDTH / 2, FINE * HEIGHT / 2), rng.uniform(-0.7, 0.7), 1)
    esses, rest = (
        cv2.GaussianBlur(cv2.warpAffine(layer, skew, layer.shape[::-1]), (0, 0), 0.45 * FINE)[::FINE, ::FINE]
        for layer in layers
    )
    light = cv2.resize(rng.normal(0.28, 0.025, (4, 5)), (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
    grain, dust = rng.normal(0, 0.075, light.shape), rng.random(light.shape) < 1e-4
    ink = (esses + rest + grain > light) | dust
    return ink, ink & (esses > np.maximum(rest, 0.05))


def main(folder: Path) -> None:
    rng, examples = np.random.default_rng(SEED), []
    for number in range(1, SETS["test"].stop + 1):
        page, ideal = folder / f"page-{number:02}.png", folder / f"s-{number:02}.png"
        for path, pixels in zip((page, ideal), scan(typeset(rng), rng), strict=True):
            write_image(path, [pixels.astype(np.uint8) * 255])
        examples.append((page, ideal, page))
    for name, numbers in SETS.items():
        Imageset(examples[number] for number in numbers).write(folder / f"{name}.set")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent)
