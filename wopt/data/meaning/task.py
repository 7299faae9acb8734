"""Everything a model knows about its images. Operators of one task can be combined."""

from collections.abc import Sequence

import msgspec
import numpy as np

from wopt.base.component import require
from wopt.base.errors import WoptError
from wopt.data.bitmap import Bitmap
from wopt.data.meaning.inputs import InputKind
from wopt.data.meaning.masks import Mask, inside_of
from wopt.data.meaning.reading import Reading
from wopt.data.meaning.targets import Classes, Shades
from wopt.data.meaning.two_tone import Picture
from wopt.data.meaning.values import COLOUR
from wopt.data.tiles import Page


class Task(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    input: InputKind
    target: Classes | Shades
    outside: float  # what a result holds outside the mask
    ink_only: bool = False  # the model has seen nothing but ink

    @property
    def has_colours(self) -> bool:
        return max((*self.target.values, self.outside)) >= COLOUR

    def checked(self) -> "Task":
        """For a task that comes from a file."""
        values = np.array([*self.target.values, self.outside, *self.target.palette])
        limits = np.finfo("float32") if self.target.depth == "float32" else np.iinfo(self.target.depth)
        is_colour = (values >= COLOUR) & (values < COLOUR + 2**24)
        require((is_colour | ((values >= limits.min) & (values <= limits.max))).all(), "class values")
        require(len(set(self.target.values)) == len(self.target.values), "classes")
        require(self.target.values or not self.has_colours, "outside value")
        require(self.input.kind != "binary" or self.input.ink, "ink")
        return self

    def page(self, picture: Picture, mask: Mask, name: str, reading: Reading) -> tuple[Page, Bitmap]:
        """The page that operators work on, and the mask as the user means it."""
        pixels = self.input.prepare(picture, name, reading)
        masked = inside_of(mask, pixels, name)
        if self.ink_only and isinstance(pixels, Bitmap) and masked is not pixels:
            return Page(pixels, masked & pixels), masked
        return Page(pixels, masked), masked

    def including(self, values: np.ndarray | tuple[float, ...]) -> "Task":
        """The same task, knowing these classes too."""
        if isinstance(self.target, Shades):
            return self
        return msgspec.structs.replace(self, target=self.target.including(values))


def common_task(tasks: Sequence[Task]) -> Task:
    """The task of a combination of operators."""
    task = tasks[0]
    for other in tasks[1:]:
        if other == task:
            continue
        if not task.input.agrees_with(other.input) or type(task.target) is not type(other.target):
            raise WoptError(
                f"These operators cannot be combined: one maps {task.input} to {task.target}, and another "
                f"{other.input} to {other.target}. Train them on the same kind of images."
            )
        task = task.including(other.target.values)
        if other.ink_only and not task.ink_only:
            task = msgspec.structs.replace(task, ink_only=True, outside=other.outside)
    return task
