"""What can be chosen about boosting."""

from dataclasses import dataclass

from wopt.base.errors import positive_number, whole_number

_WHOLE = {
    "stages": (1, 100_000),
    "trees": (1, 128),
    "depth": (1, 8),
    "sample": (1, 2**24),
    "draws": (1, 60_000),
    "tests": (1, 4096),
    "seed": (0, 2**32 - 1),
}


@dataclass(eq=False)
class Settings:
    """Each stage grows two groves of trees side by side, on samples of their own, and adds their average."""

    stages: int = 30
    trees: int = 32  # in a grove
    depth: int = 6
    rate: float = 0.3  # the share of a Newton step that a leaf takes
    l2: float = 0.3  # added to a leaf's curvature, in rows
    damping: float = 10.0  # the same, in draws: it fades as the training rows are fitted
    margin: float = 8.0  # the lead, in log-odds, at which a row skips the remaining stages
    sample: int = 32768  # the rows that a grove sees, hard ones first
    draws: int = 8192  # the rows, drawn from those, that choose one tree's tests
    tests: int = 512  # the bits, or thresholds on values, that a grove chooses from
    seed: int = 0

    def __post_init__(self) -> None:
        for name, (lowest, highest) in _WHOLE.items():
            setattr(self, name, whole_number(name, getattr(self, name), lowest, highest))
        for name in ("rate", "l2", "damping", "margin"):
            setattr(self, name, positive_number(name, getattr(self, name)))
