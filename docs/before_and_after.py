"""Draw the README's picture: part of a page that the model has not seen, and what the model makes of it."""

from pathlib import Path

import numpy as np
from PIL import Image

import wopt

HERE = Path(__file__).parent
PAGES = HERE.parent / "jung-images"
ROWS = 184

page = wopt.read_image(PAGES / "page-11.png")
result = wopt.train(PAGES / "training.set").apply(page)
gap = np.full((ROWS, 2), 128, np.uint8)
Image.fromarray(255 - np.hstack([page[:ROWS], gap, result[:ROWS]])).save(
    HERE / "before-and-after.png", optimize=True
)
