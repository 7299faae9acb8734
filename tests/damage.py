"""Damage model files at random, then load and apply them. Only a WoptError may come of it.

    python tests/damage.py SEED ROUNDS MODEL...

It runs as a process of its own, so that a crash or a hang shows. The last line printed names the case.
"""

import faulthandler
import io
import json
import logging
import sys
import tempfile
import warnings
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np
import pages

import wopt

ODD_VALUES = [None, True, 0, 1, -1, 2, 7, 255, 256, 10**4, 2**31, 2**63, 10**30, 0.5, -1e300, float("nan")]
ODD_VALUES += ["", "x", "3x3", "grey", "colour", "binary", "float32", "uint16", "tree", [], [0], [[1]], {}]


def estimators():
    """One of each family that is saved through skops."""
    from sklearn import (
        calibration,
        ensemble,
        naive_bayes,
        neighbors,
        neural_network,
        pipeline,
        preprocessing,
        svm,
    )

    forest = ensemble.RandomForestClassifier(2, random_state=0)
    return {
        "svm": svm.SVC(),
        "neighbours": neighbors.KNeighborsClassifier(),
        "network": neural_network.MLPClassifier((3,), max_iter=5, random_state=0),
        "boosting": ensemble.GradientBoostingClassifier(n_estimators=2, random_state=0),
        "histograms": ensemble.HistGradientBoostingClassifier(max_iter=2, min_samples_leaf=2),
        "bagging": ensemble.BaggingClassifier(n_estimators=2, max_features=0.5, random_state=0),
        "pipeline": pipeline.make_pipeline(preprocessing.StandardScaler(), forest),
        "vote": ensemble.VotingClassifier(
            [("a", ensemble.AdaBoostClassifier(n_estimators=2, random_state=0))]
        ),
        "calibrated": calibration.CalibratedClassifierCV(naive_bayes.GaussianNB(), cv=2),
    }


def pick(random, items):
    return items[random.integers(len(items))]


def places(node):
    """Every (container, key) in a tree of lists and dicts."""
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


def change_a_value(tree, random, odd_values=ODD_VALUES):
    every = list(places(tree))
    (node, key), (other, other_key) = pick(random, every), pick(random, every)
    way = random.integers(8)
    if way == 0:
        del node[key]
    elif way == 1:
        node[key] = json.loads(json.dumps(other[other_key]))
    elif way < 5 and type(node[key]) is int:
        node[key] += pick(random, [-1, 1, 8, 64])
    else:
        node[key] = pick(random, odd_values)


def changed_array(array, random):
    if array.dtype.names:
        name = pick(random, array.dtype.names)
        array[name] = one_changed(array[name].copy(), random)
        return array
    array = np.atleast_1d(array)
    if array.size and random.integers(2):
        return one_changed(array, random)
    dtype = pick(random, ["u1", "i4", "i8", "u8", "f4", "f8", "?", ">i4"])
    shapes = [array[:-1], array[:0], array[..., :-1], array[::-1], array.T, array.ravel(), array[None]]
    shapes += [np.concatenate([array, array], axis) for axis in (0, -1)]
    return pick(random, [*shapes, array * 0, array.astype(dtype), np.asfortranarray(array)])


def one_changed(array, random):
    number = pick(random, [0, 1, -1, -2, 9, 64, 255, len(array), 2**15, 2**31 - 1, -(2**31), 3e38, np.nan])
    array.flat[random.integers(array.size)] = np.array(number).astype(array.dtype)
    return array


def damaged(content, random):
    """Mostly with sound checksums, or the zip reader would be all that is tested."""
    if random.integers(10) == 0:
        at = random.integers(len(content))
        return content[:at] + pick(random, [b"", random.bytes(2) + content[at + 2 :], content[at + 1 :]])
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    arrays = [name for name in entries if name.endswith(".npy")]
    nested = [name for name in arrays if b"schema.json" in entries[name]]
    if nested or random.integers(2):
        name = pick(random, nested or arrays)
        array = np.load(io.BytesIO(entries[name]))
        array = (
            np.frombuffer(damaged(array.tobytes(), random), np.uint8)
            if nested
            else changed_array(array, random)
        )
        np.save(file := io.BytesIO(), array)
        entries[name] = file.getvalue()
    else:
        (name,) = (name for name in entries if name.endswith(".json"))
        change_a_value(tree := json.loads(entries[name]), random)
        entries[name] = json.dumps(tree)
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, entry in entries.items():
            archive.writestr(name, entry)
    return file.getvalue()


def use(path):
    operator, ink = wopt.load(path), pages.strokes(0, (11, 13))
    page = pages.white(ink) if operator.task.input.kind == "binary" else pages.scan(ink)
    operator.apply(page)
    if operator.task.target.values:
        operator.probabilities(page)
    operator.measure([(page, pages.white(ink))]).as_dict()


def main(seed, rounds, *models):
    logging.disable()
    warnings.simplefilter("ignore")
    faulthandler.enable()
    outcomes = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for model in map(Path, models):
            for number in range(int(seed), int(seed) + int(rounds)):
                print(model.name, number, flush=True)  # noqa: T201
                faulthandler.dump_traceback_later(60, exit=True)
                path = Path(folder, "damaged.wopt")
                path.write_bytes(damaged(model.read_bytes(), np.random.default_rng(number)))
                try:
                    use(path)
                    outcomes["used"] += 1
                except wopt.WoptError:
                    outcomes["refused"] += 1
    print(json.dumps(outcomes))  # noqa: T201


if __name__ == "__main__":
    main(*sys.argv[1:])
