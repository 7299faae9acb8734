"""Making a plan: from a set's fingerprint to the settings of a `BoostedMethod`."""

import logging
import math
import time
from typing import Any, Literal

import numpy as np
from msgspec.structs import replace

from wopt.base.threads import job_count
from wopt.data.dataset import Dataset
from wopt.data.meaning.task import Task
from wopt.experiments.methods import Method, Training
from wopt.experiments.plan import held_out
from wopt.experiments.plan.boosted import BoostedMethod, Boosting
from wopt.experiments.plan.context_level import MOST_CLASSES
from wopt.experiments.plan.draws import Draw, labelled_patches
from wopt.experiments.plan.fingerprint import stroke_unit, strokes_of, task_on_ink
from wopt.experiments.plan.plane_sets import as_extractor_spec, local_planes, region_planes, stroke_planes
from wopt.features.base import Extractor
from wopt.operators.base import Operator
from wopt.operators.woperator import WOperator

log = logging.getLogger(__name__)

Preset = Literal["fast", "default", "best"]

MANY_PIXELS = 1_500_000  # with fewer, a wide binary window learns the layout of the training pages
_CLEAR_GAP = 1.25  # thin strokes this distinct need no trial of other planes
_TRIAL_GAIN = 0.05  # what a less likely set of features must gain to be preferred
_HURRIED_SECONDS, _UNHURRIED_SECONDS = 3, 8
_ROW_STATE_BYTES = 48  # what boosting keeps of a row, besides features and scores


class AutoMethod(Method, frozen=True, kw_only=True, tag="auto"):
    keeps_time = True

    preset: Preset = "default"
    group: str | None = None

    @property
    def has_network(self) -> bool:
        return self.preset == "best"

    def train(self, data: Training) -> Operator:
        data = data._replace(first=data.whole, second=None)
        if self.preset == "best":
            from wopt.experiments.plan.best import train_best

            return train_best(replace(self, preset="default"), data)
        method, lines = _Planner(self, data).plan()
        log.debug("\n".join(lines))
        operator = method.train(data)
        operator.record["plan"] = lines
        return operator


class _Planner:
    def __init__(self, auto: AutoMethod, data: Training) -> None:
        self.auto, self.data = auto, data
        self.dataset: Dataset = data.first
        self.task: Task = task_on_ink(self.dataset) or self.dataset.task
        self.counts = np.sum([patch.counts for patch in labelled_patches(self.dataset, self.task)], axis=0)
        self.pixels, self.classes = int(self.counts.sum()), len(self.task.target.values)
        self.is_fast = auto.preset == "fast"
        self.is_hurried = self.is_fast or self._seconds_left() < _HURRIED_SECONDS

    def plan(self) -> tuple[BoostedMethod, list[str]]:
        method, features = self._binary() if self.task.input.kind == "binary" else self._shaded()
        folds = (max(1, method.boost(0).stages // 2),) * (1 if self.is_hurried else 2)
        has_context = not self.is_hurried and 2 <= self.classes <= MOST_CLASSES
        context = method.context if has_context else 0
        method = replace(method, folds=folds, context=context, group=self.auto.group)
        method = self._within_time(self._within_memory(method))
        return method, [self._data_line(), f"Features: {features}.", self._learner_line(method)]

    def _binary(self) -> tuple[BoostedMethod, str]:
        unit, is_large = stroke_unit(self.dataset), self.pixels > MANY_PIXELS
        boost: dict[str, Any] = {"kind": "boost", "stages": 24, "rate": 0.4, "damping": 20, "draws": 16384}
        boost |= {"margin": 6} if is_large else {"sample": 16384}
        if self.is_hurried:
            boost |= {"stages": 5 if self.is_fast else 24, "rate": 0.6, "sample": 16384, "draws": 8192}
        method = BoostedMethod(
            extractor={"kind": "bit-planes", "unit": unit, "wide": is_large},
            classifier=boost,
            ink_only=self.task.ink_only,
            area=24_000_000 if self.is_fast else 256_000_000,
            rows=600_000 if self.is_fast else 4_000_000,
            warps=0 if is_large or self.is_hurried else 3,
            context=unit,
        )
        return method, f"a {'wide' if is_large else 'near'} sparse window, for strokes about {unit} px wide"

    def _shaded(self) -> tuple[BoostedMethod, str]:
        strokes, kind = strokes_of(self.dataset), self.task.input
        boost: dict[str, Any] = {"kind": "boost", "stages": 20, "rate": 0.15, "tests": 1024, "margin": 5}
        if self.is_hurried:
            boost |= {"stages": 4 if self.is_fast else 20, "rate": 0.3, "tests": 512}
        area, rows = (4_000_000, 250_000) if self.is_fast else (64_000_000, 1_200_000)
        base = BoostedMethod(classifier=boost, area=area, rows=rows, context=1)
        tone = "dark" if strokes.is_dark else "bright"
        for_strokes = as_extractor_spec(stroke_planes(strokes, kind, few=self.is_hurried))
        for_regions = as_extractor_spec(region_planes(strokes, kind))
        thin = f"filter planes for {tone} strokes in the {strokes.channel} channel"
        regions, near = "filter planes for regions", "filter planes near the pixel"
        candidates = {
            thin: replace(base, extractor=for_strokes),
            regions: replace(base, extractor=for_regions, context=4),
            near: replace(base, extractor=as_extractor_spec(local_planes(kind))),
            "the pixels of a 5x5 window": replace(base, window="5x5"),
        }
        if strokes.are_thin:
            likeliest = thin
            is_clear = strokes.gap >= _CLEAR_GAP and self.pixels > MANY_PIXELS and kind.depth == "uint8"
        else:
            likeliest = regions if self.classes and self.pixels > 50_000 else near
            is_clear = False
        if is_clear or self.is_fast or self._seconds_left() < _UNHURRIED_SECONDS:
            return candidates[likeliest], likeliest
        errors = {name: self._trial(method) for name, method in candidates.items()}
        if math.inf in errors.values():  # a class is too rare to hold any of it out
            return candidates[likeliest], likeliest
        errors[likeliest] *= 1 - _TRIAL_GAIN
        best = min(reversed(errors), key=errors.__getitem__)  # a tie goes to the simpler features, the later
        return candidates[best], f"{best}, the best of {len(errors)} kinds in a short held-out trial"

    def _trial(self, method: BoostedMethod) -> float:
        short = {"kind": "boost", "stages": 3, "rate": 0.3, "margin": 5, "sample": 16384, "draws": 4096}
        method = replace(
            method, classifier=short, area=2_000_000, rows=120_000, least_groups=2, group=self.auto.group
        )
        run = Boosting(self._within_memory(method), self.data)
        if (halves := run.halves()) is None:
            return math.inf
        scored = held_out.cross_score(run.fit, *halves.both(run.batches))
        return held_out.measures(scored, self.classes)["error"]

    def _within_memory(self, method: BoostedMethod) -> BoostedMethod:
        budget, extractor = self.dataset.reading.memory * 2**20, self._extractor(method)
        row_bytes: float = (_ROW_STATE_BYTES + 6 * self.classes) * (1 + method.warps)
        if self.task.input.kind == "binary":  # rows stay in the planes, of which a pixel takes about a byte
            method = replace(method, area=min(method.area, budget // 4))
        else:
            row_bytes += extractor.row_bytes
        return replace(method, rows=max(10_000, min(method.rows, int(0.45 * budget / row_bytes))))

    def _within_time(self, method: BoostedMethod) -> BoostedMethod:
        """Times the features of one tile, and spends about a quarter of what is left on features."""
        if self.data.deadline == math.inf:
            return method
        speed = Draw(self.dataset, self.task, 1, 1).area_per_second(self._extractor(method))
        seconds = max(self._seconds_left(), 0)
        area = max(1, min(method.area, int(speed * job_count() ** 0.7 * seconds / 4)))
        rows = int(seconds * 600_000 / (1 + method.warps) / max(1, self.classes / 2))
        return replace(method, area=area, rows=min(method.rows, max(10_000, rows)))

    def _extractor(self, method: BoostedMethod) -> Extractor:
        extractor = WOperator(method.window, *method.member.parts(0)).extractor
        extractor.bind(self.task)
        return extractor

    def _seconds_left(self) -> float:
        return self.data.deadline - time.monotonic()

    def _data_line(self) -> str:
        pages, where = len(self.dataset.facts), " of ink" if self.task.ink_only else ""
        rarest_share = self.counts[self.counts > 0].min() / self.pixels
        rarest = f", the rarest class {rarest_share:.1%}" if self.classes else ""
        return f"Data: {pages} page{'s' * (pages > 1)}, {self.pixels:,} labelled pixels{where}{rarest}."

    def _learner_line(self, method: BoostedMethod) -> str:
        stages = method.boost(0).stages
        rows = "all the pixels" if method.rows >= self.pixels else f"up to {method.rows:,} pixels"
        warps = f" and {method.warps} warped copies" if method.warps else ""
        context = "; a context level if it helps on held-out pixels" if method.context else ""
        return f"Learner: up to {stages} stages of boosted trees on {rows}{warps}{context}."
