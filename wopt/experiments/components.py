"""Extractors, classifiers and windows as a config spells them."""

from pathlib import Path
from typing import Any

from wopt.base import registry
from wopt.base.errors import WoptError, unknown
from wopt.data.windows import as_window, is_size

Spec = str | dict[str, Any]  # a kind's name, or {"kind": name} and its settings
WindowSpec = int | str | list[list[int]]


def build(role: str, spec: Spec, seed: int) -> Any:
    """A kind that has a seed gets the experiment's, unless it is given its own."""
    settings: dict[str, Any] = {"kind": spec} if isinstance(spec, str) else dict(spec)
    name = settings.pop("kind", None)
    if not isinstance(name, str):
        raise WoptError(
            f"Expected the {role} to have a 'kind', as in {{kind: tree, max_depth: 9}}; found {spec}."
        )
    kind = registry.find(role, name)
    names = kind.setting_names()
    for key in settings:
        if key not in names:
            raise WoptError(unknown(f"setting of the {role} {name},", key, names))
    if "seed" in names:
        settings.setdefault("seed", seed)
    try:
        return kind.from_config(settings, lambda role, spec: build(role, spec, seed))
    except TypeError as error:
        raise WoptError(f"The {role} {name} cannot be made from these settings: {error}.") from None


def resolved_window(window: WindowSpec, folder: Path) -> WindowSpec:
    """A window file becomes its rows, so that a resolved config needs nothing beside it."""
    if isinstance(window, str) and not is_size(window):
        return as_window(resolved_path(window, folder)).tolist()
    as_window(window)
    return window


def resolved_spec(spec: Any, folder: Path) -> Any:
    """With the window files in it read."""
    if isinstance(spec, list):
        return [resolved_spec(item, folder) for item in spec]
    if not isinstance(spec, dict):
        return spec
    return {
        key: (resolved_window if key == "window" else resolved_spec)(item, folder)
        for key, item in spec.items()
    }


def resolved_path(name: str, folder: Path) -> str:
    return str((folder / Path(name.replace("\\", "/")).expanduser()).absolute())
