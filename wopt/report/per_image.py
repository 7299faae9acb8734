"""Each image's measures, as a CSV file."""

import csv
import re

from wopt.base.files import MARK, PathLike, atomic_write
from wopt.operators.measures import Evaluation


def write_csv(evaluation: Evaluation, path: PathLike) -> None:
    """wopt's mark heads a last, empty column, since CSV has no comments."""
    rows = [row | {"image": _as_text(row["image"])} for row in evaluation.per_image()]
    with (
        atomic_write(path) as scratch,
        scratch.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file,
    ):
        # Quoted names stay in one cell where a spreadsheet splits at semicolons.
        writer = csv.DictWriter(file, [*rows[0], MARK], quoting=csv.QUOTE_NONNUMERIC)
        writer.writeheader()
        writer.writerows(rows)


def _as_text(name: str) -> str:
    """With ./ before it, a name is the same file, and no spreadsheet takes it for a formula."""
    return f"./{name}" if re.match(r"[\s=+@\uff1d\uff0b\uff20\uff0d-]", name) else name
