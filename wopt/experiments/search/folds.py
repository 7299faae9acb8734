"""Cross-validation by image: which examples each fold trains on, and which it holds out."""

from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wopt.base.errors import WoptError
from wopt.data.sets.imageset import Imageset
from wopt.data.sets.splitting import group_numbers
from wopt.experiments.config import CrossValidation

_USUAL_FOLDS = 5


class Fold(NamedTuple):
    first: Imageset
    second: Imageset | None
    held: Imageset


def make_folds(first: Imageset, second: Imageset | None, settings: CrossValidation, seed: int) -> list[Fold]:
    """Examples with one input, as with two observers' labels, stay together. So do named groups."""
    whole = first if second is None else first + second
    if settings.group is None:
        names = [str(Path(str(example.input)).resolve()) for example in whole]
        groups = np.unique(names, return_inverse=True)[1]
    else:
        groups = np.array(group_numbers(whole, settings.group))
    sizes = np.bincount(groups)
    count = settings.folds or max(2, min(_USUAL_FOLDS, len(sizes)))
    if len(sizes) < count:
        units = f"groups, but '{settings.group}' finds" if settings.group else "different images, found"
        raise WoptError(
            f"{first.name}: cross-validation in {count} folds needs {count} {units} {len(sizes)}."
        )
    fold_of_group, filled = np.zeros(len(sizes), int), np.zeros(count, int)
    for group in sorted(np.random.default_rng(seed).permutation(len(sizes)), key=lambda g: -sizes[g]):
        fold_of_group[group] = emptiest = filled.argmin()
        filled[emptiest] += sizes[group]
    in_first = np.arange(len(whole)) < len(first)

    def fold(is_held: np.ndarray) -> Fold:
        parts = [~is_held & in_first, ~is_held & ~in_first, is_held]
        one, two, held = (Imageset(compress(whole, part), name=first.name) for part in parts)
        return Fold(one or two, two if one and two else None, held)

    return [fold(fold_of_group[groups] == number) for number in range(count)]
