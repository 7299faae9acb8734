"""Training operators of any kinds, and keeping the best of them or a combination, by held-out error."""

import math
import time
from pathlib import Path
from typing import Annotated, Self

import msgspec
import numpy as np
from msgspec import Meta
from msgspec.structs import replace

from wopt.base.errors import WoptError
from wopt.combine.judging import judged
from wopt.data.dataset import Dataset
from wopt.data.parts import Part, Renumbered, split
from wopt.data.sets.splitting import group_numbers
from wopt.experiments.methods import Method, Training, WindowMethod
from wopt.experiments.network import NetworkMethod
from wopt.experiments.plan.boosted import BoostedMethod
from wopt.experiments.plan.planner import AutoMethod
from wopt.operators.base import Operator

Contestant = AutoMethod | BoostedMethod | WindowMethod | NetworkMethod

_JUDGING_SPEED, _VOTING_SECONDS = 4e6, 0.6  # pixels a second, at a guess
_LEAST_GAIN = 0.01  # of the error, for a combination to be worth applying


class ContestMethod(Method, frozen=True, kw_only=True, tag="contest"):
    keeps_time = True

    members: Annotated[tuple[Contestant, ...], Meta(min_length=1, max_length=32)] = (
        AutoMethod(),
        NetworkMethod(),
    )
    held_out: Annotated[float, Meta(gt=0, le=0.5)] = 0.1
    group: str | None = None
    favour_average: Annotated[float, Meta(ge=0, le=1)] = 0  # a share of its error that is overlooked

    @property
    def has_network(self) -> bool:
        return any(member.has_network for member in self.members)

    def resolved(self, folder: Path) -> Self:
        if any(isinstance(member, AutoMethod) and member.has_network for member in self.members):
            raise WoptError("The preset 'best' is a contest already. Name its members in its place.")
        return replace(self, members=tuple(member.resolved(folder) for member in self.members))

    def train(self, data: Training) -> Operator:
        whole = data.whole
        rest, held = (
            split(whole, self.held_out, finely=True) if self.group is None else _by_groups(whole, self)
        )
        end = data.deadline - self.held_out * area_of(whole) / _JUDGING_SPEED - _VOTING_SECONDS
        members = sorted(self.members, key=lambda member: member.has_network)  # networks take what is left
        operators: list[Operator] = []
        for number, member in enumerate(members):
            folder = data.folder and data.folder / f"member-{number + 1}"
            own = Training(Renumbered(rest), None, _deadline_of(members[number:], end), folder, data.resume)
            operators.append(
                member.trained(rest, held, own) if isinstance(member, NetworkMethod) else member.train(own)
            )
            member.note_in(operators[-1])
        exact = tuple(msgspec.convert(operator.record["settings"], Contestant) for operator in operators)
        entries = judged(operators, [str(each.__struct_config__.tag) for each in exact], held)
        handicaps = {"average": 1 + _LEAST_GAIN - self.favour_average, "combination": 1 + _LEAST_GAIN}
        winner = min(reversed(entries), key=lambda e: e.error * handicaps.get(e.name, 1))  # ties to the later
        record = winner.operator.record
        if winner.operator not in operators:
            record |= {
                key: operators[-1].record[key] for key in ("network", "curve") if key in operators[-1].record
            }
        record["contest"] = [{"name": e.name, "error": e.error, "won": e is winner} for e in entries]
        record["settings"] = msgspec.to_builtins(replace(self, members=exact))
        winner.operator.remember(whole)
        return winner.operator


def area_of(dataset: Dataset) -> int:
    return sum(math.prod(facts.input.shape) for facts in dataset.facts)


def _by_groups(dataset: Dataset, method: ContestMethod) -> tuple[Part, Part]:
    assert method.group is not None
    groups = np.array(group_numbers(dataset, method.group))
    order = np.random.default_rng(dataset.reading.seed).permutation(np.unique(groups))
    if len(order) < 2:
        return split(dataset, method.held_out, finely=True)
    is_held = np.isin(groups, order[: math.ceil(method.held_out * len(order))])
    return Part(dataset, np.flatnonzero(~is_held).tolist()), Part(dataset, np.flatnonzero(is_held).tolist())


def _deadline_of(waiting: list[Contestant], deadline: float) -> float:
    """For the first of them."""
    now, networks = time.monotonic(), sum(member.has_network for member in waiting)
    seconds, others = deadline - now, len(waiting) - networks
    if not networks or not others:
        return now + seconds / len(waiting)
    return now + seconds / 2 / others  # trees seldom take all of it
