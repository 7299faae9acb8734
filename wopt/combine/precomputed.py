"""NILC on candidates' outputs that are already computed."""

import numpy as np
from numpy.typing import ArrayLike

from wopt.base.errors import WoptError, whole_number
from wopt.combine.selection import Lambdas, Progress, select
from wopt.combine.vote import WeightedVote
from wopt.combine.vote_table import VoteTable
from wopt.data.meaning.targets import check_class_count


def nilc_precomputed(
    Z: ArrayLike, y: ArrayLike, lamb: Lambdas = 4.2, max_age: int = 10
) -> tuple[list[int], WeightedVote, Progress]:
    """Choose among the columns of Z, which `CombinationPattern(*candidates).extract_dataset(set2)` gives.

    `WOperator(domain, classifier, CombinationPattern(*chosen))` is then ready to use.
    """
    positive_is_higher = getattr(y, "positive_is_higher", None)
    outputs, ideal = np.asarray(Z), np.asarray(y).ravel()
    if outputs.ndim != 2 or len(outputs) != len(ideal) or not outputs.size:
        raise WoptError(
            f"Expected Z of (pixels, candidates) and y of (pixels,), found {outputs.shape} and {ideal.shape}."
        )
    if any(
        a.dtype.kind not in "biuf" or (a.dtype.kind == "f" and not np.isfinite(a).all())
        for a in (outputs, ideal)
    ):
        raise WoptError("Expected finite numbers in Z and y.")
    values = np.unique(ideal)
    check_class_count(len(values), "y")
    if len(values) < 2:
        raise WoptError("Expected at least two classes in y, found one.")
    if len(values) == 2:
        if positive_is_higher is None:
            positive_is_higher = 2 * np.count_nonzero(ideal == values[1]) <= len(ideal)
        low, high = _coding(outputs, values)
        low, high, values = (low, high, values) if positive_is_higher else (high, low, values[::-1])
        targets = (ideal == values[1]).view(np.uint8)
        candidates = (_support(column, low, high)[None] for column in outputs.T)
    else:
        targets = values.searchsorted(ideal).astype(np.uint8)
        candidates = (_class_indices(column, values)[None] for column in outputs.T)
        if _holds_probabilities(outputs, len(values)):
            starts = range(0, outputs.shape[1], len(values))
            candidates = (outputs[:, at : at + len(values)].T.astype(np.uint8, "C") for at in starts)
    table = VoteTable.of(targets, len(values))
    indices, vote, progress = select(table, candidates, lamb, whole_number("max_age", max_age))
    assert vote
    vote.values = tuple(map(float, values))
    return indices, vote, progress


def _coding(outputs: np.ndarray, values: np.ndarray) -> tuple[float, float]:
    """What Z holds for a sure vote for the lower class, and for the higher."""
    lowest, highest = float(outputs.min()), float(outputs.max())
    if (lowest, highest) == tuple(values) or (lowest == highest and lowest in values):
        return float(values[0]), float(values[1])
    if lowest < 0 or highest > 255:
        raise WoptError(
            f"Expected Z in the values of y, or from 0 to 1 or 255, found {lowest:g} to {highest:g}."
        )
    return 0, 1 if highest <= 1 else 255


def _support(column: np.ndarray, against: float, in_favour: float) -> np.ndarray:
    if column.dtype == np.uint8 and (against, in_favour) == (0, 255):
        return np.ascontiguousarray(column)
    return np.round((column.astype(float) - against) * (255 / (in_favour - against))).astype(np.uint8)


def _holds_probabilities(outputs: np.ndarray, classes: int) -> bool:
    """A candidate then has a column for each class, and these add up to 255."""
    probe, width = outputs[:: len(outputs) // 1000 + 1], outputs.shape[1]
    for planes in (planes for planes in range(classes, width + 1) if width % planes == 0):
        if (np.abs(probe.reshape(len(probe), -1, planes).sum(axis=2, dtype=float) - 255) <= planes / 2).all():
            if planes > classes:
                raise WoptError(f"Z has probabilities of {planes} classes, but y has {classes}. Use nilc().")
            return True
    return False


def _class_indices(column: np.ndarray, values: np.ndarray) -> np.ndarray:
    """A vote for a class that `y` lacks supports none."""
    indices = np.minimum(values.searchsorted(column), len(values) - 1)
    return np.where(values[indices] == column, indices, len(values)).astype(np.uint8)
