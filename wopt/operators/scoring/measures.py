"""Measures of how near results are to the ideals. One that is undefined, as with an absent class, is None."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from wopt.base.errors import WoptError
from wopt.data.meaning.values import value_name


class Outcomes(NamedTuple):
    true_positives: int
    true_negatives: int
    false_positives: int
    false_negatives: int


@dataclass
class Confusion:
    """Pixel counts by (ideal value, result value)."""

    counts: Counter[tuple[float, float]] = field(default_factory=Counter)

    def condensed(self, positive: float | None) -> "Confusion":
        """The same `measures` and `outcomes` in five counts. A whole matrix for each page would add up."""
        counts, rest, another = Counter[tuple[float, float]](), -math.inf, math.inf
        for (ideal, result), count in self.counts.items():
            wanted = ideal if ideal == positive else rest
            given = wanted if result == ideal else result if result == positive else another
            counts[wanted, given] += count
        return Confusion(counts)

    @property
    def total(self) -> int:
        return self.counts.total()

    @property
    def wrong(self) -> int:
        return sum(count for (ideal, result), count in self.counts.items() if ideal != result)

    def outcomes(self, positive: float | None) -> Outcomes:
        if positive is None:
            raise WoptError("With more than two classes, say which is positive: positive=VALUE.")
        hits, (wanted, given) = self.counts[positive, positive], self.margins()
        missed, false = wanted[positive] - hits, given[positive] - hits
        return Outcomes(hits, self.total - hits - missed - false, false, missed)

    def measures(self, positive: float | None) -> dict[str, Any]:
        wrong, total = self.wrong, self.total
        measures = {"error": _ratio(wrong, total), "accuracy": _ratio(total - wrong, total)}
        if positive is not None:
            hits, rejections, false, missed = self.outcomes(positive)
            measures |= {
                "precision": _ratio(hits, hits + false),
                "recall": _ratio(hits, hits + missed),
                "specificity": _ratio(rejections, rejections + false),
                "f1": _ratio(2 * hits, 2 * hits + false + missed),
            }
        return measures | {"wrong": wrong, "pixels": total}

    def details(self, classes: tuple[float, ...]) -> dict[str, Any]:
        """Each class's measures, beside those of always answering with the commonest class."""
        (wanted, given), total = self.margins(), self.total
        commonest = max(sorted(wanted), key=wanted.__getitem__)
        rows = [
            {
                "class": value_name(value),
                "share": wanted[value] / total,
                "recall": _ratio(hits := self.counts[value, value], wanted[value]),
                "precision": _ratio(hits, given[value]),
                "iou": _ratio(hits, wanted[value] + given[value] - hits),
                "baseline_recall": _ratio(wanted[value] * (value == commonest), wanted[value]),
                "baseline_iou": _ratio(wanted[value] * (value == commonest), total * (wanted[value] > 0)),
            }
            for value in sorted({*classes, *wanted, *given})
        ]
        return {
            "mean_iou": _mean([row["iou"] for row in rows]),
            "baseline_error": 1 - wanted[commonest] / total,
            "baseline": f"always {value_name(commonest)}",
            "classes": rows,
        }

    def margins(self) -> tuple[Counter[float], Counter[float]]:
        """The pixels of each value in the ideals, and in the results."""
        wanted, given = Counter[float](), Counter[float]()
        for (ideal, result), count in self.counts.items():
            wanted[ideal] += count
            given[result] += count
        return +wanted, +given


@dataclass
class Deviation:
    """Sums of the differences between shades."""

    peak: float
    total: int = 0
    wrong: float = 0  # the absolute differences
    squared: float = 0
    untouched: "Deviation | None" = None  # of the input itself, where it is grey

    def __add__(self, other: "Deviation") -> "Deviation":
        both = self.untouched and other.untouched and self.untouched + other.untouched
        untouched = both or self.untouched or other.untouched
        sums = self.total + other.total, self.wrong + other.wrong, self.squared + other.squared
        return Deviation(self.peak, *sums, untouched)

    def outcomes(self, positive: float | None) -> Outcomes:
        raise WoptError("This model gives shades of grey, so there are no positives to count.")

    def measures(self, positive: float | None = None) -> dict[str, Any]:
        error = _ratio(self.wrong, self.total)
        psnr = 10 * math.log10(self.peak**2 * self.total / self.squared) if self.squared else None
        return {"error": error, "mae": error, "psnr": psnr, "pixels": self.total}

    def details(self, classes: tuple[float, ...]) -> dict[str, Any]:
        if self.untouched is None:
            return {}
        measures = self.untouched.measures()
        return {
            "baseline": "the input unchanged",
            "baseline_error": measures["mae"],
            "baseline_psnr": measures["psnr"],
        }


@dataclass
class Evaluation:
    pages: list[tuple[str, Any]]  # each page's name, and its condensed Confusion or its Deviation
    pooled: Any
    classes: tuple[float, ...]
    positive: float | None
    region: str
    seen_in_training: list[str]

    @property
    def error(self) -> float:
        return self.pooled.wrong / self.pooled.total

    def per_image(self) -> list[dict[str, Any]]:
        return [{"image": name, **score.measures(self.positive)} for name, score in self.pages]

    def as_dict(self, per_image: bool = False) -> dict[str, Any]:
        each, summary = self.per_image(), self.pooled.measures(self.positive)
        if self.positive is not None:
            summary |= {
                "mean_f1": _mean([page["f1"] for page in each]),
                "positive": value_name(self.positive),
            }
        summary |= self.pooled.details(self.classes)
        summary |= {"images": len(each), "region": self.region, "seen_in_training": self.seen_in_training}
        return summary | ({"per_image": each} if per_image else {})


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def _mean(numbers: list[Any]) -> float | None:
    defined = [number for number in numbers if number is not None]
    return _ratio(sum(defined), len(defined))
