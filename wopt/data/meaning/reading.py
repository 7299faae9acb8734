"""What a user may say about images, where the defaults would read them otherwise."""

from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from msgspec import Meta

from wopt.base.errors import WoptError, unknown

Ink = Literal["black", "white"]
Binarize = Literal["otsu"] | Annotated[float, Meta(gt=-3e38, lt=3e38)]


class Reading(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    ink: Ink | None = None
    binarize: Binarize | None = None  # pixels above this level are white
    positive: float | str | None = None
    ignore: float | str | None = None
    ideals: Literal["classes", "grey"] | None = None
    classes: tuple[float | str, ...] | None = None  # other values go to the nearest of these
    memory: Annotated[int, Meta(ge=16)] = 800  # MiB, for the pages kept and the training table
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0  # for sampling pixels

    def updated(self, **options: Any) -> "Reading":
        """With these options checked and put in. None changes nothing."""
        for name in options:
            if name not in self.__struct_fields__:
                raise WoptError(unknown("option", name, self.__struct_fields__))
        given = {
            name: value.tolist() if isinstance(value, np.generic | np.ndarray) else value
            for name, value in options.items()
            if value is not None
        }
        try:
            return msgspec.convert(msgspec.structs.asdict(self) | given, Reading) if given else self
        except msgspec.ValidationError as error:
            raise WoptError(f"{str(error).replace('$.', '')}.") from None
