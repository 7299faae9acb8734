"""Splitting a test set off an Imageset, without parting the examples that belong together."""

import os
import re
from collections import Counter
from pathlib import Path

import numpy as np

from wopt.base.errors import WoptError
from wopt.data.sets.imageset import Imageset


def split_set(
    examples: Imageset, test_share: float = 0.2, group: str | None = None, seed: int = 0
) -> tuple[Imageset, Imageset]:
    """Give (training, test), neither empty. Inputs in whose names `group` finds one text stay together."""
    if not 0 < test_share < 1:
        raise WoptError(f"Expected a test share between 0 and 1, such as 0.2, found {test_share}.")
    groups = list(range(len(examples))) if group is None else group_numbers(examples, group)
    sizes = Counter(groups)
    if len(sizes) < 2:
        unit = "examples" if group is None else f"groups under {group!r}"
        raise WoptError(f"Splitting off a test set needs two or more {unit}, found {len(sizes)}.")
    order = np.random.RandomState(seed).permutation(len(sizes)).tolist()
    tested, missing = set[int](), test_share * len(examples)
    for number in order:
        if sizes[number] < 2 * missing and len(tested) < len(sizes) - 1:  # it brings the share nearer
            tested.add(number)
            missing -= sizes[number]
    tested = tested or {min(order, key=sizes.__getitem__)}
    placed = [(example, number in tested) for example, number in zip(examples, groups, strict=True)]
    return Imageset(e for e, in_test in placed if not in_test), Imageset(
        e for e, in_test in placed if in_test
    )


def group_numbers(examples: Imageset, group: str) -> list[int]:
    try:
        pattern = re.compile(group)
    except re.error as error:
        raise WoptError(f"Expected a regular expression for the groups, found {group!r}: {error}.") from None
    paths = [Path(example.input).absolute() for example in examples if isinstance(example.input, str)]
    if not paths or len(paths) < len(examples):
        raise WoptError("Groups are read from the inputs' file names, so each input must be a file.")
    folder = os.path.commonpath([path.parent for path in paths])
    numbers: dict[object, int] = {}
    found = []
    for name in (path.relative_to(folder).as_posix() for path in paths):
        if not (match := pattern.search(name)):
            raise WoptError(f"{name}: expected a name in which '{group}' finds the group, found no match.")
        found.append(numbers.setdefault(match.groups() or match[0], len(numbers)))
    return found
