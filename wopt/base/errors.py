"""The one exception that users are meant to see."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any


class WoptError(ValueError):
    """A mistake in the user's files or settings.

    The message names the file, what was expected, what was found and how to mend it.
    """


def unknown(what: str, found: object, choices: Collection[str]) -> str:
    """A sentence on a wrong name, with the nearest right one."""
    from difflib import get_close_matches

    if nearest := get_close_matches(str(found).lower(), choices, 1):
        return f"Unknown {what} {found!r}. Did you mean {nearest[0]!r}?"
    return f"Unknown {what} {found!r}. Expected one of: {', '.join(choices) or 'none'}."


def whole_number(name: str, value: Any, lowest: int = 1, highest: int = 2**31 - 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not lowest <= int(value) <= highest:
        raise WoptError(f"Expected {name} to be a whole number from {lowest} to {highest}, found {value!r}.")
    return int(value)


def random_seed(value: Any) -> int:
    return whole_number("seed", value, 0, 2**32 - 1)


def true_or_false(name: str, value: Any) -> bool:
    if value not in (True, False):
        raise WoptError(f"Expected {name} to be true or false, found {value!r}.")
    return bool(value)


def positive_number(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < float("inf"):
        raise WoptError(f"Expected {name} to be a number above 0, found {value!r}.")
    return float(value)
