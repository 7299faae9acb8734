"""Training each variant on each fold, and ranking the variants. No test image is read."""

import logging
import time
from statistics import fmean, stdev
from typing import Any, NamedTuple

from wopt.base.errors import WoptError
from wopt.base.progress import track
from wopt.base.spread import spread_map
from wopt.data.dataset import Dataset
from wopt.data.sets.imageset import Imageset
from wopt.experiments.config import Config, CrossValidation
from wopt.experiments.methods import deadline_for
from wopt.experiments.search.folds import Fold, make_folds
from wopt.experiments.search.grid import Variant, describe
from wopt.experiments.training import check_method, training_for
from wopt.operators.scoring.evaluation import evaluate

log = logging.getLogger(__name__)


class _Trial(NamedTuple):
    measures: dict[str, Any]
    seconds: float
    problem: str | None = None


def search(variants: list[Variant], settings: CrossValidation) -> tuple[Config, dict[str, Any]]:
    """The best variant, and a summary with a row for each. Of equals, the first wins."""
    for variant in variants:
        check_method(variant.config)
    config = variants[0].config
    first, second = (name and Imageset.read(name) for name in (config.data.training, config.data.level2))
    assert isinstance(first, Imageset)
    folds = make_folds(first, second or None, settings, config.seeded_reading.seed)

    def attempt(numbers: tuple[int, int]) -> _Trial:
        try:
            trial = _trial(variants[numbers[0]].config, folds[numbers[1]])
        except WoptError as error:  # such as a lambda that selects nothing
            return _Trial({}, 0, str(error))
        if trial.measures.get(settings.measure) is None:
            raise WoptError(
                f"The measure {settings.measure} is undefined on {first.name}. F1 needs two classes or "
                "reading.positive, and PSNR needs shades. Choose another cross_validation.measure."
            )
        return trial

    every = [(variant, fold) for variant in range(len(variants)) for fold in range(len(folds))]
    # Here, one at a time: each trial has the whole memory budget and time limit, and uses every core.
    trials = iter(track(spread_map(attempt, every, most_workers=1), "Cross-validating", len(every)))
    by_variant = [[next(trials) for _ in folds] for _ in variants]
    for fold in zip(*by_variant, strict=True):
        if len({trial.measures["pixels"] for trial in fold if not trial.problem}) > 1:
            raise WoptError(
                f"{first.name}: the grid's settings change the masks, so their scores cannot be compared. "
                "Leave the masks out of the set."
            )
    rows = [_row(variant, own, settings.measure) for variant, own in zip(variants, by_variant, strict=True)]
    if not (scored := [row for row in rows if "problem" not in row]):
        raise WoptError(rows[0]["problem"])
    for row in rows:
        if "problem" in row:
            log.warning("Left out %s: %s", describe(row["settings"]), row["problem"])
    best = (min if settings.measure == "error" else max)(scored, key=lambda row: row["mean"])
    rows = [row | {"chosen": row is best} for row in rows]
    chosen = next(variant for variant, row in zip(variants, rows, strict=True) if row["chosen"])
    return chosen.config, {"measure": settings.measure, "folds": len(folds), "rows": rows}


def _trial(config: Config, fold: Fold) -> _Trial:
    started, reading = time.monotonic(), config.seeded_reading
    training = training_for(config, fold.first, fold.second)
    operator = config.operator.train(training._replace(deadline=deadline_for(config.time_limit, started)))
    seconds = time.monotonic() - started
    return _Trial(evaluate(operator, Dataset(fold.held, reading, keep_pages=False)).as_dict(), seconds)


def _row(variant: Variant, trials: list[_Trial], measure: str) -> dict[str, Any]:
    if problem := next((trial.problem for trial in trials if trial.problem), None):
        return {"settings": variant.settings, "problem": problem}
    values = [trial.measures[measure] for trial in trials]
    return {
        "settings": variant.settings,
        "mean": fmean(values),
        "deviation": stdev(values),
        "folds": values,
        "training_seconds": round(fmean(trial.seconds for trial in trials), 3),
    }
