"""RAW features of binary images, under TRIOS's name and in its packing."""

import numpy as np

from wopt.base.errors import WoptError
from wopt.data.meaning.task import Task
from wopt.features.raw import RAWFeatureExtractor
from wopt.features.tables import Table, pack_words


class RAWBitFeatureExtractor(RAWFeatureExtractor):
    """A classifier sees just what `RAWFeatureExtractor` gives it, which is packed too.

    `extract_dataset` gives 32-bit words, in which white pixels are set. `len()` counts the words.
    """

    def __len__(self) -> int:
        return word_count(self.width)

    @property
    def width(self) -> int:
        return len(self.offsets)

    def bind(self, task: Task) -> None:
        if task.input.kind != "binary":
            raise WoptError(
                f"RAWBitFeatureExtractor takes binary images, but these are {task.input}. "
                "Threshold them with --binarize otsu or --binarize LEVEL, or use RAWFeatureExtractor."
            )
        super().bind(task)

    def _own_values(self, table: Table, task: Task) -> np.ndarray:
        return to_words((table.matrix() > 0) == (task.input.ink == "white"))


def word_count(points: int) -> int:
    return (points + 31) // 32


def to_words(bits: np.ndarray) -> np.ndarray:
    """uint32 (rows, words), with point k in bit k % 32 of word k // 32."""
    return pack_words(bits, 4)


def from_words(words: np.ndarray) -> np.ndarray:
    """The inverse of `to_words`, with the last word's spare bits."""
    return np.unpackbits(np.ascontiguousarray(words, "<u4").view(np.uint8), axis=1, bitorder="little")
