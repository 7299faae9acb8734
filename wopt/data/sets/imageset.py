"""Imagesets: the examples that an operator is trained or tested on."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, overload

import numpy as np

from wopt.base.errors import WoptError
from wopt.base.files import PathLike
from wopt.data.sets import set_file

Source = str | np.ndarray
Examples = Iterable[Sequence[Any]]


class Example(NamedTuple):
    """An input image, the result wanted for it, and the pixels that count. Each is a path or an array."""

    input: Source
    ideal: Source
    mask: Source | None = None


class Imageset(Sequence[Example]):
    """A sequence of examples, made from `(input, ideal)` or `(input, ideal, mask)` tuples.

    No image is opened here. `name` is what messages call the set.
    """

    def __init__(self, examples: Examples = (), *, name: str = "the Imageset") -> None:
        if isinstance(examples, str | os.PathLike):
            raise WoptError(f"To read an Imageset file, call Imageset.read({os.fspath(examples)!r}).")
        if not isinstance(examples, Iterable):
            raise WoptError(
                f"Expected an Imageset or a list of (input, ideal, mask), found {type(examples).__name__}."
            )
        self.name = name
        self._examples: list[Example] = []
        for example in examples:
            self.append(example)

    @classmethod
    def read(cls, path: PathLike) -> "Imageset":
        """Read a TRIOS Imageset file. Its names are relative to it, and come out absolute."""
        return cls(set_file.read_groups(path), name=os.fspath(path))

    def write(self, path: PathLike) -> None:
        """Write a TRIOS Imageset file, with names relative to it unless they share only the root."""
        for number, example in enumerate(self, 1):
            if any(isinstance(source, np.ndarray) for source in example):
                raise WoptError(
                    f"{path}: an Imageset file holds file names, but example {number} has an array. "
                    "Save the arrays as images and list their paths."
                )
        set_file.write_groups(path, [[name for name in names if isinstance(name, str)] for names in self])

    def append(self, example: Sequence[Any]) -> None:
        if not isinstance(example, tuple | list) or len(example) not in (2, 3):
            found = f"{len(example)} items" if isinstance(example, tuple | list) else type(example).__name__
            raise self._refusal("(input, ideal) or (input, ideal, mask)", found)
        source, ideal, mask = (*example, None)[:3]
        no_mask = mask is None or (isinstance(mask, str) and not mask)
        self._examples.append(
            Example(
                self._source(source, "input"),
                self._source(ideal, "ideal"),
                None if no_mask else self._source(mask, "mask"),
            )
        )

    def __len__(self) -> int:
        return len(self._examples)

    def __iter__(self) -> Iterator[Example]:
        return iter(self._examples)

    @overload
    def __getitem__(self, index: int) -> Example: ...
    @overload
    def __getitem__(self, index: slice) -> "Imageset": ...
    def __getitem__(self, index: int | slice) -> "Example | Imageset":
        if isinstance(index, slice):
            return Imageset(self._examples[index], name=self.name)
        return self._examples[index]

    def __add__(self, other: Examples) -> "Imageset":
        return Imageset([*self, *other])

    def __radd__(self, other: Examples) -> "Imageset":
        return Imageset([*other, *self])

    def __eq__(self, other: object) -> bool:
        """Equal sets name the same files, or hold equal arrays, in the same order."""
        if not isinstance(other, Imageset):
            return NotImplemented
        return len(self) == len(other) and all(
            all(map(_same, mine, theirs)) for mine, theirs in zip(self, other, strict=True)
        )

    def __repr__(self) -> str:
        return f"<Imageset of {len(self)}: {self.name}>"

    def _source(self, value: Any, role: str) -> Source:
        if isinstance(value, np.ndarray):
            return value
        if isinstance(value, str | os.PathLike) and value:
            return os.fspath(value)
        found = repr(value) if value is None or isinstance(value, str) else type(value).__name__
        raise self._refusal(f"a path or a NumPy array as the {role}", found)

    def _refusal(self, expected: str, found: str) -> WoptError:
        return WoptError(f"Example {len(self) + 1} of {self.name}: expected {expected}, found {found}.")


def as_imageset(examples: PathLike | Examples) -> Imageset:
    """Take an Imageset, the path of an Imageset file, or a list of `(input, ideal[, mask])`."""
    if isinstance(examples, Imageset):
        return examples
    if isinstance(examples, str | os.PathLike):
        return Imageset.read(examples)
    return Imageset(examples)


def _same(first: Source | None, second: Source | None) -> bool:
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray):
        return np.array_equal(first, second)
    if isinstance(first, str) and isinstance(second, str):
        return first == second or Path(first).resolve() == Path(second).resolve()
    return first is second
