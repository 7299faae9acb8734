"""What TRIOS's text formats share: a title, `.key number` lines, then `.d` and the data."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from wopt.base.errors import WoptError
from wopt.base.files import PathLike, atomic_write, read_text

WINDOW_FOLLOWS = ".W"  # in an interval file, before the fields of a window

_TITLES = {"IMGSET": "an Imageset", "WINSPEC": "a window file", "ITVSPEC": "an interval file"}
_FIELD = re.compile(r"\.([a-z])\s*([0-9]{1,12})\s*(?:#.*)?")


class Line(NamedTuple):
    number: int
    text: str


class Field(NamedTuple):
    line: int
    value: int


def read(path: PathLike, title: str, meanings: dict[str, str]) -> tuple[dict[str, Field], list[Line]]:
    """Return the header field of each key in `meanings`, and the stripped, non-blank lines after `.d`."""
    text = read_text(path)
    if "\0" in text:
        raise WoptError(f"{path}: expected {_TITLES[title]} as UTF-8 text, found binary data or UTF-16.")
    stripped = enumerate(map(str.strip, text.split("\n")), 1)
    lines = (Line(number, line) for number, line in stripped if line)
    _check_title(path, title, next(lines, None))

    fields: dict[str, Field] = {}
    for line in lines:
        if line.text.startswith("#") or (title == "ITVSPEC" and line.text.upper() == WINDOW_FOLLOWS):
            continue
        missing = [f"'.{key}' with {meaning}" for key, meaning in meanings.items() if key not in fields]
        if not missing and line.text.lower() == ".d":
            return fields, list(lines)
        field = _FIELD.fullmatch(line.text.lower())
        if not field or field[1] not in meanings or field[1] in fields:
            raise unexpected(path, line, missing[0] if missing else "'.d', which ends the header")
        fields[field[1]] = Field(line.number, int(field[2]))
    raise WoptError(f"{path}: expected a '.d' line and the data, found the end of the file. Is it cut short?")


def write(
    path: PathLike, title: str, fields: dict[str, int], data: list[str], before: Sequence[str] = ()
) -> None:
    """The lines `before` come between the title and the fields."""
    header = [f"{title:<8}{'#' * 56}", *before, *(f".{key} {value}" for key, value in fields.items()), ".d"]
    with atomic_write(path) as scratch:
        scratch.write_text("\n".join([*header, *data, ""]), encoding="utf-8", newline="\n")


def unexpected(path: PathLike, line: Line, expected: str) -> WoptError:
    return WoptError(f"{path}, line {line.number}: expected {expected}, found {excerpt(line.text)}.")


def excerpt(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:57] + "...")


def _check_title(path: PathLike, title: str, first: Line | None) -> None:
    if first is None:
        raise WoptError(f"{path}: expected {_TITLES[title]}, found an empty file.")
    found = next((word for word in _TITLES if first.text.upper().startswith(word)), None)
    if found is None:
        raise unexpected(path, first, f"{_TITLES[title]}, which starts with {title}")
    if found != title:
        raise WoptError(f"{path}: expected {_TITLES[title]} ({title}), found {_TITLES[found]} ({found}).")
