"""Tables as CSV files, in which users' text stays text."""

import csv
import re
from typing import Any

from wopt.base.files import MARK, PathLike, atomic_write


def write_csv(rows: list[dict[str, Any]], path: PathLike) -> None:
    """wopt's mark heads a last, empty column, since CSV has no comments."""
    with (
        atomic_write(path) as scratch,
        scratch.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file,
    ):
        # Quoted names stay in one cell where a spreadsheet splits at semicolons.
        writer = csv.DictWriter(file, [*rows[0], MARK], quoting=csv.QUOTE_NONNUMERIC)
        writer.writeheader()
        writer.writerows({key: _as_text(value) for key, value in row.items()} for row in rows)


def _as_text(value: Any) -> Any:
    """With ./ before it, a file's name means the same, and no spreadsheet takes it for a formula."""
    is_formula = isinstance(value, str) and re.match(r"[\s=+@\uff1d\uff0b\uff20\uff0d-]", value)
    return f"./{value}" if is_formula else value
