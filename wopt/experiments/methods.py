"""The ways to train an operator that a config can name."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from wopt.base.errors import positive_number
from wopt.base.progress import track
from wopt.combine.candidates import Parts, RandomOperators
from wopt.combine.nilc import levels, nilc
from wopt.combine.pattern import CombinationPattern
from wopt.combine.selection import checked_lambdas, is_auto
from wopt.data.dataset import Dataset
from wopt.data.windows import random_win
from wopt.experiments.components import Spec, WindowSpec, build, resolved_spec, resolved_window
from wopt.operators.base import Operator
from wopt.operators.woperator import WOperator

Count = Annotated[int, Meta(ge=1)]


class Training(NamedTuple):
    first: Dataset
    second: Dataset | None  # for a second level, if the user has set one apart
    deadline: float = math.inf  # on the clock of `time.monotonic`
    folder: Path | None = None  # for a network's snapshot and logs
    resume: bool = False

    @property
    def whole(self) -> Dataset:
        return self.first if self.second is None else Dataset(self.first + self.second, self.first.reading)

    @property
    def seed(self) -> int:
        return self.first.reading.seed


def deadline_for(time_limit: float | None, started: float) -> float:
    """It leaves time to save the model."""
    return (
        math.inf
        if time_limit is None
        else started + 0.97 * positive_number("the time limit", time_limit) - 0.05
    )


class Section(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Method(Section, frozen=True, kw_only=True, tag_field="method"):
    has_levels: ClassVar[bool] = False
    keeps_time: ClassVar[bool] = False

    @property
    def has_network(self) -> bool:
        return False

    def resolved(self, folder: Path) -> Self:
        """Checked as far as can be without data, and with the files that it names read from `folder`."""
        return self

    def train(self, data: Training) -> Operator:
        raise NotImplementedError

    def note_in(self, operator: Operator) -> None:
        """Record the settings that train this operator again, unless more exact ones are there already."""
        operator.record.setdefault("settings", msgspec.to_builtins(self))


class Family(Section, frozen=True, kw_only=True):
    classifier: Spec = "tree"
    extractor: Spec = "raw"

    def parts(self, seed: int) -> Parts:
        return build("classifier", self.classifier, seed), build("extractor", self.extractor, seed)

    def resolved(self, folder: Path) -> Self:
        family = replace(self, extractor=resolved_spec(self.extractor, folder))
        family.parts(0)
        return family


class Member(Family, frozen=True, kw_only=True):
    window: WindowSpec = "9x7"

    def resolved(self, folder: Path) -> Self:
        return replace(super().resolved(folder), window=resolved_window(self.window, folder))

    def trained(self, dataset: Dataset) -> Operator:
        return WOperator(self.window, *self.parts(dataset.reading.seed)).train(dataset)


class WindowMethod(Method, frozen=True, kw_only=True, tag="window"):
    """One classifier over the features of one window."""

    window: WindowSpec = "9x7"
    classifier: Spec = "tree"
    extractor: Spec = "raw"

    @property
    def member(self) -> Member:
        return Member(window=self.window, classifier=self.classifier, extractor=self.extractor)

    def resolved(self, folder: Path) -> Self:
        return replace(self, **msgspec.structs.asdict(self.member.resolved(folder)))

    def train(self, data: Training) -> Operator:
        return self.member.trained(data.whole)


class RandomWindows(Method, frozen=True, kw_only=True):
    has_levels = True

    domain: WindowSpec = "9x7"
    points: Count = 40
    include_center: bool = False
    candidates: Annotated[tuple[Family, ...], Meta(min_length=1)] = (Family(),)
    probabilities: bool = False

    def resolved(self, folder: Path) -> Self:
        domain = resolved_window(self.domain, folder)
        random_win(domain, self.points, self.include_center, 0)
        return replace(
            self, domain=domain, candidates=tuple(family.resolved(folder) for family in self.candidates)
        )

    def generator(self, seed: int) -> RandomOperators:
        families = (family.parts(seed) for family in self.candidates)
        return RandomOperators(self.points, *families, include_center=self.include_center, seed=seed)


class TwoLevelMethod(RandomWindows, frozen=True, kw_only=True, tag="two-level"):
    """A classifier over the outputs of the listed `members` or, without them, of `count` random ones."""

    count: Count = 5
    members: tuple[Member, ...] = ()
    classifier: Spec = "tree"

    def resolved(self, folder: Path) -> Self:
        build("classifier", self.classifier, 0)
        if not self.members:
            return super().resolved(folder)
        members = tuple(member.resolved(folder) for member in self.members)
        return replace(self, domain=resolved_window(self.domain, folder), members=members)

    def train(self, data: Training) -> Operator:
        first, second = levels(data.first, data.second)
        members: Iterator[Operator] = (member.trained(first) for member in self.members)
        if not self.members:
            members = self.generator(data.seed)(first, self.domain, self.count)
        trained = track(members, "First level", len(self.members) or self.count)
        pattern = CombinationPattern(*trained, probabilities=self.probabilities)
        return WOperator(self.domain, build("classifier", self.classifier, data.seed), pattern).train(second)


class NilcMethod(RandomWindows, frozen=True, kw_only=True, tag="nilc"):
    lamb: float | tuple[float, ...] | Literal["auto"] = msgspec.field(default=4.2, name="lambda")
    max_iter: Count = 50
    max_age: Count = 10
    precomputed: bool = False

    def resolved(self, folder: Path) -> Self:
        if not is_auto(self.lamb):
            checked_lambdas(self.lamb)
        return super().resolved(folder)

    def train(self, data: Training) -> Operator:
        settings = self.domain, self.lamb, self.max_iter, self.max_age
        options: dict[str, Any] = {"probabilities": self.probabilities, "precomputed": self.precomputed}
        return nilc(data.first, data.second, self.generator(data.seed), *settings, **options)[0]
