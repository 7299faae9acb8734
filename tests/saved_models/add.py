"""Add the saved models that are missing, each with what it gives on a saved page.

    PYTHONPATH=tests python tests/saved_models/add.py

Files that exist are never written again: they stand for the models that users already have.
"""

from pathlib import Path

import numpy as np
import pages
from sklearn.linear_model import LogisticRegression

import wopt
from wopt.combine.context import ContextFeatures
from wopt.experiments.components import build

FOLDER = Path(__file__).parent
SMALL = 32, 40
COLOURS = np.uint8([[0, 0, 0], [200, 0, 0], [0, 160, 30]])


def example(kind, seed):
    ink = pages.strokes(seed, SMALL)
    page, kept = pages.scan(ink, seed), pages.horizontal(ink)
    return {
        "binary": (pages.black(ink), pages.black(kept), ink),
        "grey": (page, pages.white(ink)),
        "colour": (np.dstack([page, page // 2, 255 - page]), COLOURS[ink * 1 + kept]),
        "shades": (pages.noisy(clean := pages.photograph(seed, SMALL), seed), clean),
    }[kind]


def window(classifier=None, extractor="raw", size="3x3"):
    def train(examples):
        learner = build("classifier", classifier or {"kind": "tree", "max_depth": 5}, 0)
        return wopt.WOperator(size, learner, build("extractor", extractor, 0)).train(examples)

    return train


def logistic(examples):
    return wopt.WOperator("3x3", wopt.SKClassifier(LogisticRegression(max_iter=999))).train(examples)


def context(examples):
    features = ContextFeatures(window(size="1x1")(examples[:2]))
    return wopt.WOperator("3x3", wopt.Tree(5), features).train(examples[2:])


def network(**design):
    return lambda examples: wopt.Network(design, {"steps": 150, "epochs": 3, "crop": 16}).train(examples)


RECIPES = {
    "binary-tree": window(),
    "shades-tree": window(),
    "grey-forest": window({"kind": "forest", "size": 3, "max_depth": 3}),
    "binary-boost": window({"kind": "boost", "stages": 2, "trees": 4}),
    "colour-boost": window({"kind": "boost", "stages": 2, "trees": 4}),
    "shades-boost": window({"kind": "boost", "stages": 2, "trees": 4}),
    "binary-isi": window("isi"),
    "binary-logistic": logistic,
    "binary-raw-bits": window(extractor="raw-bits"),
    "binary-bit-planes": window(extractor="bit-planes"),
    "grey-planes": window(extractor={"kind": "planes", "planes": ["gaussian(sigma=1)"]}),
    "grey-nystrom": window(extractor={"kind": "nystrom", "n_components": 8}),
    "grey-relief": window(extractor={"kind": "relief", "points": 4}),
    "grey-mutual-information": window(extractor={"kind": "mutual-information", "points": 4}),
    **{
        f"grey-{name}": window(extractor=name, size="5x5")
        for name in ("aperture", "lbp", "sobel", "hog", "moments", "fourier", "concatenation")
    },
    "colour-two-level": pages.two_level,
    "colour-context": context,
    "binary-nilc": pages.nilc,
    "colour-nilc": pages.nilc,
    "colour-unet-network": network(kind="unet", maps=[4, 4], stem=1),
    "grey-encoder-decoder-network": network(kind="encoder-decoder", maps=[4]),
    "grey-patch-network": network(kind="patch", sizes=[2], maps=4, hidden=8),
    "grey-morph-network": network(kind="morph", layers=[{"kind": "opening", "size": 3}]),
}

if __name__ == "__main__":
    for name, train in RECIPES.items():
        kind = name.partition("-")[0]
        if not (page := FOLDER / f"{kind}.png").exists():
            pages.save(page, example(kind, 9)[0])
        if not (path := FOLDER / f"{name}.wopt").exists():
            operator = train([example(kind, seed) for seed in range(4)])
            operator.save(path)
            pages.save(path.with_suffix(".png"), operator.apply(page))
