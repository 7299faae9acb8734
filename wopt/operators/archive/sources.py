"""The inputs that a source names: an image, a folder tree, an Imageset, or a list of failures."""

import logging
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from wopt.base.errors import WoptError
from wopt.data.images import IMAGE_SUFFIXES
from wopt.data.sets.imageset import Imageset
from wopt.operators.archive.failures import read_failures

log = logging.getLogger(__name__)


class Input(NamedTuple):
    """Names are absolute, for other machines, and plain text, which takes a fraction of a Path's memory."""

    path: str
    place: str  # of the result within the output folder, without a suffix
    mask: str | None = None
    ideal: str | None = None


def inputs_of(source: Path, output: Path) -> Iterator[Input]:
    if source.is_dir():
        yield from _images_under(source, output)
    elif source.suffix.lower() == ".json":
        yield from (Input(each.input, each.place, each.mask) for each in read_failures(source))
    elif _is_imageset(source):
        for names in Imageset.read(source):
            image, ideal, mask = (name if isinstance(name, str) else None for name in names)
            assert image
            yield Input(image, Path(image).stem, mask, ideal)
    elif "*" in str(source) and not source.exists():
        raise WoptError(f'{source}: is no file or folder. Give the folder, and --include "{source.name}".')
    else:
        yield Input(str(source.absolute()), source.stem)


def _images_under(source: Path, output: Path) -> Iterator[Input]:
    """Leaves out hidden files, and the output folder where it lies within the source."""
    if source.resolve() == output.resolve():
        raise WoptError(f"{output}: results would be mixed with the inputs. Give -o another folder.")
    others: list[Path] = []
    for root, folders, names in os.walk(source, onerror=_refuse_folder):
        folder = Path(root)
        folders[:] = sorted(f for f in folders if f[0] != "." and (folder / f).resolve() != output.resolve())
        others += [folder / name for name in folders if (folder / name).is_symlink()]
        absolute, below = folder.absolute(), "".join(f"{part}/" for part in folder.relative_to(source).parts)
        for name in sorted(name for name in names if name[0] != "."):
            stem, _, suffix = name.rpartition(".")
            if stem and f".{suffix.lower()}" in IMAGE_SUFFIXES:
                yield Input(f"{absolute}{os.sep}{name}", below + stem)
            else:
                others.append(folder / name)
    if others:
        more = len(others) - 1
        log.info("Passed over %s%s: not an image file.", others[0], f" and {more} more" if more else "")


def _refuse_folder(error: OSError) -> None:
    raise WoptError(f"{error.filename}: cannot be read: {error.strerror}.")


def _is_imageset(path: Path) -> bool:
    if path.suffix.lower() == ".set":
        return True
    if not path.is_file():  # opening a pipe could wait for ever
        return False
    try:
        with path.open("rb") as file:
            return b"IMGSET" in file.read(64).upper()
    except OSError:
        return False
