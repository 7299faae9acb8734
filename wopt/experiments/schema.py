"""Checking a config against its types, with messages in the config's own terms."""

import re
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from wopt.base.errors import WoptError, unknown

Section = TypeVar("Section")

_WORDS = {"object": "keys with values", "array": "a list", "str": "text", "int": "a whole number"}
_WORDS |= {"float": "a number", "bool": "true or false"}


def convert(content: Any, kind: type[Section]) -> Section:
    try:
        return msgspec.convert(content, kind)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `")
        place = place.rpartition("$")[2].strip(".`")
        problem = _explained(problem, re.findall(r"\w+", place), content, inspect.type_info(kind))
        raise WoptError(f"at {place}: {problem}" if place else problem) from None


def _explained(problem: str, steps: list[str], content: Any, kind: Any) -> str:
    if "missing required field `method`" in problem:
        methods = ", ".join(_names(_type_at(steps, content, kind)))
        return f"Expected the key 'method', with one of: {methods}."
    if problem.startswith("Invalid value") and steps[-1] in ("method", "kind"):
        return unknown(steps[-1], _value_at(steps, content), _names(_type_at(steps[:-1], content, kind)))
    if problem.startswith("Invalid enum value"):
        return unknown("value", _value_at(steps, content), _names(_type_at(steps, content, kind)))
    if stray := re.fullmatch(r"Object contains unknown field `(.*)`", problem, re.DOTALL):
        return unknown("key", stray[1], _names(_type_at(steps, content, kind)))
    problem = re.sub(r"\b(object|array|str|int|float|bool)\b", lambda word: _WORDS[word[0]], problem)
    return (
        f"{problem.replace(' | null', '').replace(' | ', ' or ').replace('`', '').replace('got', 'found')}."
    )


def _value_at(steps: list[str], content: Any) -> Any:
    for step in steps:
        content = content[int(step) if isinstance(content, list) else step]
    return content


def _type_at(steps: list[str], content: Any, kind: Any) -> Any:
    for depth, step in enumerate(steps, 1):
        if isinstance(kind, inspect.UnionType):
            kind = next(each for each in kind.types if hasattr(each, "item_type") or hasattr(each, "fields"))
        kind = (
            kind.item_type if step.isdigit() else next(f.type for f in kind.fields if f.encode_name == step)
        )
        value = _value_at(steps[:depth], content)
        if isinstance(kind, inspect.UnionType) and isinstance(value, dict):
            structs = [each for each in kind.types if isinstance(each, inspect.StructType)]
            kind = next((each for each in structs if each.tag == value.get(each.tag_field)), kind)
    return kind


def _names(kind: Any) -> list[str]:
    """The keys of a section, or the words that may stand in a place."""
    if isinstance(kind, inspect.StructType):
        return [field.encode_name for field in kind.fields]
    options = kind.types if isinstance(kind, inspect.UnionType) else [kind]
    tags = [str(each.tag) for each in options if isinstance(each, inspect.StructType)]
    return tags + [
        str(word) for each in options if isinstance(each, inspect.LiteralType) for word in each.values
    ]
