"""The list of the inputs that have failed in an output folder. It can be given to `wopt apply` again."""

import json
import logging
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from wopt.base.errors import WoptError
from wopt.base.files import MARK, atomic_write

log = logging.getLogger(__name__)

FAILURES = "wopt-failed.json"


class Failure(msgspec.Struct, omit_defaults=True):
    input: str
    place: str
    problem: str = ""
    mask: str | None = None

    def __post_init__(self) -> None:
        place = Path(self.place)
        if place.anchor or ".." in place.parts or not place.name:
            raise ValueError(f"the place {self.place!r} is not within the output folder")


class _File(msgspec.Struct):
    format: str
    failed: list[Failure]


def read_failures(path: Path) -> list[Failure]:
    try:
        return msgspec.convert(json.loads(path.read_bytes()), _File).failed
    except OSError as error:
        raise WoptError(f"{path}: cannot be read: {error.strerror}.") from None
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise WoptError(f"{path}: expected a list of failures, as in {FAILURES}: {error}.") from None


def update_failures(folder: Path, tried: Iterable[str], failed: list[Failure]) -> None:
    """Earlier failures stay in the list until their inputs are tried again, or are deleted."""
    path, earlier = folder / FAILURES, {}
    with suppress(WoptError):
        earlier = {each.input: each for each in read_failures(path) if not _is_deleted(Path(each.input))}
    for name in tried:
        earlier.pop(name, None)
    if not (remaining := [*earlier.values(), *failed]):
        path.unlink(missing_ok=True)
        return
    try:
        with atomic_write(path) as scratch:
            scratch.write_text(json.dumps(msgspec.to_builtins(_File(MARK, remaining)), indent=1), "utf-8")
    except WoptError as error:  # on a full disk, the failures must still be reported
        log.warning("%s", error)


def _is_deleted(path: Path) -> bool:
    """And not just on storage that is not mounted."""
    return os.path.isdir(path.parent) and not os.path.lexists(path)  # noqa: PTH112
