"""A model in plain numbers and text: its structure, size, reach and training record."""

import inspect
from collections.abc import Iterator
from typing import Any

import numpy as np

from wopt.base.component import Component
from wopt.base.structure import kind_name, parts_of
from wopt.classifiers.anatomy import levels, working_part
from wopt.classifiers.base import Classifier
from wopt.classifiers.boost import Boost
from wopt.classifiers.forest import Forest
from wopt.classifiers.isi import ISI
from wopt.classifiers.linear import Linear
from wopt.classifiers.scikit import SKClassifier
from wopt.classifiers.tree import Tree
from wopt.combine.pattern import CombinationPattern
from wopt.features.base import Extractor
from wopt.nets.network import Network
from wopt.operators.base import Operator
from wopt.operators.woperator import WOperator
from wopt.report.importance import by_plane, by_point, member_shares, member_weights, shares_of, stages


def describe(operator: Operator) -> dict[str, Any]:
    task = operator.task
    description = {"input": str(task.input), "output": str(task.target), "ink_only": task.ink_only}
    description |= {"classes": operator.classes.tolist(), "reach": operator.reach}
    if isinstance(operator, WOperator) and isinstance(operator.extractor, CombinationPattern):
        description["operators"] = len(operator.extractor.members)
    record = {key: value for key, value in operator.record.items() if key != "training_pages"}
    return description | {
        "structure": _node(operator),
        "importance": [_importance(stage) for stage in stages(operator)],
        "training": {"pages": len(operator.training_pages)} | record,
    }


def _importance(operator: WOperator) -> dict[str, Any]:
    shares = shares_of(operator)
    points = [
        {"row": row, "column": column, "share": share} for (row, column), share in by_point(shares).items()
    ]
    return {"planes": by_plane(shares), "points": points}


def _node(component: Component) -> dict[str, Any]:
    parts = [] if isinstance(component, Forest | SKClassifier) else parts_of(component)
    nodes = [_node(part) for part in sorted(parts, key=lambda part: isinstance(part, Classifier))]
    if isinstance(component, WOperator) and isinstance(component.extractor, CombinationPattern):
        members = nodes[0]["parts"] = [
            _node(member) | {"number": number} for number, member in enumerate(component.extractor.members, 1)
        ]
        for key, amounts in (("weight", member_weights(component)), ("share", member_shares(component))):
            for member, amount in zip(members, amounts, strict=False):
                member[key] = amount
    node = {"role": component.role, "kind": kind_name(component), "size": _size(component)}
    return node | {"settings": dict(_chosen_settings(component)), "parts": nodes}


def _size(component: Component) -> dict[str, Any]:
    match working_part(component) if isinstance(component, Classifier) else component:
        case WOperator(window=window):
            return {"rows": window.shape[0], "columns": window.shape[1], "points": int(window.sum())}
        case Network(design=design, weights=weights):
            return {"design": design.kind, "weights": sum(each.size for each in weights.values())}
        case Extractor(width=width):
            return {"features": width}
        case Tree() as tree:
            return {"leaves": int((tree.feature < 0).sum()), "depth": len(levels(tree))}
        case Forest(trees=trees):
            return {"trees": len(trees), "leaves": sum(int((tree.feature < 0).sum()) for tree in trees)}
        case Boost(ensemble=ensemble, depth=depth):
            return {"trees": len(ensemble) * ensemble.nodes.shape[1], "depth": depth}
        case ISI(intervals=intervals):
            return {"intervals": len(intervals)}
        case Linear(weights=weights):
            return {"weights": int(np.count_nonzero(weights))}
    return {}


def _chosen_settings(component: Component) -> Iterator[tuple[str, Any]]:
    """The plain ones that differ from their defaults."""
    if isinstance(component, SKClassifier):
        yield "estimator", component.description
    parameters = inspect.signature(type(component)).parameters
    for name, value in component.settings().items():
        is_plain = isinstance(value, bool | int | float | str)
        is_default = is_plain and name in parameters and value == parameters[name].default
        if is_plain and not is_default and name not in ("seed", "size"):
            yield name, value
