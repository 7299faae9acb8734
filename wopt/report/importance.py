"""Which window points and planes matter to an operator."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from wopt.base.component import Component
from wopt.base.structure import parts_of
from wopt.classifiers.anatomy import importance, working_part
from wopt.classifiers.linear import Linear
from wopt.combine.pattern import CombinationPattern
from wopt.features.places import Place, places
from wopt.operators.woperator import WOperator

Shares = dict[Place, float]


def shares_of(operator: Component) -> Shares:
    """A combination passes each member's share on to that member's places. Empty if nothing can be read."""
    if not isinstance(operator, WOperator):
        return {}
    extractor, shares = operator.extractor, Counter[Place]()
    if isinstance(extractor, CombinationPattern):
        for member, member_share in zip(extractor.members, member_shares(operator), strict=False):
            shares.update({place: member_share * share for place, share in shares_of(member).items()})
    elif (found := importance(operator.classifier, extractor.width)) is not None:
        for place, share in zip(places(extractor), found.tolist(), strict=True):
            shares[place] += share
    return dict(shares)


def member_shares(operator: WOperator) -> list[float]:
    """Of a combination. Empty if its classifier cannot be read."""
    found = importance(operator.classifier, operator.extractor.width)
    return [] if found is None else found.reshape(len(operator.extractor.members), -1).sum(axis=1).tolist()


def member_weights(operator: WOperator) -> list[float]:
    """What each member's vote adds to the log-odds. Empty unless one weighted vote decides two classes."""
    vote = working_part(operator.classifier)
    if not isinstance(vote, Linear) or operator.task.target.outputs != 2:
        return []
    return np.ravel(255 * vote.weights).tolist()


def by_plane(shares: Shares) -> dict[str, float]:
    return _totals(shares, lambda place: place.plane)


def by_point(shares: Shares) -> dict[tuple[int, int], float]:
    return _totals(shares, lambda place: place.point)


def stages(component: Component) -> Iterator[WOperator]:
    """The W-operators in a model, first applied first. A combination stands for its members."""
    if isinstance(component, CombinationPattern):
        return
    for part in parts_of(component):
        yield from stages(part)
    if isinstance(component, WOperator):
        yield component


def _totals(shares: Shares, key: Callable[[Place], Any]) -> dict[Any, float]:
    """The greatest first."""
    totals = Counter[Any]()
    for place, share in shares.items():
        if key(place) is not None:
            totals[key(place)] += share  # type: ignore[assignment]
    return dict(totals.most_common())
