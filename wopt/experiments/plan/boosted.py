"""Boosted trees with held-out folds, which choose the stopping, the threshold and a context level."""

import logging
import math
import time
from collections.abc import Sequence
from copy import copy
from dataclasses import replace as replace_fields
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from msgspec import Meta
from msgspec.structs import replace

from wopt.base.errors import WoptError
from wopt.classifiers.boost import Boost
from wopt.classifiers.boosting import Progress
from wopt.classifiers.threshold import Threshold, best_threshold, shift_for
from wopt.data.labelled import LabelledPage
from wopt.data.meaning.task import Task
from wopt.data.sets.splitting import group_numbers
from wopt.experiments.components import Spec, WindowSpec, build
from wopt.experiments.methods import Count, Member, Method, Training
from wopt.experiments.plan import held_out
from wopt.experiments.plan.context_level import try_context
from wopt.experiments.plan.draws import Batch, Draw
from wopt.experiments.plan.fingerprint import task_on_ink
from wopt.experiments.plan.folds import Halves, halve
from wopt.features.base import Extractor
from wopt.features.bit_planes import MAX_UNIT, BitPlanes
from wopt.operators.base import Operator
from wopt.operators.woperator import WOperator

log = logging.getLogger(__name__)

_WARP = 0.1  # the most by which a warp's matrix differs from the identity
_WATCHED_ROWS, _JUDGED_ROWS = 100_000, 400_000  # of a held-out half: after each stage, and at the end
_OVERFITTED = 1.03  # the held-out error at the last stage, over the lowest


class BoostedMethod(Method, frozen=True, kw_only=True, tag="boosted"):
    """What an automatic plan comes to. docs/training.md explains each setting."""

    keeps_time = True

    window: WindowSpec = 1
    extractor: Spec = "raw"
    classifier: Spec = "boost"
    ink_only: bool = False
    area: Count = 64_000_000
    rows: Count = 1_000_000
    warps: Annotated[int, Meta(ge=0, le=16)] = 0
    folds: Annotated[tuple[Count, ...], Meta(max_length=2)] = ()
    least_groups: Annotated[int, Meta(ge=2)] = 6
    group: str | None = None
    context: Annotated[int, Meta(ge=0, le=MAX_UNIT)] = 0
    threshold: Threshold | Literal["auto"] = "auto"

    @property
    def member(self) -> Member:
        return Member(window=self.window, classifier=self.classifier, extractor=self.extractor)

    def boost(self, seed: int) -> Boost:
        return build("classifier", self.classifier, seed)

    def resolved(self, folder: Path) -> Self:
        member = self.member.resolved(folder)
        classifier, extractor = member.parts(0)
        if not isinstance(classifier, Boost):
            raise WoptError("The method 'boosted' needs the classifier 'boost'. For others, use 'window'.")
        if self.warps and not isinstance(extractor, BitPlanes):
            raise WoptError("Only the extractor 'bit-planes' can be warped. Set warps to 0.")
        if self.context and len(self.folds) < 2:
            raise WoptError("A context level needs two folds, as in 'folds: [12, 12]'.")
        return replace(self, window=member.window, extractor=member.extractor)

    def train(self, data: Training) -> Operator:
        return Boosting(self, data).run()


class Boosting:
    """One run of a `BoostedMethod`. Under a deadline, `self.method` comes to say how far it got."""

    def __init__(self, method: BoostedMethod, data: Training) -> None:
        self.method = method
        self.dataset, self.deadline, self.seed = data.whole, data.deadline, data.seed
        self.record: dict[str, Any] = {}
        self.task: Task = self.dataset.task
        if method.ink_only:
            self.task = task_on_ink(self.dataset) or self.task
        self.classes = len(self.task.target.values)
        blank = WOperator(method.window, Boost, build("extractor", method.extractor, self.seed))
        self.extractor, self.window = blank.extractor, blank.extractor.own_window
        self.extractor.bind(self.task)
        if self.extractor.needs_fitting:
            self.extractor.fit(self.extractor.sample(self.dataset, self.task))
        self.draw = Draw(self.dataset, self.task, method.area, method.rows)
        self.batches = self.draw.batches(self._views)

    def run(self) -> Operator:
        started = time.monotonic()
        share = 0.55 if self.method.folds else 1  # of the time left
        whole = self.fit(self.batches, deadline=started + share * (self.deadline - started))
        if len(whole.ensemble) < self.method.boost(self.seed).stages and self.deadline < math.inf:
            spec = self.method.classifier
            settings = {"kind": spec} if isinstance(spec, str) else spec
            self.method = replace(self.method, classifier=settings | {"stages": len(whole.ensemble)})
        operator = self._operator(whole)
        halves, folds, scored = self._cross_fit((time.monotonic() - started) / len(whole.ensemble))
        if halves and folds:
            self._stop_early(whole, self.record["curve"]["held-out error"])
            operator, scored = self._with_context(operator, halves, folds, scored)
        else:
            self.method = replace(self.method, context=0)
        shift = self._shift_threshold(operator, scored) if self.classes == 2 else 0
        if halves and scored:
            self.record["held_out"] = held_out.measures(scored, self.classes, shift)
            self.record["held_out_by"] = halves.description
        operator.remember(self.dataset)
        operator.record |= self.record | {"stages": len(whole.ensemble)}
        self.method.note_in(operator)
        return operator

    def fit(self, batches: Sequence[Batch], stages: int | None = None, **options: Any) -> Boost:
        classifier = self.method.boost(self.seed)
        classifier.stages = stages or classifier.stages
        examples = [each for batch in batches for each in (batch.examples, *batch.copies)]
        classifier.fit_examples(examples, self.classes, **options)
        return classifier

    def halves(self) -> Halves | None:
        group, count = self.method.group, len(self.dataset)
        groups = range(count) if group is None else group_numbers(self.dataset, group)
        return halve(self.batches, self.classes, groups, 2 if group else self.method.least_groups, self.seed)

    def _operator(self, classifier: Boost) -> WOperator:
        return WOperator.over(self.window, classifier, self.extractor, self.task)

    def _views(self, page: LabelledPage) -> list[Extractor]:
        if not isinstance(self.extractor, BitPlanes):
            return [self.extractor]
        random = np.random.default_rng([self.seed, *page.number])
        jitters = random.uniform(-_WARP, _WARP, (self.method.warps, 2, 2))
        return [self.extractor, *(self.extractor.warped(np.eye(2) + jitter) for jitter in jitters)]

    def _cross_fit(self, stage_seconds: float) -> tuple[Halves | None, list[Operator], list[held_out.Scored]]:
        """Fold i is trained without side i."""
        halves = self.halves() if self.method.folds else None
        if halves and halves.block and self.method.group:
            log.warning("No two halves of whole groups have every class, so blocks are held out instead.")
        folds: list[Operator] = []
        scored: list[held_out.Scored] = []
        curves: list[list[Progress]] = []
        for side, stages in enumerate(self.method.folds if halves else ()):
            assert halves
            now = time.monotonic()
            if self.deadline - now < 3 * stage_seconds:
                break
            unseen = halves.half(self.batches, side)
            curve: list[Progress] = []
            fold = self.fit(
                halves.half(self.batches, 1 - side),
                stages,
                validation=[batch.examples for batch in held_out.thinned(unseen, _WATCHED_ROWS)],
                patience=stages,
                callback=curve.append,
                deadline=now + 0.7 * (self.deadline - now) / (len(self.method.folds) - side),
            )
            folds.append(self._operator(fold))
            scored += held_out.score(fold.ensemble, held_out.thinned(unseen, _JUDGED_ROWS))
            curves.append(curve)
        if self.deadline < math.inf:
            self.method = replace(self.method, folds=tuple(map(len, curves)))
        errors = [float(np.mean([each.error or 0 for each in stage])) for stage in zip(*curves, strict=False)]
        if errors:
            self.record["curve"] = {"stage": list(range(1, len(errors) + 1)), "held-out error": errors}
        return halves, folds, scored

    def _stop_early(self, whole: Boost, errors: list[float]) -> None:
        """All the rows bear about twice the stages that half of them do."""
        if errors[-1] > _OVERFITTED * min(errors):
            whole.ensemble = whole.ensemble.shortened(2 * (1 + int(np.argmin(errors))))
            whole.stages = len(whole.ensemble)

    def _with_context(
        self, first: WOperator, halves: Halves, folds: list[Operator], scored: list[held_out.Scored]
    ) -> tuple[WOperator, list[held_out.Scored]]:
        trial = None
        if self.method.context and len(folds) == 2:
            trial = try_context(first, folds, halves, self.draw, self.method.context, self.deadline)
        if trial is None:
            self.method = replace(self.method, context=0)
            return first, scored
        self.record["context"] = {
            "kept": trial.helps,
            "error_without": trial.error_without,
            "error_with": trial.error,
        }
        return (trial.operator, trial.scored) if trial.helps else (first, scored)

    def _shift_threshold(self, operator: WOperator, scored: list[held_out.Scored]) -> float:
        """Move the log-odds of two classes so that 0 is the threshold. Gives how far."""
        given = self.method.threshold
        self.record["threshold"] = self._best_threshold(scored) if given == "auto" else given
        shift = shift_for(self.record["threshold"])
        classifier = operator.classifier = copy(operator.classifier)
        assert isinstance(classifier, Boost)
        base = classifier.ensemble.base + np.float32(shift)
        classifier.ensemble = replace_fields(classifier.ensemble, base=base)
        return shift

    def _best_threshold(self, scored: list[held_out.Scored]) -> float:
        if not scored or self.draw.counts[1] >= self.draw.counts[0]:
            return 0.5
        return best_threshold(lambda shift: held_out.measures(scored, 2, shift).get("f1"))
