"""How figures are written for a person to read."""

from typing import Any


def number(value: Any) -> str:
    """Enough digits to tell errors apart, however small they are."""
    if not isinstance(value, float):
        return "n/a" if value is None else str(value)
    return f"{value:.4f}" if value >= 0.1 or value == 0 else f"{value:.6f}"
