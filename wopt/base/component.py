"""What operators, extractors and classifiers share: settings and learned state that can be saved."""

import inspect
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from wopt.base.errors import WoptError


class Component:
    """Settings are the arguments of `__init__`, kept as attributes of the same names.

    Settings and state may hold numbers, text, arrays, components, and lists and dicts of those.
    """

    role: ClassVar[str]
    learned: ClassVar[tuple[str, ...]] = ()  # the attributes that training sets
    bibtex_citation: ClassVar[str] = ""  # for a user's own class; wopt's are in references.py

    @classmethod
    def setting_names(cls) -> list[str]:
        parameters = inspect.signature(cls).parameters.values()
        return [p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]

    @classmethod
    def from_config(cls, settings: dict[str, Any], build: Callable[[str, Any], Any]) -> Any:
        """A kind whose settings hold other components makes them with `build(role, spec)`."""
        return cls(**settings)

    def settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.setting_names()}

    def state(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.learned}

    @classmethod
    def rebuild(cls, settings: dict[str, Any], state: dict[str, Any]) -> Any:
        """The inverse of `settings` and `state`. Both come from a file, so neither can be trusted."""
        component = cls(**settings)
        for name in cls.learned:
            setattr(component, name, state[name])
        return component

    def cite_me(self) -> str:
        """BibTeX for the methods that this and its parts use."""
        from wopt.base.citations import bibtex

        return bibtex(self)


def instance_of(given: Any, kind: type, example: str) -> Any:
    """Take an instance, or a class that needs no arguments."""
    if isinstance(given, type) and issubclass(given, kind):
        given = given()
    if not isinstance(given, kind):
        raise WoptError(f"Expected a wopt {kind.__name__}, such as {example}, found {given!r}.")
    return given


def require(condition: Any, what: str) -> None:
    """Check one fact about a loaded model."""
    if not condition:
        raise WoptError(f"invalid {what}")


def require_array(array: Any, dtype: type, shape: tuple[int | None, ...], what: str) -> None:
    """None in `shape` stands for any length but zero."""
    require(isinstance(array, np.ndarray) and array.dtype == dtype and array.ndim == len(shape), what)
    require(
        all(n == wanted or (wanted is None and n) for n, wanted in zip(array.shape, shape, strict=True)), what
    )
    require(array.flags.c_contiguous and np.isfinite(array).all(), what)
