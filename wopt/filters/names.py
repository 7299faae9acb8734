"""Reading a plane's name, such as `hessian_max(normalised(green), sigma=2)`.

Names come from configs and model files. Python's parser gives their structure; nothing is run.
"""

import ast
import inspect
import re
from typing import Any

from wopt.base.errors import WoptError, unknown
from wopt.base.limits import MAX_WINDOW_SIDE
from wopt.filters import catalogue, steps
from wopt.filters.arrays import as_matrix
from wopt.filters.graph import Node

MAX_NAME_LENGTH = 4_000
MAX_FILTERS = 32  # and signs, in one name
MAX_REACH = MAX_WINDOW_SIDE // 2

_ANY_NUMBER = (float, -1e6, 1e6)
_SETTINGS = {
    "sigma": (float, 0.1, 64),
    "dy": (int, 0, 2),
    "dx": (int, 0, 2),
    "size": (int, 1, 255),
    "length": (int, 1, 127),
    "directions": (int, 1, 36),
    "factor": (int, 1, catalogue.MAX_STEP),
    "floor": (float, 1e-6, 1e6),
    "seed": (int, 0, 2**32 - 1),
}


def parse(name: str) -> Node:
    """The plane that `name` describes, at the page's own resolution."""
    if not isinstance(name, str):
        raise WoptError(f"Expected a plane's name, such as 'gaussian(sigma=2)', found {name!r}.")
    try:
        plane = steps.enlarged(_plane(_syntax(name)), 1)
        if plane.reach > MAX_REACH:
            raise WoptError(f"it reaches {plane.reach} pixels, and the limit is {MAX_REACH}.")
    except WoptError as error:
        raise WoptError(f"Plane {name if len(name) < 200 else name[:200] + '...'!r}: {error}") from None
    return plane


def usage() -> dict[str, str]:
    """Each filter's form, with its default settings, and what it gives."""
    return {_form(name): str(function.__doc__) for name, function in catalogue.FILTERS.items()}


def _form(name: str) -> str:
    parts = []
    for key, parameter in inspect.signature(catalogue.FILTERS[name]).parameters.items():
        default = {"element": "square", "kernel": "..."}.get(key, parameter.default)
        parts.append(f"{key}={default}" if parameter.kind is parameter.KEYWORD_ONLY else key.upper())
    return f"{name}({', '.join(parts)})" if parts else name


def _syntax(name: str) -> ast.expr:
    if len(name) > MAX_NAME_LENGTH:
        raise WoptError(f"a name may have at most {MAX_NAME_LENGTH:,} characters.")
    try:
        if re.fullmatch(r"[\w\s()\[\],.=*+-]+", name, re.ASCII):
            tree = ast.parse(" ".join(name.split()), mode="eval").body
            names = sum(isinstance(node, ast.Name) for node in ast.walk(tree))
            if max(_depth(tree), names) > MAX_FILTERS:
                raise WoptError(f"a name may use at most {MAX_FILTERS} filters.")
            return tree
    except (SyntaxError, RecursionError, MemoryError):  # the last two are the parser's limits on nesting
        pass
    raise WoptError("expected a form such as gaussian(green, sigma=2), with planes before settings.")


def _depth(tree: ast.AST) -> int:
    return 1 + max(map(_depth, ast.iter_child_nodes(tree)), default=0)


def _plane(tree: ast.expr) -> Node:
    match tree:
        case ast.BinOp(left, ast.Sub(), right):
            return catalogue.subtract(_plane(left), _plane(right))
        case ast.BinOp(left, ast.Add(), right):
            return catalogue.add(_plane(left), _plane(right))
        case ast.BinOp(left, ast.Mult(), right):
            return catalogue.scale(factor=_number("what precedes *", left), plane=_plane(right))
        case ast.UnaryOp(ast.USub(), operand):
            return catalogue.scale(_plane(operand), -1)
    name, inputs, settings = _call(tree)
    if name not in catalogue.FILTERS:
        raise WoptError(unknown("filter", name, catalogue.FILTERS))
    function = catalogue.FILTERS[name]
    if planes := settings.keys() & {"plane", "above", "below", "edges"}:
        raise WoptError(f"expected {_form(name)}: give the plane without '{min(planes)}='.")
    try:
        inspect.signature(function).bind(*inputs, **settings)
    except TypeError as error:
        raise WoptError(f"expected {_form(name)}: {error}.") from None
    return function(*map(_plane, inputs), **{key: _setting(key, value) for key, value in settings.items()})


def _call(tree: ast.expr) -> tuple[str, list[ast.expr], dict[str, ast.expr]]:
    match tree:
        case ast.Name(name):
            return name, [], {}
        case ast.Call(ast.Name(name), inputs, keywords):
            settings = {keyword.arg: keyword.value for keyword in keywords if keyword.arg}
            if len(settings) == len(keywords):
                return name, inputs, settings
    raise WoptError(f"expected a filter with its settings named, once each, found {ast.unparse(tree)}.")


def _setting(key: str, tree: ast.expr) -> Any:
    if key == "by":
        return ast.unparse(tree)
    if key == "element":
        name, inputs, settings = _call(tree)
        if inputs or settings.keys() & {"name", "shape"}:
            raise WoptError(f"expected an element such as quadratic(t=2, c=0.2), found {ast.unparse(tree)}.")
        return name, {key: _number(key, value) for key, value in settings.items()}
    if key == "kernel":
        weights = [[_number("a weight", tap) for tap in _items(row)] for row in _items(tree)]
        return as_matrix(weights, "a kernel")
    return _number(key, tree)


def _items(tree: ast.expr) -> list[ast.expr]:
    if not isinstance(tree, ast.List):
        raise WoptError(f"expected a kernel such as [[1, 0], [0, -1]], found {ast.unparse(tree)}.")
    return tree.elts


def _number(key: str, tree: ast.expr) -> float:
    kind, least, most = _SETTINGS.get(key, _ANY_NUMBER)
    try:
        value = ast.literal_eval(tree)
    except ValueError:
        value = None
    if type(value) not in (int, kind) or not least <= value <= most:
        expected = "a whole number" if kind is int else "a number"
        raise WoptError(
            f"expected {key} to be {expected} from {least:,} to {most:,}, found {ast.unparse(tree)}."
        )
    return kind(value)
