"""A config with a `grid`, as the plain configs that it stands for."""

import math
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from wopt.base.errors import WoptError, unknown
from wopt.base.files import PathLike
from wopt.experiments import schema
from wopt.experiments.config import Config
from wopt.experiments.yaml_file import read_yaml

MOST_VARIANTS = 1000
_VARIABLE = ("operator", "reading", "seed", "time_limit")
_SCORING = {f"reading.{name}" for name in ("ink", "positive", "ignore", "ideals", "classes")}


class Variant(NamedTuple):
    settings: dict[str, Any]  # its value for each key of the grid
    config: Config


def read_variants(path: PathLike, **overrides: Any) -> list[Variant]:
    """All are checked now. Without a grid there is one. A key that is overridden does not vary."""
    content, folder = read_yaml(path), Path(path).parent.resolve()
    given = [name for name, value in overrides.items() if value is not None]
    fixed = {name if name == "seed" else f"reading.{name}" for name in given}
    try:
        base = schema.convert(content, Config)
        grid = _checked({key: values for key, values in base.grid.items() if key not in fixed})
        every = (dict(zip(grid, values, strict=True)) for values in product(*grid.values()))
        plain, defaults = content | {"grid": {}}, msgspec.to_builtins(base)
        variants = [Variant(each, _config(plain, defaults, each, folder)) for each in every]
    except WoptError as error:
        raise WoptError(f"{path}: {error}") from None
    return [Variant(settings, config.overridden(**overrides)) for settings, config in variants]


def _checked(grid: dict[str, Any]) -> dict[str, list[Any]]:
    for key, values in grid.items():
        if (section := key.partition(".")[0]) not in _VARIABLE:
            raise WoptError(
                f"at grid: {unknown('section', section, _VARIABLE)} A key is a path, as in operator.window."
            )
        if key == "reading" or key in _SCORING:
            raise WoptError(
                f"at grid: {key} changes what is scored, so its values cannot be compared. Run each apart."
            )
        if not isinstance(values, list) or not values:
            raise WoptError(
                f"at grid: expected a list for {key}, as in 'operator.window: [5x5, 9x7]', found {values!r}."
            )
    if (count := math.prod(map(len, grid.values()))) > MOST_VARIANTS:
        raise WoptError(f"at grid: expected at most {MOST_VARIANTS:,} combinations, found {count:,}.")
    return grid


def _config(content: dict[str, Any], defaults: Any, settings: dict[str, Any], folder: Path) -> Config:
    try:
        for key in sorted(settings, key=len):  # a section before its own keys
            content = _with(content, defaults, key.split("."), settings[key])
        return Config.of(content, folder)
    except WoptError as error:
        if not settings:
            raise
        raise WoptError(f"with the grid's {describe(settings)}: {error}") from None


def _with(node: Any, default: Any, steps: list[str], value: Any) -> Any:
    """A copy of the node, with the value at the end of these steps. What it lacks is the default's."""
    if not steps:
        return value
    step, *rest = steps
    if node is None:
        node = default or {}
    if isinstance(node, str):  # short for a kind with no settings
        node = {"kind": node}
    if isinstance(node, dict):
        inner = default.get(step) if isinstance(default, dict) else None
        return node | {step: _with(node.get(step), inner, rest, value)}
    if isinstance(node, list | tuple) and step.isdecimal() and (at := int(step)) < len(node):
        return [*node[:at], _with(node[at], None, rest, value), *node[at + 1 :]]
    raise WoptError(f"there is no {step!r} in {node!r}.")


def describe(settings: dict[str, Any]) -> str:
    return ", ".join(f"{key}: {value}" for key, value in settings.items())
