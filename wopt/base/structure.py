"""Looking into components of any kind, the user's own included."""

from collections.abc import Iterator
from typing import Any

from wopt.base import registry
from wopt.base.component import Component
from wopt.base.errors import WoptError


def parts_of(component: Component) -> list[Component]:
    return list({id(part): part for part in _components(vars(component)) if part is not component}.values())


def kind_name(component: Component) -> str:
    """Its name in the registry or, if it has none, that of its class."""
    try:
        return registry.name_of(type(component))
    except WoptError:
        return type(component).__name__


def _components(value: Any) -> Iterator[Component]:
    if isinstance(value, Component):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _components(item)
