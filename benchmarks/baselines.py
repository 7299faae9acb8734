"""What one would write without wopt. Runs one baseline on a data folder, and prints its figures as JSON.

Times include reading the images, and leave out imports.
"""

import argparse
import json
import warnings
from pathlib import Path

import numpy as np
from PIL import Image
from skimage.feature import multiscale_basic_features
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.tree import DecisionTreeClassifier
from timing import timed

from wopt import Imageset


def pages(set_path):
    """Each example's input, grey ideal and boolean mask."""
    for source, ideal, mask in Imageset.read(set_path):
        picture, labels = Image.open(source), np.array(Image.open(ideal).convert("L"))
        inside = (
            np.ones(labels.shape, bool) if mask is None else np.array(Image.open(mask).convert("L")) >= 128
        )
        yield np.array(picture if picture.mode == "RGB" else picture.convert("L")), labels, inside


def window_pixels(image, inside, shape):
    padded = np.pad(image, [(side // 2, side // 2) for side in shape])
    patches = np.lib.stride_tricks.sliding_window_view(padded, shape)[inside]
    return patches.reshape(len(patches), -1)


def window_table(set_path, shape=(9, 7)):
    parts = [
        (window_pixels(image, inside, shape), labels[inside]) for image, labels, inside in pages(set_path)
    ]
    return tuple(np.concatenate(part) for part in zip(*parts, strict=True))


def filter_bank(image, inside):
    colour = image if image.ndim == 3 else np.repeat(image[..., None], 3, axis=2)
    return multiscale_basic_features(colour, sigma_min=0.5, sigma_max=16, channel_axis=2)[inside]


def lasso(C):
    return LogisticRegression(C=C, l1_ratio=1, solver="liblinear", random_state=0)


def nilc(sets, seed, lamb=4.2, max_iter=50, max_age=10):
    """The published procedure and settings, for ideals of 0 and 255."""
    (first_x, first_y), (second_x, second_y) = window_table(sets("level1")), window_table(sets("level2"))
    random, truth = np.random.RandomState(seed), second_y == 255
    members, votes, misfit = [], np.zeros((len(truth), 0)), None
    lowest, chosen, chosen_at = np.inf, None, -1
    for iteration in range(max_iter):
        points = np.sort(random.permutation(first_x.shape[1])[:40])
        tree = DecisionTreeClassifier(random_state=0).fit(first_x[:, points], first_y)
        vote = tree.predict(second_x[:, points]).astype(float)
        if misfit is None or abs(np.mean(vote * misfit)) > lamb:
            members, votes = [*members, (points, tree)], np.column_stack([votes, vote])
            sparse = lasso(1 / (lamb * len(truth))).fit(votes, truth)
            misfit, used = truth - sparse.predict_proba(votes)[:, 1], np.flatnonzero(sparse.coef_[0])
            members, votes = [members[index] for index in used], votes[:, used]
            if members and (error := np.mean(lasso(1).fit(votes, truth).predict(votes) != truth)) < lowest:
                lowest, chosen, chosen_at = error, (members, votes), iteration
        if iteration - chosen_at >= max_age:
            break
    members, votes = chosen
    top = LogisticRegressionCV(Cs=10, l1_ratios=[1], solver="liblinear", scoring="accuracy").fit(votes, truth)

    def predict(image, inside):
        table = window_pixels(image, inside, (9, 7))
        return 255 * top.predict(np.array([tree.predict(table[:, points]) for points, tree in members]).T)

    return predict


def fit_on_pixels(classifier, features, set_path, pixels, seed):
    random, share = np.random.default_rng(seed), pixels / len(Imageset.read(set_path))
    tables, truths = [], []
    for image, labels, inside in pages(set_path):
        drawn = inside & (random.random(inside.shape) < share / np.count_nonzero(inside))
        tables.append(features(image, drawn))
        truths.append(labels[drawn])
    classes, indices = np.unique(np.concatenate(truths), return_inverse=True)
    classifier.fit(np.concatenate(tables), indices)
    return lambda image, inside: classes[classifier.predict(features(image, inside))]


def xgboost(sets, seed):
    """300 trees on a 15x15 window of a binary image, or on the filter bank of any other."""
    from xgboost import XGBClassifier

    is_binary = len(np.unique(next(pages(sets("training")))[0])) <= 2
    features = (lambda image, inside: window_pixels(image, inside, (15, 15))) if is_binary else filter_bank
    booster = XGBClassifier(n_estimators=300, max_depth=7, learning_rate=0.15, colsample_bynode=0.3)
    return fit_on_pixels(booster, features, sets("training"), 500_000, seed)


def forest(sets, seed):
    """A random forest on a filter bank, as interactive pixel classifiers use."""
    trees = RandomForestClassifier(n_estimators=50, min_samples_leaf=3, n_jobs=-1, random_state=seed)
    return fit_on_pixels(trees, filter_bank, sets("training"), 100_000, seed)


def score(predict, set_path, positive):
    wrong, total, f1 = 0, 0, []
    for image, labels, inside in pages(set_path):
        result, ideal = predict(image, inside), labels[inside]
        wrong, total = wrong + np.count_nonzero(result != ideal), total + len(ideal)
        found, wanted = result == positive, ideal == positive
        if found.any() or wanted.any():
            f1.append(2 * np.count_nonzero(found & wanted) / (found.sum() + wanted.sum()))
    return {"error": wrong / total, "mean_f1": float(np.mean(f1)) if f1 else None}


def main():
    methods = {method.__name__: method for method in (nilc, xgboost, forest)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("method", choices=methods)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--prefix", default="", help="of the sets' names")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--positive", type=int, default=255, help="the grey level for F1")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    if options.method == "xgboost":
        __import__("xgboost")

    def sets(name):
        return options.folder / f"{options.prefix}{name}.set"

    train_seconds, predict = timed(lambda: methods[options.method](sets, options.seed))
    test_seconds, figures = timed(lambda: score(predict, sets("test"), options.positive))
    print(json.dumps(figures | {"train_seconds": train_seconds, "test_seconds": test_seconds}))


if __name__ == "__main__":
    main()
